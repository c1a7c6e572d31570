//! An account's characters: listing, creating, and finding the zone of one.

use prost::Message;
use throng_platform::{bans, process::unix_ms};
use throng_proto::{
    Code, RECORD_FORMAT,
    v1::{
        Ban, Character, CharactersReply, CreateCharacter, Destination, LocateReply, Record,
        RecordBody, Refusal, SavedCharacter,
    },
};

use super::{Answer, Connection, Purpose, Result, Store, StoreError, names};

impl Store {
    pub async fn characters(&self, account: &str) -> Result<Vec<Character>> {
        Ok(self.list_account(account, false).await?.characters)
    }

    /// Its characters, and its ban if it has one.
    pub async fn list_account(&self, account: &str, with_records: bool) -> Result<CharactersReply> {
        let mut connection = self.connection(Purpose::Lobby).await?;
        type Row = (i64, String, String, i64, i64, Option<Vec<u8>>);
        let rows: Vec<Row> = self
            .sql("list characters", "SELECT id, name, zone, schema_version, claim, ")
            .sql(if with_records { "body" } else { "CASE WHEN false THEN body END" })
            .sql(" FROM characters JOIN records USING (id) WHERE account = ? ORDER BY slot")
            .bind(account)
            .all(&mut connection)
            .await?;
        let ban = self.ban_of(&mut connection, account, unix_ms()).await?;
        let mut reply = CharactersReply { ban, ..CharactersReply::default() };
        for (id, name, zone, schema, claim, body) in rows {
            let id = id.cast_unsigned();
            reply.characters.push(Character { id, name, zone, ..Character::default() });
            if let Some(body) = body {
                reply.records.push(Record {
                    id,
                    schema: schema as u32,
                    claim: claim.cast_unsigned(),
                    body: body.into(),
                    ..Record::default()
                });
            }
        }
        Ok(reply)
    }

    /// The game makes the character's data when it first enters the world. A call that is repeated
    /// with the same id and account succeeds, and changes nothing.
    pub async fn create_character(
        &self,
        account: &str,
        create: &CreateCharacter,
        id: u64,
    ) -> Answer {
        let name = match names::checked(&create.name) {
            Ok(name) => name,
            Err(refusal) => return Ok(Err(refusal)),
        };
        let starts = || self.zones.iter().filter(|zone| zone.start).map(|zone| zone.name.as_str());
        let Some(zone) = starts().find(|zone| create.zone.is_empty() || create.zone == *zone)
        else {
            let starts = starts().collect::<Vec<_>>().join(", ");
            return Ok(Err(
                Code::NO_SUCH_ZONE.because(format!("characters can start in: {starts}"))
            ));
        };
        let body = RecordBody {
            format: RECORD_FORMAT,
            unborn: true,
            data: create.options.clone(),
            ..Default::default()
        };
        let saved = SavedCharacter {
            zone: zone.to_owned(),
            schema: 0,
            body: body.encode_to_vec().into(),
            key: String::new(),
        };
        let mut transaction = self.begin(Purpose::Lobby).await?;
        if self.add_record(&mut transaction, id, account, &saved).await?
            && let Err(refusal) = self.add_character(&mut transaction, id, account, &name).await?
        {
            return Ok(Err(refusal));
        }
        self.finish(transaction).await.map(Ok)
    }

    /// False if the account has it already, from an earlier copy of the same request.
    pub(super) async fn add_record(
        &self,
        transaction: &mut Connection,
        id: u64,
        account: &str,
        saved: &SavedCharacter,
    ) -> Result<bool> {
        // This waits for a call with the same id that is still under way.
        let created = self
            .sql(
                "create character record",
                "INSERT INTO records VALUES (?, 0, ?, 0, 0, 1, ?, ?) ON CONFLICT DO NOTHING",
            )
            .number(id)
            .bind(saved.zone.as_str())
            .number(saved.schema)
            .bind(saved.body.to_vec())
            .run(transaction)
            .await?;
        if created == 0 && !self.owns(transaction, account, id).await? {
            return Err(StoreError::IdInUse(id));
        }
        Ok(created == 1)
    }

