//! What support staff do with a keyed record, or a character that is not in play. Each request is one transaction, which
//! raises the record's claim, so that no save made before it can undo it, and leaves an audit row.

use prost::Message;
use throng_platform::tokens::check_account;
use throng_proto::{
    Code, MAX_KEYED_RECORD_BYTES, RECORD_FORMAT, RECORD_IDS, first_transfer, kind_of_key,
    v1::{
        Destination, Import, RecordBody, Refusal, SavedCharacter, SupportReply, SupportRequest,
        support_request::Kind,
    },
    zone_name,
};

use super::{
    Connection, MAX_RECORD_BYTES, Purpose, Result, Store, StoreError, names, selectors::key_in,
};

/// Why a request ends without a change.
pub(super) enum Stop {
    Refused(Refusal),
    /// The record's last owner did not release it, and may have queued newer saves.
    MustWaitForQueue,
    Failed(StoreError),
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::Failed(error)
    }
}

/// A character or a keyed record that this transaction has locked.
pub(super) struct LockedCharacter {
    pub id: u64,
    pub name: String,
    pub account: String,
    pub claim: u64,
    pub saved: SavedCharacter,
    pub is_in_play: bool,
    is_released: bool,
}

impl LockedCharacter {
    /// The number of its last transfer, or where numbers are to start if it has none.
    pub(super) fn last_transfer(&self) -> u64 {
        match RecordBody::decode(self.saved.body.clone()).map_or(0, |body| body.last_transfer) {
            0 => first_transfer(self.claim + 1),
            number => number,
        }
    }

    pub(super) fn to_reply(&self) -> SupportReply {
        SupportReply {
            id: self.id,
            name: self.name.clone(),
            account: self.account.clone(),
            saved: Some(self.saved.clone()),
            ..SupportReply::default()
        }
    }
}

impl Store {
    /// `None` asks the caller to wait for the queue, and to come again with `has_waited`.
    pub async fn support(
        &self,
        request: &SupportRequest,
        has_waited: bool,
        now_ms: u64,
    ) -> Result<Option<SupportReply>> {
        match self.try_support(request, has_waited, now_ms).await {
            Ok(reply) => Ok(Some(reply)),
            Err(Stop::Refused(refusal)) => {
                Ok(Some(SupportReply { refusal: Some(refusal), ..SupportReply::default() }))
            }
            Err(Stop::MustWaitForQueue) => Ok(None),
            Err(Stop::Failed(error)) => Err(error),
        }
    }

    async fn try_support(
        &self,
        request: &SupportRequest,
        has_waited: bool,
        now_ms: u64,
    ) -> Result<SupportReply, Stop> {
        let kind = request.kind.as_ref().ok_or_else(|| {
            Code::BAD_COMMAND.because("this persistence replica does not know the request")
        })?;
        let text = request.character.as_str();
        let mut transaction = self.begin(Purpose::Lobby).await?;
        let (reply, what) = match kind {
            Kind::Undelete(name) => {
                (self.undelete(&mut transaction, text, name, now_ms).await?, "undeleted".to_owned())
            }
            Kind::Export(_) | Kind::Import(_) | Kind::Move(_) | Kind::Rename(_)
                if let Some(key) = key_in(text) =>
            {
                self.support_keyed(&mut transaction, key?, kind, now_ms).await?
            }
            Kind::Import(import) if !import.account.is_empty() => (
                self.import_new(&mut transaction, text, import).await?,
                "imported as a new character".to_owned(),
            ),
            Kind::ListRestorePoints(_) => {
                let character = self.lock_named(&mut transaction, text).await?;
                let restore_points = self.restore_points(&mut transaction, character.id).await?;
                return Ok(SupportReply { restore_points, ..character.to_reply() });
            }
            Kind::Restore(restore) if restore.confirmation.is_empty() => {
                let character = self.lock_named(&mut transaction, text).await?;
                return self.plan_restore(&mut transaction, &character, restore.unix_ms).await;
            }
            _ => {
                let character = self.lock_named(&mut transaction, text).await?;
                if character.is_in_play {
                    return Err(in_play().into());
                } else if !character.is_released && !has_waited {
                    return Err(Stop::MustWaitForQueue);
                }
                self.change(&mut transaction, &character, kind, now_ms).await?
            }
        };
        // No zone has an empty name, so that marks support's rows.
        self.sql("audit support", "INSERT INTO audit VALUES (?, 0, '', 0, ?, ?)")
            .number(now_ms)
            .number(reply.id)
            .bind(format!("support: {what}, by {}", request.by))
            .run(&mut transaction)
            .await?;
        self.finish(transaction).await?;
        Ok(reply)
    }

