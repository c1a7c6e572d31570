//! The game's part in the lobby. It runs on gateways, where there is no zone.

use std::panic::{AssertUnwindSafe, catch_unwind};

use throng_proto::{
    Code,
    v1::{self, CharactersReply, CreateCharacter, Record, SavedCharacter},
};

use crate::{
    Account, Game, Outcome, RecordId, Refusal,
    keyed::Kinds,
    refusal::within_limit,
    saves::{describe_record, read_record},
};

const MAX_SUMMARY_BYTES: usize = 1024;

/// A character as it was last saved.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LobbyCharacter<Data> {
    pub record: RecordId,
    pub name: String,
    pub zone: String,
    /// The client's creation choices, until the character first enters the world.
    pub options: Option<Vec<u8>>,
    /// `None` until then, and if it cannot be read.
    pub data: Option<Data>,
}

/// A name as it would be stored, if it keeps the rules for characters' names. Use it for whatever else
/// players name, such as guilds.
pub fn checked_name(name: &str) -> Outcome<String> {
    throng_text::names::checked(name).map_err(|rule| Refusal::with_code(Code::BAD_NAME, rule))
}

/// A game's rules for the lobby, without its types. A rule that panics refuses.
pub trait LobbyRules: Send + Sync {
    /// Here and below, `listed` is the account's characters with their records.
    fn check_creation(
        &self,
        account: &Account,
        create: &CreateCharacter,
        listed: &CharactersReply,
    ) -> Outcome;

    /// A character that is not listed passes, for persistence to refuse.
    fn check_deletion(
        &self,
        account: &Account,
        character: u64,
        listed: &CharactersReply,
    ) -> Outcome;

    /// Returns why summaries were left empty.
    fn add_summaries(&self, listed: &mut CharactersReply) -> Vec<Refusal>;

    /// Refuses a key that no parcel can be sent to. Returns the schema that parcels carry.
    fn check_parcel(&self, key: Option<&str>) -> Outcome<u32>;

    /// The game's JSON for a character's or a keyed record's data, or why the game cannot read that.
    fn describe_saved(&self, saved: &SavedCharacter) -> Outcome<Option<String>>;
}

impl<G: Game> LobbyRules for G {
    fn check_creation(
        &self,
        account: &Account,
        create: &CreateCharacter,
        listed: &CharactersReply,
    ) -> Outcome {
        let name = checked_name(&create.name)?;
        let others = read_all(self, listed);
        catch_panic("may_create", || self.may_create(account, &name, &create.options, &others))
    }

    fn check_deletion(
        &self,
        account: &Account,
        character: u64,
        listed: &CharactersReply,
    ) -> Outcome {
        let Some(character) = listed.characters.iter().find(|other| other.id == character) else {
            return Ok(());
        };
        let character = read(self, character, &listed.records);
        catch_panic("may_delete", || self.may_delete(account, &character))
    }

    fn add_summaries(&self, listed: &mut CharactersReply) -> Vec<Refusal> {
        let mut failures = Vec::new();
        for character in &mut listed.characters {
            let stored = read(self, character, &listed.records);
            let summary = catch_panic("summary", || {
                let summary = self.summary(&stored);
                within_limit("bytes in a summary", summary.len(), MAX_SUMMARY_BYTES)
                    .map(|()| summary)
            });
            match summary {
                Ok(summary) => character.summary = summary.into(),
                Err(refusal) => failures.push(refusal),
            }
        }
        failures
    }

    fn check_parcel(&self, key: Option<&str>) -> Outcome<u32> {
        key.map_or(Ok(()), |key| Kinds::of(self).postage.check_key(key)).map(|()| G::SCHEMA)
    }

    fn describe_saved(&self, saved: &SavedCharacter) -> Outcome<Option<String>> {
        let record = Record {
            schema: saved.schema,
            body: saved.body.clone(),
            name: saved.key.clone(),
            ..Record::default()
        };
        catch_panic("decode or describe", || {
            let described = describe_record(self, &record);
            Ok(described.map_err(|reason| Refusal::with_code(Code::RECORD_UNREADABLE, reason))?.1)
        })
    }
}

fn read_all<G: Game>(game: &G, listed: &CharactersReply) -> Vec<LobbyCharacter<G::Data>> {
    listed.characters.iter().map(|character| read(game, character, &listed.records)).collect()
}

/// A persistence replica of release 0.1 sends no records.
fn read<G: Game>(
    game: &G,
    character: &v1::Character,
    records: &[Record],
) -> LobbyCharacter<G::Data> {
    let record = records.iter().find(|record| record.id == character.id);
    let read = catch_unwind(AssertUnwindSafe(|| read_record(game, record?).ok()));
    let (body, data) = read.ok().flatten().unwrap_or_default();
    LobbyCharacter {
        record: RecordId(character.id),
        name: character.name.clone(),
        zone: character.zone.clone(),
        options: body.unborn.then(|| body.data.into()),
        data,
    }
}

fn catch_panic<T>(rule: &str, run: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| {
        Err(Refusal::with_code(Code::UNAVAILABLE, format!("the game panicked in {rule}")))
    })
}