    async fn owns(&self, connection: &mut Connection, account: &str, id: u64) -> Result<bool> {
        let found: Option<(i64,)> = self
            .sql("find character", "SELECT id FROM characters WHERE id = ? AND account = ?")
            .number(id)
            .bind(account)
            .first(connection)
            .await?;
        Ok(found.is_some())
    }

    pub async fn locate_character(&self, account: &str, id: u64) -> Result<LocateReply> {
        self.locate_character_during(account, id, false).await
    }

    /// In a rollback, no replica may be left that can run a copy. So a character is let out of one that has
    /// no holder.
    pub async fn locate_character_during(
        &self,
        account: &str,
        id: u64,
        is_rollback: bool,
    ) -> Result<LocateReply> {
        type Row = (String, Option<String>, Option<i64>, Option<String>);
        let found: Option<Row> = self
            .sql(
                "locate character",
                "SELECT zone, (SELECT address FROM zones JOIN replicas ON replicas.id = replica
                               WHERE zones.name = records.zone), until_unix_ms, reason
                 FROM characters JOIN records USING (id)
                 LEFT JOIN bans ON bans.account = characters.account AND (until_unix_ms = 0 OR until_unix_ms > ?)
                 WHERE id = ? AND characters.account = ?",
            )
            .number(unix_ms())
            .number(id)
            .bind(account)
            .first(&mut self.connection(Purpose::Lobby).await?)
            .await?;
        let Some((mut zone, mut address, banned_until_ms, reason)) = found else {
            return Ok(LocateReply { refusal: Some(no_such_character(id)), ..Default::default() });
        };
        // Release 0.1's gateways check nothing at the hello, and a ban may have come since.
        if let (Some(until_ms), Some(reason)) = (banned_until_ms, reason) {
            let ban = Ban { until_unix_ms: until_ms.cast_unsigned(), reason, ..Ban::default() };
            return Ok(LocateReply { refusal: Some(bans::refusal(&ban)), ..Default::default() });
        }
        // A zone that this replica does not know, but that is running, is new rather than removed.
        if address.is_none()
            && let Some(home) = self.new_home(&zone)
            && (is_rollback || !self.is_live_copy(&zone).await?)
        {
            self.rehome(id, &zone, &home).await?;
            zone = home.zone;
            address = self.zone_address(&zone).await?;
        }
        Ok(LocateReply { zone, address: address.unwrap_or_default(), refusal: None })
    }

    /// Where a character goes that is saved in a copy, or in a zone that the world no longer has.
    pub(super) fn new_home(&self, zone: &str) -> Option<Destination> {
        if self.zones.iter().any(|known| known.name == zone) {
            return None;
        }
        let start = self.zones.iter().find(|zone| zone.start);
        let start = start.map(|start| Destination { zone: start.name.clone(), position: None });
        self.exit_of(zone).cloned().or(start)
    }

    async fn is_live_copy(&self, zone: &str) -> Result<bool> {
        let mut connection = self.connection(Purpose::Lobby).await?;
        Ok(!self.instance_key(&mut connection, zone).await?.is_empty())
    }

    async fn rehome(&self, id: u64, from: &str, to: &Destination) -> Result<()> {
        let mut transaction = self.begin(Purpose::Lobby).await?;
        let read = self
            .sql("read body", "SELECT body FROM records WHERE id = ? AND zone = ?")
            .number(id)
            .bind(from);
        let Some((stored,)) =
            read.locking(" FOR NO KEY UPDATE").first::<(Vec<u8>,)>(&mut transaction).await?
        else {
            return Ok(());
        };
        let body = match RecordBody::decode(stored.as_slice()) {
            Ok(body) if body.format == RECORD_FORMAT => {
                RecordBody { position: to.position, ..body }.encode_to_vec()
            }
            _ => stored,
        };
        self.sql(
            "rehome character",
            "UPDATE records SET zone = ?, body = ?, held_epoch = 0, claim = claim + 1 WHERE id = ?",
        )
        .bind(to.zone.as_str())
        .bind(body)
        .number(id)
        .run(&mut transaction)
        .await?;
        self.finish(transaction).await
    }
}

pub(super) fn no_such_character(id: u64) -> Refusal {
    Code::NO_SUCH_CHARACTER.because(format!("this account has no character {id}"))
}
