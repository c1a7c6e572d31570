//! The commands about characters that are not in play. Persistence carries them out.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use throng_platform::{process::show_time, rpc::PersistenceClient};
use throng_proto::{
    Code, RECORD_IDS,
    v1::{
        Dealing, Destination, Import, Refusal, Restore, RestorePoint, SavedCharacter, SupportReply,
        SupportRequest, dealing, support_request::Kind,
    },
};

use super::{CharacterCommand, Command, Outcome, call_failed};
use crate::Gateway;

/// It includes a wait for queued saves.
const CALL_TIMEOUT: Duration = Duration::from_secs(12);

/// The body of `POST /api/import`.
#[derive(Deserialize, Serialize)]
pub struct ImportRequest {
    pub character: String,
    /// The field of that name in an export.
    pub export: String,
    /// If not empty, a new character of this account is made.
    #[serde(default)]
    pub account: String,
}

impl Gateway {
    pub(super) async fn support(&self, command: CharacterCommand, by: &str) -> Outcome {
        match command {
            CharacterCommand::Export { character } => self.export(character, by).await,
            CharacterCommand::Import { .. } => {
                Err(Code::BAD_COMMAND.because("an import needs its file: use the gm command, the console's Support view or POST /api/import"))
            }
            CharacterCommand::Move { character, zone } => {
                let destination = Destination { zone: zone.clone(), position: None };
                let reply = self.ask_support(character, Kind::Move(destination), by).await?;
                Ok(changed(&reply, &format!("is at the entrance of {zone}")))
            }
            CharacterCommand::Rename { character, name } => {
                Ok(changed(&self.ask_support(character, Kind::Rename(name), by).await?, "is its name now"))
            }
            CharacterCommand::Undelete { character, name } => {
                Ok(changed(&self.ask_support(character, Kind::Undelete(name.unwrap_or_default()), by).await?, "is back"))
            }
            CharacterCommand::Points { character } => {
                let reply = self.ask_support(character, Kind::ListRestorePoints(true), by).await?;
                let row = |point: &RestorePoint| {
                    json!({ "time": show_time(point.unix_ms), "zone": point.saved.as_ref().map(|saved| &saved.zone) })
                };
                let mut answer = about(&reply);
                answer["restore_points"] = reply.restore_points.iter().map(row).collect();
                Ok(answer)
            }
            CharacterCommand::Restore { character, unix_ms, confirm } => {
                self.restore(character, Restore { unix_ms, confirmation: confirm.unwrap_or_default() }, by).await
            }
        }
    }

    pub(super) async fn import(&self, request: ImportRequest, by: &str) -> Outcome {
        let ImportRequest { character, export, account } = request;
        let bytes = BASE64_STANDARD.decode(export.trim()).ok();
        let saved = bytes.and_then(|bytes| SavedCharacter::decode(bytes.as_slice()).ok());
        let saved = saved.ok_or_else(|| {
            Code::BAD_COMMAND.because("the export is damaged, or was not made by character export")
        })?;
        self.config.lobby.describe_saved(&saved).map_err(throng_world::Refusal::into_wire)?;
        let import = Import { saved: Some(saved), account, id: fastrand::u64(RECORD_IDS) };
        Ok(changed(&self.ask_support(character, Kind::Import(import), by).await?, "is imported"))
    }

    async fn export(&self, character: String, by: &str) -> Outcome {
        let reply = self.ask_support(character, Kind::Export(true), by).await?;
        let mut answer = about(&reply);
        let saved = reply.saved.unwrap_or_default();
        answer["zone"] = saved.zone.clone().into();
        answer["schema"] = saved.schema.into();
        answer["data"] = self.describe(&saved);
        answer["export"] = BASE64_STANDARD.encode(saved.encode_to_vec()).into();
        Ok(answer)
    }

    async fn restore(&self, character: String, restore: Restore, by: &str) -> Outcome {
        let is_confirmed = !restore.confirmation.is_empty();
        let key = character.trim_start().starts_with("key:").then(|| character.clone());
        let reply = self.ask_support(character, Kind::Restore(restore), by).await?;
        let point = reply.restore_points.first().cloned().unwrap_or_default();
        let time = show_time(point.unix_ms);
        let mut answer = if is_confirmed {
            changed(&reply, &format!("is restored to {time}"))
        } else {
            about(&reply)
        };
        answer["restore_point"] = time.into();
        if !is_confirmed {
            let next = Command::Character(CharacterCommand::Restore {
                character: key.unwrap_or_else(|| format!("id:{}", reply.id)),
                unix_ms: point.unix_ms,
                confirm: Some(reply.confirmation.clone()),
            });
            answer["then"] = self.describe(&point.saved.unwrap_or_default());
            answer["now"] = self.describe(&reply.saved.unwrap_or_default());
            answer["confirmation"] = reply.confirmation.into();
            answer["next"] = next.to_string().into();
        }
        answer["dealings"] = reply.dealings.iter().map(dealing_row).collect();
        Ok(answer)
    }

    /// The game's own account of the data, or why it has none.
    fn describe(&self, saved: &SavedCharacter) -> Value {
        match self.config.lobby.describe_saved(saved) {
            Ok(None) => Value::Null,
            Ok(Some(text)) => serde_json::from_str(&text).unwrap_or(Value::String(text)),
            Err(refusal) => refusal.to_string().into(),
        }
    }

    async fn ask_support(
        &self,
        character: String,
        kind: Kind,
        by: &str,
    ) -> Result<SupportReply, Refusal> {
        let request = SupportRequest { character, by: by.to_owned(), kind: Some(kind) };
        let reply =
            self.config.persistence.call(CALL_TIMEOUT, &request, PersistenceClient::support).await;
        let reply = reply.map_err(call_failed)?;
        reply.refusal.clone().map_or(Ok(reply), Err)
    }
}

fn about(reply: &SupportReply) -> Value {
    json!({ "id": reply.id, "name": reply.name, "account": reply.account })
}

fn changed(reply: &SupportReply, what: &str) -> Value {
    json!({ "done": format!("{} {what}.", reply.name), "id": reply.id, "name": reply.name, "account": reply.account })
}

fn dealing_row(dealing: &Dealing) -> Value {
    let kind = match dealing.kind() {
        dealing::Kind::Transfer => "transfer",
        dealing::Kind::Gave => "gave",
        dealing::Kind::Took => "took",
        dealing::Kind::SentParcel => "sent parcel",
        dealing::Kind::TookParcel => "took parcel",
    };
    json!({
        "time": show_time(dealing.unix_ms),
        "kind": kind,
        "other": dealing.other,
        "other_name": dealing.other_name,
        "what": dealing.what,
    })
}