    /// A keyed record is always in play. Its shard's next commit of it is refused, so it is loaded again.
    async fn support_keyed(
        &self,
        transaction: &mut Connection,
        key: &str,
        kind: &Kind,
        now_ms: u64,
    ) -> Result<(SupportReply, String), Stop> {
        let text = format!("key:{key}");
        match kind {
            Kind::Export(_) => {
                Ok((self.lock_named(transaction, &text).await?.to_reply(), "exported".to_owned()))
            }
            Kind::Import(Import { saved: Some(saved), id, .. }) if RECORD_IDS.contains(id) => {
                self.add_keyed(
                    transaction,
                    *id,
                    key,
                    &edited(saved, |body| body.last_transfer = 0)?,
                )
                .await?;
                let record = self.lock_named(transaction, &text).await?;
                self.change(transaction, &record, kind, now_ms).await
            }
            _ => Err(Code::BAD_COMMAND
                .because("a keyed record can only be exported, imported and restored")
                .into()),
        }
    }

    /// Also returns the words for the audit row.
    async fn change(
        &self,
        transaction: &mut Connection,
        character: &LockedCharacter,
        kind: &Kind,
        now_ms: u64,
    ) -> Result<(SupportReply, String), Stop> {
        let mut reply = character.to_reply();
        let (saved, what) = match kind {
            Kind::Rename(name) => {
                reply.name = names::checked(name)?;
                self.rename(transaction, character.id, &reply.name).await??;
                (
                    character.saved.clone(),
                    format!("renamed from {} to {}", character.name, reply.name),
                )
            }
            Kind::Move(destination) => (
                self.moved(&character.saved, destination)?,
                format!("moved from {} to {}", character.saved.zone, destination.zone),
            ),
            Kind::Import(import) => {
                let saved = self
                    .replacement(
                        transaction,
                        character,
                        &import.saved.clone().unwrap_or_default(),
                        now_ms,
                    )
                    .await?;
                (saved, "overwritten by an import".to_owned())
            }
            Kind::Restore(restore) => {
                reply = self.plan_restore(transaction, character, restore.unix_ms).await?;
                if reply.confirmation != restore.confirmation {
                    let detail = "nothing was restored, since the list is not the one that was confirmed; ask for it again";
                    return Err(Code::BAD_COMMAND.because(detail).into());
                }
                let point = reply.restore_points[0].clone();
                let saved = self
                    .replacement(transaction, character, &point.saved.unwrap_or_default(), now_ms)
                    .await?;
                (
                    saved,
                    format!("restored to {}", throng_platform::process::show_time(point.unix_ms)),
                )
            }
            _ => (character.saved.clone(), "exported".to_owned()),
        };
        self.sql(
            "support character",
            "UPDATE records SET zone = ?, schema_version = ?, body = ?, held_epoch = 0, claim = claim + 1, version = version + 1 WHERE id = ?",
        )
        .bind(saved.zone.as_str())
        .number(saved.schema)
        .bind(saved.body.to_vec())
        .number(character.id)
        .run(transaction)
        .await?;
        if !saved.key.is_empty() {
            // Its shard finds out when its timers are due.
            self.set_due(transaction, &[(character.id, 1)]).await?;
            self.offer_keys_again(transaction, &[&saved.key]).await?;
        }
        Ok((reply, what))
    }

    /// What is to be stored in place of the character's state, which becomes a restore point. The numbers
    /// of its transfers go on, so that a later restore still lists them all.
    async fn replacement(
        &self,
        transaction: &mut Connection,
        character: &LockedCharacter,
        new: &SavedCharacter,
        now_ms: u64,
    ) -> Result<SavedCharacter, Stop> {
        require_kind(new, &character.saved.key)?;
        let number = |body: &mut RecordBody| body.last_transfer = character.last_transfer();
        let present = edited(&character.saved, number).unwrap_or_else(|_| character.saved.clone());
        self.add_restore_point(transaction, character.id, &present, now_ms).await?;
        let new = edited(new, number)?;
        Ok(match character.saved.key.clone() {
            key if key.is_empty() => self.in_known_zone(new)?,
            key => SavedCharacter { zone: zone_name::shard_of(&key), key, ..new },
        })
    }

    async fn import_new(
        &self,
        transaction: &mut Connection,
        name: &str,
        import: &Import,
    ) -> Result<SupportReply, Stop> {
        let Import { account, id, .. } = import.clone();
        check_account(&account).map_err(|rule| Code::BAD_COMMAND.because(rule))?;
        let name = names::checked(name)?;
        require_kind(&import.saved.clone().unwrap_or_default(), "")?;
        let saved = self
            .in_known_zone(edited(&import.saved.clone().unwrap_or_default(), |body| {
                body.last_transfer = 0
            })?)?;
        if !RECORD_IDS.contains(&id) {
            return Err(Code::BAD_COMMAND.because(format!("{id} cannot be a record's id")).into());
        }
        if self.add_record(transaction, id, &account, &saved).await? {
            self.add_character(transaction, id, &account, &name).await??;
        }
        Ok(SupportReply { id, name, account, ..SupportReply::default() })
    }

