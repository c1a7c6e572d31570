//! Finds the record that support staff mean. A name can be all digits, so where the text could stand
//! for two records, it is refused and never guessed.

use throng_proto::{Code, check_key, v1::Refusal};
use throng_text::names;

use super::{Answer, Connection, Purpose, Result, Statement, Store};

/// What a text may stand for. No name has a colon.
struct Selector<'a> {
    name: Option<&'a str>,
    id: Option<u64>,
}

impl<'a> Selector<'a> {
    fn parse(text: &'a str) -> Self {
        let id = |digits: &str| digits.parse().ok();
        let name = |name: &'a str| Some(name).filter(|name| !name.contains('\0'));
        match text.trim().split_once(':') {
            Some(("id", digits)) => Self { name: None, id: id(digits) },
            Some(("name", rest)) => Self { name: name(rest), id: None },
            _ => Self { name: name(text), id: id(text.trim()) },
        }
    }
}

/// The key in a text of the form `key:KEY`, or what is wrong with it.
pub(super) fn key_in(text: &str) -> Option<Result<&str, Refusal>> {
    let key = text.trim_start().strip_prefix("key:")?;
    Some(check_key(key).map(|()| key).map_err(|fix| Code::BAD_KEY.because(fix)))
}

impl Store {
    /// A character by its name, a keyed record by its key, or any record by its id. A deleted one counts while it has a history.
    pub async fn record_id(&self, text: &str) -> Answer<u64> {
        self.find_record(&mut self.connection(Purpose::Lobby).await?, text).await
    }

    pub(super) async fn find_record(&self, connection: &mut Connection, text: &str) -> Answer<u64> {
        match key_in(text) {
            Some(Ok(key)) => {
                let select = self.sql("find key", "SELECT id FROM record_keys WHERE key = ?");
                let found = select.bind(key).all(connection).await?;
                return Ok(only_one(text, found, format!("no keyed record has the key {key:?}")));
            }
            Some(Err(refusal)) => return Ok(Err(refusal)),
            None => {}
        }
        let Selector { name, id } = Selector::parse(text);
        let mut found = Vec::new();
        if let Some(name) = name {
            let select =
                self.sql("find name", "SELECT id FROM characters WHERE name_key IN (?, ?, ?)");
            found.extend(bind_keys(select, name).all::<(i64,)>(connection).await?);
        }
        if let Some(id) = id {
            let select = self.sql(
                "find id",
                "SELECT id FROM records WHERE id = ? UNION ALL SELECT id FROM deleted_characters WHERE id = ?
                 UNION ALL SELECT giver FROM audit WHERE giver = ? UNION ALL SELECT taker FROM audit WHERE taker = ? LIMIT 1",
            );
            let select = (0..4).fold(select, |select, _| select.number(id));
            found.extend(select.first::<(i64,)>(connection).await?.filter(|_| id != 0));
        }
        Ok(only_one(
            text,
            found,
            format!("no character is named {text:?}, and no record has that id"),
        ))
    }

    pub(super) async fn find_deleted(
        &self,
        connection: &mut Connection,
        text: &str,
        since_ms: u64,
    ) -> Answer<u64> {
        let Selector { name, id } = Selector::parse(text);
        let select = self.sql(
            "find deleted",
            "SELECT id, unix_ms FROM deleted_characters WHERE name_key IN (?, ?, ?)
             UNION SELECT id, unix_ms FROM deleted_characters WHERE id = ? ORDER BY unix_ms DESC LIMIT 20",
        );
        let select = bind_keys(select, name.unwrap_or_default()).number(id.unwrap_or_default());
        let rows: Vec<(i64, i64)> = select.all(connection).await?;
        let recent = rows.into_iter().filter(|(_, unix_ms)| unix_ms.cast_unsigned() >= since_ms);
        Ok(only_one(
            text,
            recent.map(|(id, _)| (id,)).collect(),
            format!("no character that can still be undeleted has the name or id {text:?}"),
        ))
    }
}

fn bind_keys(statement: Statement, name: &str) -> Statement {
    names::typed_keys(name).into_iter().fold(statement, Statement::bind)
}

fn only_one(text: &str, mut found: Vec<(i64,)>, if_none: String) -> Result<u64, Refusal> {
    found.dedup();
    match found[..] {
        [] => Err(Code::NO_SUCH_CHARACTER.because(if_none)),
        [(id,)] => Ok(id.cast_unsigned()),
        _ => {
            let choices: Vec<String> = found.iter().map(|(id,)| format!("id:{id}")).collect();
            Err(Code::BAD_COMMAND.because(format!(
                "{text:?} could mean several records; write {}. A name comes before an id, and a later deletion before an earlier one",
                choices.join(" or ")
            )))
        }
    }
}
