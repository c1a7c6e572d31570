//! Game masters' commands. Whichever gateway takes one carries it out on the whole cluster, by a
//! broadcast, and answers with a JSON object of plain values and tables.

pub(crate) mod api;
mod bans;
mod cluster;
mod command;
mod game;
mod orders;
mod parcels;
mod players;
mod profiles;
mod support;
mod text;
mod words;

use serde_json::{Value, json};
use throng_platform::tokens::Identity;
use throng_proto::{Code, v1::Refusal};
use tracing::{Instrument, info_span};

pub use self::{
    command::{CharacterCommand, Command, ParcelCommand},
    game::game_order,
    support::ImportRequest,
    text::to_text,
    words::quote,
};
use crate::Gateway;

/// Commands and console requests that one gateway carries out at once.
pub(crate) const AT_ONCE: usize = 16;

type Outcome = Result<Value, Refusal>;

impl Gateway {
    /// `via` says where it came from.
    pub(crate) async fn command(&self, who: &Identity, via: &str, line: &str) -> Outcome {
        let work = async {
            match game_order(line, &self.config.commands, &who.account)? {
                Some(order) => self.run_game_command(order).await,
                None => self.carry_out(Command::from_line(line)?, &who.account).await,
            }
        };
        self.run_logged(who, via, line, work).await
    }

    /// Every use is logged, allowed or not.
    async fn run_logged(
        &self,
        who: &Identity,
        via: &str,
        line: &str,
        work: impl Future<Output = Outcome>,
    ) -> Outcome {
        let span = info_span!("command", otel.kind = "server", account = who.account, via);
        let run = async {
            let allowed = who.game_master;
            let logged: String = line.chars().take(if allowed { line.len() } else { 64 }).collect();
            tracing::info!(
                account = who.account,
                via,
                line = logged,
                allowed,
                "a game master's command"
            );
            require_game_master(who)?;
            self.with_permit(who, work).await
        };
        let outcome = run.instrument(span.clone()).await;
        outcome.map_err(|refusal| throng_platform::telemetry::report(refusal, &who.account, &span))
    }

    async fn with_permit(&self, who: &Identity, work: impl Future<Output = Outcome>) -> Outcome {
        let busy = |_| Code::BUSY.because(format!("this gateway runs {AT_ONCE} commands at once"));
        let _turn = self.commands.try_acquire().map_err(busy)?;
        self.check_not_banned(&who.account).await?;
        work.await
    }

    async fn carry_out(&self, command: Command, by: &str) -> Outcome {
        match command {
            Command::Profile { profiler, action, seconds } => {
                self.profile(profiler, action, seconds).await
            }
            Command::Who { zone } => self.who(zone).await,
            Command::Inspect { name } => self.inspect(name).await,
            Command::Teleport { name, position, zone, to } => {
                self.teleport(name, &position, zone, to).await
            }
            Command::Kick { name, reason } => self.kick(name, reason.join(" ")).await,
            Command::Announce { text } => self.announce(text.join(" ")).await,
            Command::Ban { account, character, duration, reason } => {
                self.ban(bans::target(account, character), duration, reason.join(" "), by).await
            }
            Command::Unban { account, character } => {
                self.unban(bans::target(account, character), by).await
            }
            Command::Bans => self.bans().await,
            Command::Character(command) => self.support(command, by).await,
            Command::Parcels { receiver } => self.parcels(receiver, by).await,
            Command::Parcel(command) => self.parcel(command, by).await,
            Command::Keys { prefix, after } => self.keys(prefix, after, by).await,
            Command::Instances => self.instances(by).await,
            Command::MoveZone { zone, replica } => self.move_zone(zone, replica).await,
            Command::Replicas => self.replicas().await,
            Command::Code { code } => look_up(code.trim()),
            Command::Help => {
                let of_game = &self.config.commands;
                let mut usages =
                    Command::usages(|name| of_game.iter().all(|command| command.name != name));
                usages
                    .extend(of_game.iter().map(|command| (command.usage(), command.help.clone())));
                let row = |(usage, does)| json!({ "command": usage, "does": does });
                Ok(json!({ "commands": usages.into_iter().map(row).collect::<Value>() }))
            }
        }
    }
}

pub(crate) fn require_game_master(who: &Identity) -> Result<(), Refusal> {
    if who.game_master { Ok(()) } else { Err(Code::NOT_ALLOWED.because("this needs the gm role")) }
}

fn look_up(text: &str) -> Outcome {
    let number = u32::from_str_radix(text.trim_start_matches("0x"), 16).ok().map(Code);
    let is_meant = |(code, name, _): &&(Code, &str, &str)| {
        Some(*code) == number || name.eq_ignore_ascii_case(text)
    };
    match (Code::ALL.iter().find(is_meant), number) {
        (Some((code, name, meaning)), _) => {
            Ok(json!({ "code": code.to_string(), "name": name, "meaning": meaning }))
        }
        (None, Some(code)) if code.0 >= Code::FIRST_OF_GAME.0 => Ok(json!({
            "code": code.to_string(),
            "meaning": "This code is the game's own. The refusal that carries it has its name.",
        })),
        _ => Err(Code::BAD_COMMAND.because(format!("{text:?} is none of the engine's codes"))),
    }
}

/// For a call to persistence that may have changed something.
pub(crate) fn call_failed(status: tonic::Status) -> Refusal {
    Code::UNAVAILABLE.because(if status.code() == tonic::Code::Unimplemented {
        "nothing was done, since a persistence replica is of release 0.1".to_owned()
    } else {
        format!("it is not known whether this was done: {}", status.message())
    })
}

fn done(sentence: String) -> Outcome {
    Ok(json!({ "done": sentence }))
}
