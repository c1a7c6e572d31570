//! Files that people write and save: settings, worlds and certificates.

use std::path::Path;

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark. An error names the file.
pub fn read(path: &Path) -> Result<String, String> {
    let (text, is_garbled) = read_lossily(path)?;
    match text.split_once(char::REPLACEMENT_CHARACTER).filter(|_| is_garbled) {
        Some((before, _)) => Err(format!(
            "{}, line {}: this is not UTF-8; save the file as UTF-8",
            path.display(),
            before.matches('\n').count() + 1
        )),
        None => Ok(text),
    }
}

/// The same for a file whose comments do not matter, and whether any bytes had to be replaced.
pub fn read_lossily(path: &Path) -> Result<(String, bool), String> {
    let bytes = std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?;
    let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&bytes);
    Ok((text.into_owned(), is_garbled))
}
