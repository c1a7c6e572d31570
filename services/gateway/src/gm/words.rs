//! The words of a command's line. Double quotes make one word of several, and within them a quote is doubled.

use throng_text::lines;

pub(super) const MAX_TEXT_CHARS: usize = 500;

/// What is left of a line.
pub(super) struct Words<'a> {
    pub rest: &'a str,
}

impl<'a> Words<'a> {
    /// A slash before the first word is optional.
    pub(super) fn new(line: &'a str) -> Self {
        Self { rest: line.trim().trim_start_matches('/') }
    }

    /// Takes the next word if it is this flag. A word in quotes is never one.
    pub(super) fn take_flag(&mut self, flag: &str) -> bool {
        let is_next = self.rest.split(char::is_whitespace).next() == Some(flag);
        is_next && self.next().is_some()
    }
}

impl Iterator for Words<'_> {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        if self.rest.is_empty() {
            return None;
        }
        let mut parts = Vec::new();
        while let Some(quoted) = self.rest.strip_prefix('"') {
            let (part, rest) = quoted.split_once('"').unwrap_or((quoted, ""));
            parts.push(part);
            self.rest = rest;
        }
        if parts.is_empty() {
            let (word, rest) = self.rest.split_once(char::is_whitespace).unwrap_or((self.rest, ""));
            parts.push(word);
            self.rest = rest;
        }
        self.rest = self.rest.trim_start();
        Some(parts.join("\""))
    }
}

/// Any text as one word.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// For text that players may be shown.
pub(super) fn checked_text(text: &str) -> Result<String, String> {
    if text.chars().count() > MAX_TEXT_CHARS {
        return Err(format!("use one line of {MAX_TEXT_CHARS} characters at most"));
    }
    lines::check(text).map_err(|cause| format!("use one line of plain text: {cause}"))?;
    Ok(text.to_owned())
}

/// No zone's name has a capital or a space, so either can only be a slip.
pub(super) fn typed_zone(text: &str) -> String {
    text.trim().to_ascii_lowercase()
}
