//! What may name a character, and when two names count as the same.

use throng_proto::{Code, v1::Refusal};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

const LENGTH: std::ops::RangeInclusive<usize> = 2..=24;
const SEPARATORS: [char; 3] = [' ', '-', '\''];

/// The name as it is stored and shown.
pub(super) fn checked(name: &str) -> Result<String, Refusal> {
    let name: String = name.trim().nfc().collect();
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_alphanumeric() && !is_combining_mark(c))
            && word.chars().all(|c| c.is_alphanumeric() || is_combining_mark(c))
    };
    if LENGTH.contains(&name.chars().count()) && name.split(SEPARATORS).all(is_word) {
        return Ok(name);
    }
    let (low, high) = LENGTH.into_inner();
    Err(Code::BAD_NAME.because(format!(
        "a name is {low} to {high} letters and digits, with single spaces, hyphens or apostrophes between them"
    )))
}

/// Names with the same key are the same name.
pub(super) fn key(name: &str) -> String {
    name.trim().nfkc().collect::<String>().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_in_any_script_pass_and_markup_does_not() {
        for name in ["Zoë", "O'Neil-2", "李雷", "अर्जुन", "Ada King"] {
            assert_eq!(checked(name).as_deref(), Ok(name));
        }
        for name in ["", "a", "a  b", "-ab", "<b>x</b>", "a\0b", "a\u{202e}b", &"a".repeat(25)] {
            assert_eq!(checked(name).unwrap_err().name, "BAD_NAME", "{name:?}");
        }
    }

    #[test]
    fn case_width_and_composition_do_not_make_a_new_name() {
        assert_eq!(key("ZOE\u{308}"), key("ｚoë"));
    }
}
