//! The commands that zones carry out: those about players, and the map.

use serde_json::{Value, json};
use throng_proto::{
    Code,
    v1::{
        Answers, Destination, PlayerRow, Refusal, Vector, ZoneOrder, ZoneReport, question,
        zone_order::Kind,
    },
};

use super::{
    Outcome,
    cluster::{not_running, runs},
    done,
    orders::{RollCall, outcome_unknown},
};
use crate::Gateway;

const MAX_LISTED_PLAYERS: usize = 5000;

impl Gateway {
    pub(super) async fn who(&self, zone: Option<String>) -> Outcome {
        let (reports, unanswered) = self.ask(zone.unwrap_or_default(), "", Kind::Who(true)).await?;
        let mut players: Vec<_> = reports.into_iter().flat_map(|report| report.players).collect();
        players.sort_by(|a, b| a.name.cmp(&b.name));
        let count = players.len();
        players.truncate(MAX_LISTED_PLAYERS);
        Ok(json!({ "count": count, "unanswered": unanswered, "players": players }))
    }

    pub(super) async fn inspect(&self, name: String) -> Outcome {
        Ok(player_with_sphere(&self.ask_about(&name, Kind::Inspect(true)).await?.1))
    }

    pub(super) async fn map(&self, zone: String, player: &str) -> Outcome {
        let report = self.ask(zone, player, Kind::Map(true)).await?.0.swap_remove(0);
        let mut map = json!(report.map);
        map["player"] = player_with_sphere(&report);
        Ok(map)
    }

    pub(super) async fn teleport(
        &self,
        name: String,
        position: &[f32],
        zone: Option<String>,
        to: Option<String>,
    ) -> Outcome {
        let destination = match (to, position) {
            (Some(other), _) => {
                let (PlayerRow { zone, x, y, z, .. }, _) =
                    self.ask_about(&other, Kind::Who(true)).await?;
                Destination {
                    zone,
                    position: Some(Vector { x: x as f32, y: y as f32, z: z as f32 }),
                }
            }
            (None, &[x, y, z]) => {
                Destination { zone: zone.unwrap_or_default(), position: Some(Vector { x, y, z }) }
            }
            (None, _) => Destination { zone: zone.unwrap_or_default(), position: None },
        };
        let (player, roll_call) = self.find_player(&name).await?;
        let to = &destination.zone;
        if *to != player.zone && self.config.zones.contains(to) {
            self.require_database().await?;
            if !roll_call.answers.answers.iter().any(|answer| runs(answer, to)) {
                return Err(
                    Code::UNAVAILABLE.because(format!("nothing was done, since {to} runs nowhere"))
                );
            }
        }
        self.order_player(&name, Kind::Teleport(destination), &roll_call).await?;
        done(format!("{} is on the way.", player.name))
    }

    pub(super) async fn kick(&self, name: String, reason: String) -> Outcome {
        let reason = if reason.is_empty() { "by a game master".to_owned() } else { reason };
        let (player, roll_call) = self.find_player(&name).await?;
        self.order_player(&name, Kind::Kick(reason), &roll_call).await?;
        done(format!("{} is being saved and sent off.", player.name))
    }

    pub(super) async fn announce(&self, text: String) -> Outcome {
        let roll_call = self.roll_call(question_for("", "", None)).await?;
        reports_in(roll_call.answers.clone(), "")?;
        let answers =
            self.give_order(question_for("", "", Some(Kind::Announce(text))), &roll_call).await?;
        let (reports, unanswered) = reports_in(answers, "").map_err(|_| outcome_unknown())?;
        let figures = reports.iter().filter_map(|report| report.figures.as_ref());
        let players: u32 = figures.map(|zone| zone.players.saturating_sub(zone.dropped)).sum();
        let missed = if unanswered > 0 { " Some replicas or zones did not answer." } else { "" };
        let counted = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let (players, zones) =
            (counted(players as usize, "player"), counted(reports.len(), "zone"));
        done(format!("Announced to {players} in {zones}.{missed}"))
    }

    pub(super) async fn find_player(&self, name: &str) -> Result<(PlayerRow, RollCall), Refusal> {
        let roll_call = self.roll_call(question_for("", name, None)).await?;
        let (player, _) = report_with_player(roll_call.answers.clone(), name)?;
        Ok((player, roll_call))
    }

    pub(super) async fn order_player(
        &self,
        name: &str,
        kind: Kind,
        roll_call: &RollCall,
    ) -> Result<ZoneReport, Refusal> {
        let answers = self.give_order(question_for("", name, Some(kind)), roll_call).await?;
        match report_with_player(answers, name) {
            Ok((_, report)) => report.refusal.clone().map_or(Ok(report), Err),
            Err(refusal) if refusal.code == Code::UNAVAILABLE.0 => Err(outcome_unknown()),
            Err(refusal) => Err(refusal),
        }
    }

    /// Asks whichever zone has the player.
    async fn ask_about(&self, name: &str, kind: Kind) -> Result<(PlayerRow, ZoneReport), Refusal> {
        report_with_player(self.broadcast(question_for("", name, Some(kind))).await?, name)
    }

    async fn ask(
        &self,
        zone: String,
        player: &str,
        kind: Kind,
    ) -> Result<(Vec<ZoneReport>, u32), Refusal> {
        reports_in(self.broadcast(question_for(&zone, player, Some(kind))).await?, &zone)
    }
}

/// An empty zone means all. Without a kind, zones only give their figures and the player.
fn question_for(zone: &str, player: &str, kind: Option<Kind>) -> question::Kind {
    question::Kind::Zone(ZoneOrder { zone: zone.to_owned(), player: player.to_owned(), kind })
}

/// One report or more, and how many replicas and zones did not answer.
pub(super) fn reports_in(
    Answers { answers, unanswered }: Answers,
    zone: &str,
) -> Result<(Vec<ZoneReport>, u32), Refusal> {
    let reports: Vec<_> = answers.into_iter().flat_map(|answer| answer.zones).collect();
    match (reports.is_empty(), zone.is_empty() || unanswered > 0) {
        (false, _) => Ok((reports, unanswered)),
        (true, true) => Err(Code::UNAVAILABLE.because("no zone answered")),
        (true, false) => Err(not_running(zone)),
    }
}

fn report_with_player(answers: Answers, name: &str) -> Result<(PlayerRow, ZoneReport), Refusal> {
    let (reports, unanswered) = reports_in(answers, "")?;
    let missing = || match unanswered {
        0 => Code::NO_SUCH_PLAYER.because(format!("{name:?} is in no zone")),
        _ => Code::UNAVAILABLE.because(format!("{name:?} is in none of the zones that answered")),
    };
    let report = reports.into_iter().find(|report| !name.is_empty() && !report.players.is_empty());
    report.map(|report| (report.players[0].clone(), report)).ok_or_else(missing)
}

/// Null if the report has no player.
fn player_with_sphere(report: &ZoneReport) -> Value {
    match (json!(report.players.first()), json!(report.sphere)) {
        (Value::Object(player), Value::Object(sphere)) => {
            player.into_iter().chain(sphere).collect()
        }
        _ => Value::Null,
    }
}
