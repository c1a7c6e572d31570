//! Which database to open, and so which dialect to speak.

use std::{fmt, path::Path, str::FromStr};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Postgres,
    Sqlite,
}

/// A `postgres://` or `sqlite:` URL. It may hold a password, so it is shown without its details.
#[derive(Clone)]
pub struct DatabaseUrl(String, Dialect);

impl DatabaseUrl {
    /// A SQLite file, which is created if it is missing.
    pub fn sqlite(path: &Path) -> Self {
        let path = percent_encoding::percent_encode(
            path.as_os_str().as_encoded_bytes(),
            percent_encoding::NON_ALPHANUMERIC,
        );
        Self(format!("sqlite:{path}?mode=rwc"), Dialect::Sqlite)
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.1
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl FromStr for DatabaseUrl {
    type Err = String;

    fn from_str(url: &str) -> Result<Self, String> {
        let dialect = match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Dialect::Postgres,
            Some(("sqlite", _)) => Dialect::Sqlite,
            _ => return Err("use postgres://USER:PASSWORD@HOST/DATABASE or sqlite:FILE".to_owned()),
        };
        url.parse::<sqlx::any::AnyConnectOptions>().map_err(|error| error.to_string())?;
        Ok(Self(url.to_owned(), dialect))
    }
}

impl fmt::Display for DatabaseUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.1 == Dialect::Postgres { "PostgreSQL" } else { "SQLite" })
    }
}
