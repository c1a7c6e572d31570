//! One SQL statement in either dialect. Its text comes only from string literals, and everything
//! else is bound, so no player's text can become SQL.

use std::{fmt::Write, time::Instant};

use futures_util::FutureExt;
use sqlx::{
    Any, Arguments, AssertSqlSafe, Encode, FromRow, Type,
    any::{AnyArguments, AnyRow},
};
use throng_platform::profiler::Profiler;
use tracing::{Instrument, Span};

use super::{Connection, DEADLINE, Dialect, Result};

pub(super) struct Statement {
    dialect: Dialect,
    name: &'static str,
    profiler: Profiler,
    text: String,
    placeholders: usize,
    arguments: AnyArguments,
    /// A statement whose text grows with its rows would only push others out of the cache.
    cached: bool,
}

impl Statement {
    pub(super) fn new(dialect: Dialect, name: &'static str, profiler: Profiler) -> Self {
        Self {
            dialect,
            name,
            profiler,
            text: String::new(),
            placeholders: 0,
            arguments: AnyArguments::default(),
            cached: true,
        }
    }

    pub(super) fn sql(mut self, text: &'static str) -> Self {
        for (index, part) in text.split('?').enumerate() {
            if index > 0 {
                self.placeholders += 1;
                match self.dialect {
                    Dialect::Postgres => write!(self.text, "${}", self.placeholders)
                        .expect("a String takes any text"),
                    Dialect::Sqlite => self.text.push('?'),
                }
            }
            self.text.push_str(part);
        }
        self
    }

    /// Adds a locking clause, which SQLite does not need: its transactions lock the whole file.
    pub(super) fn locking(self, clause: &'static str) -> Self {
        if self.dialect == Dialect::Postgres { self.sql(clause) } else { self }
    }

    pub(super) fn bind<'a>(mut self, value: impl Encode<'a, Any> + Type<Any>) -> Self {
        self.arguments.add(value).expect("numbers, text and bytes always encode");
        self
    }

    /// Binds an id or a counter, which SQL holds as a signed number.
    pub(super) fn number(self, value: impl Into<u64>) -> Self {
        self.bind(value.into().cast_signed())
    }

    /// Adds `row` once for each item, with commas between, and lets `bind` give its values.
    pub(super) fn rows<T>(
        mut self,
        row: &'static str,
        items: impl IntoIterator<Item = T>,
        bind: impl Fn(Self, T) -> Self,
    ) -> Self {
        self.cached = false;
        for (index, item) in items.into_iter().enumerate() {
            self = bind(self.sql(if index == 0 { "" } else { ", " }).sql(row), item);
        }
        self
    }

    /// Adds a test that the column just named is one of these ids. There may be any number of them.
    pub(super) fn among<'a>(self, ids: impl IntoIterator<Item = &'a u64>) -> Self {
        let ids = ids.into_iter().copied();
        match self.dialect {
            // `IN (SELECT ..)` would be a join, which may be planned as a pass over the table. The
            // inner SELECT makes sure that the text is parsed only once.
            Dialect::Postgres => {
                self.sql(" = ANY(ARRAY(SELECT unnest(?::text::bigint[])))").array(ids)
            }
            Dialect::Sqlite => self
                .sql(" IN (SELECT value FROM json_each(?))")
                .bind(format!("[{}]", with_commas(ids))),
        }
    }

    /// Opens the same test for the ids that a SELECT gives. Two parentheses close it.
    pub(super) fn among_selected(self) -> Self {
        let dialect = self.dialect;
        self.sql(match dialect {
            Dialect::Postgres => " = ANY(ARRAY(",
            Dialect::Sqlite => " IN (SELECT * FROM (",
        })
    }

    /// The same as `among`, for texts.
    pub(super) fn among_texts<'a>(self, texts: impl IntoIterator<Item = &'a str>) -> Self {
        let json = serde_json::Value::from_iter(texts).to_string();
        let dialect = self.dialect;
        self.sql(match dialect {
            Dialect::Postgres => " = ANY(ARRAY(SELECT json_array_elements_text(?::text::json)))",
            Dialect::Sqlite => " IN (SELECT value FROM json_each(?))",
        })
        .bind(json)
    }

    /// Binds numbers as the text of a PostgreSQL array. One prepared statement then serves any
    /// number of rows, which is far cheaper than a value for each.
    pub(super) fn array(self, values: impl Iterator<Item = u64>) -> Self {
        self.bind(format!("{{{}}}", with_commas(values)))
    }

    /// Returns how many rows it changed.
    pub(super) async fn run(self, connection: &mut Connection) -> Result<u64> {
        let (span, start) = (self.span(), Instant::now());
        let query =
            sqlx::query_with(AssertSqlSafe(self.text), self.arguments).persistent(self.cached);
        let (raw, supervisor) = connection.parts();
        let done = supervisor.run(DEADLINE, query.execute(raw).boxed()).instrument(span).await?;
        let rows = done.rows_affected();
        profile(&self.profiler, self.name, start, rows);
        Ok(rows)
    }

    pub(super) async fn all<Row>(self, connection: &mut Connection) -> Result<Vec<Row>>
    where
        Row: for<'r> FromRow<'r, AnyRow> + Send + Unpin,
    {
        let (span, start) = (self.span(), Instant::now());
        let query =
            sqlx::query_as_with(AssertSqlSafe(self.text), self.arguments).persistent(self.cached);
        let (raw, supervisor) = connection.parts();
        let rows = supervisor.run(DEADLINE, query.fetch_all(raw).boxed()).instrument(span).await?;
        profile(&self.profiler, self.name, start, rows.len() as u64);
        Ok(rows)
    }

    pub(super) async fn first<Row>(self, connection: &mut Connection) -> Result<Option<Row>>
    where
        Row: for<'r> FromRow<'r, AnyRow> + Send + Unpin,
    {
        Ok(self.all(connection).await?.into_iter().next())
    }

    /// Background statements, such as renewals, start no trace of their own.
    fn span(&self) -> Span {
        if Span::current().is_none() {
            return Span::none();
        }
        let system = if self.dialect == Dialect::Postgres { "postgresql" } else { "sqlite" };
        tracing::info_span!(
            "sql",
            otel.name = format!("SQL {}", self.name),
            otel.kind = "client",
            db.system.name = system
        )
    }
}

fn with_commas(values: impl Iterator<Item = u64>) -> String {
    values.map(|value| value.cast_signed().to_string()).collect::<Vec<_>>().join(",")
}

fn profile(profiler: &Profiler, name: &str, start: Instant, rows: u64) {
    profiler.record(|tables| tables.row("statements", name).time(start.elapsed()).amount += rows);
}