    fn moved(
        &self,
        saved: &SavedCharacter,
        Destination { zone, position }: &Destination,
    ) -> Result<SavedCharacter, Refusal> {
        if self.zones.iter().all(|known| known.name != *zone) {
            return Err(Code::NO_SUCH_ZONE.because(format!("there is no zone {zone:?}")));
        }
        Ok(SavedCharacter {
            zone: zone.clone(),
            ..edited(saved, |body| body.position = *position)?
        })
    }

    /// A character from another world, or from a zone that is gone, starts where new ones do. One from a
    /// copy starts at its exit.
    fn in_known_zone(&self, saved: SavedCharacter) -> Result<SavedCharacter, Refusal> {
        match self.new_home(&saved.zone) {
            Some(home) => self.moved(&saved, &home),
            None => Ok(saved),
        }
    }

    async fn lock_named(
        &self,
        transaction: &mut Connection,
        text: &str,
    ) -> Result<LockedCharacter, Stop> {
        let id = self.find_record(transaction, text).await??;
        if let Some(key) = key_in(text) {
            return self.lock_keyed(transaction, id, key?).await;
        }
        let missing = || {
            Code::NO_SUCH_CHARACTER
                .because(format!("record {id} is no character, or has been deleted"))
        };
        Ok(self.lock_character(transaction, id).await?.ok_or_else(missing)?)
    }

    async fn lock_keyed(
        &self,
        transaction: &mut Connection,
        id: u64,
        key: &str,
    ) -> Result<LockedCharacter, Stop> {
        self.lock_records(transaction, vec![id]).await?;
        let record = self
            .read_keyed(transaction, &[key.to_owned()])
            .await?
            .pop()
            .filter(|record| record.id == id);
        let record = record.ok_or_else(|| {
            Code::NO_SUCH_CHARACTER.because(format!("{key:?} has just been deleted"))
        })?;
        Ok(LockedCharacter {
            id,
            name: format!("key:{key}"),
            account: String::new(),
            claim: record.claim,
            saved: SavedCharacter {
                zone: zone_name::shard_of(key),
                schema: record.schema,
                body: record.body,
                key: record.name,
            },
            is_in_play: false,
            is_released: true,
        })
    }

    /// It reads only once it has the lock, so that it sees the lease of a claim that it has waited for.
    pub(super) async fn lock_character(
        &self,
        transaction: &mut Connection,
        id: u64,
    ) -> Result<Option<LockedCharacter>> {
        self.lock_records(transaction, vec![id]).await?;
        type Row = (String, String, String, i64, i64, i64, Vec<u8>, Option<i64>);
        let row: Option<Row> = self
            .sql(
                "read character",
                "SELECT name, account, zone, held_epoch, claim, schema_version, body, (SELECT epoch FROM zones WHERE zones.name = records.zone)
                 FROM records JOIN characters USING (id) WHERE id = ?",
            )
            .number(id)
            .first(transaction)
            .await?;
        Ok(row.map(|(name, account, zone, held_epoch, claim, schema, body, zone_epoch)| {
            LockedCharacter {
                id,
                name,
                account,
                claim: claim.cast_unsigned(),
                saved: SavedCharacter {
                    zone,
                    schema: schema as u32,
                    body: body.into(),
                    key: String::new(),
                },
                is_in_play: held_epoch != 0 && zone_epoch == Some(held_epoch),
                is_released: held_epoch == 0,
            }
        }))
    }
}

pub(super) fn in_play() -> Refusal {
    Code::CHARACTER_IN_PLAY.because("log the character out first")
}

/// `key` is empty for a character.
fn require_kind(saved: &SavedCharacter, key: &str) -> Result<(), Refusal> {
    let is_keyed = RecordBody::decode(saved.body.clone()).is_ok_and(|body| body.keyed.is_some());
    if is_keyed != key.is_empty() && kind_of_key(&saved.key) == kind_of_key(key) {
        return Ok(());
    }
    Err(Code::BAD_COMMAND.because("the export is of another kind of record"))
}

/// A body of a later format would lose the fields that this release does not know.
fn edited(
    saved: &SavedCharacter,
    edit: impl FnOnce(&mut RecordBody),
) -> Result<SavedCharacter, Refusal> {
    let body =
        RecordBody::decode(saved.body.clone()).ok().filter(|body| body.format == RECORD_FORMAT);
    let mut body = body.ok_or_else(|| {
        Code::RECORD_UNREADABLE.because("the record is damaged, or of a later release")
    })?;
    edit(&mut body);
    let max_bytes = if body.keyed.is_some() { MAX_KEYED_RECORD_BYTES } else { MAX_RECORD_BYTES };
    if body.encoded_len() > max_bytes {
        return Err(Code::OVER_LIMIT.because(format!("a record has {max_bytes} bytes at most")));
    }
    Ok(SavedCharacter { body: body.encode_to_vec().into(), ..saved.clone() })
}
