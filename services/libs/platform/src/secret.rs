//! A shared secret, which is long enough and never printed.

use std::{fmt, str::FromStr, sync::Arc};

use rand::distr::{Alphanumeric, SampleString};
use subtle::ConstantTimeEq;

const MIN_LENGTH: usize = 32;

#[derive(Clone)]
pub struct Secret(Arc<str>);

impl Secret {
    pub fn random() -> Self {
        Self(Alphanumeric.sample_string(&mut rand::rng(), 2 * MIN_LENGTH).into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn matches(&self, offered: &str) -> bool {
        self.0.as_bytes().ct_eq(offered.as_bytes()).into()
    }
}

impl FromStr for Secret {
    type Err = String;

    /// Trims the text, since a secret read from a file usually ends in a newline.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.len() < MIN_LENGTH || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(format!(
                "use at least {MIN_LENGTH} printable ASCII characters, such as from `openssl rand -hex 32`"
            ));
        }
        Ok(Self(text.into()))
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Secret")
    }
}
