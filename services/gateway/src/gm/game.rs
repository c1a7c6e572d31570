//! The game's own commands, which zones carry out.

use serde_json::{Value, json};
use throng_proto::{
    Code,
    v1::{self, Refusal, ZoneOrder, ZoneReport, question, zone_order::Kind},
};
use throng_world::{GameCommand, engine::CommandScope};

use super::{
    Outcome, done,
    orders::outcome_unknown,
    players::reports_in,
    words::{Words, checked_text, typed_zone},
};
use crate::Gateway;

/// The order that a line stands for, or `None` if it is none of the game's commands.
pub fn game_order(
    line: &str,
    commands: &[GameCommand],
    by: &str,
) -> Result<Option<ZoneOrder>, Refusal> {
    let mut words = Words::new(line);
    let name = words.next().unwrap_or_default();
    let Some(command) = commands.iter().find(|command| command.name == name) else {
        return Ok(None);
    };
    let mut target = || {
        let target = words.next().filter(|target| !target.trim().is_empty());
        target.ok_or_else(|| Code::BAD_COMMAND.because(format!("write {}", command.usage())))
    };
    let mut order = ZoneOrder::default();
    match command.scope {
        CommandScope::Player => order.player = target()?,
        CommandScope::Zone => order.zone = typed_zone(&target()?),
        CommandScope::Everywhere => {}
    }
    let arguments = words.map(|word| checked_text(&word)).collect::<Result<_, _>>();
    let arguments = arguments.map_err(|fix| Code::BAD_COMMAND.because(fix))?;
    order.kind = Some(Kind::Command(v1::GameCommand { name, arguments, by: by.to_owned() }));
    Ok(Some(order))
}

impl Gateway {
    pub(super) async fn run_game_command(&self, order: ZoneOrder) -> Outcome {
        if !order.player.is_empty() {
            let (_, roll_call) = self.find_player(&order.player).await?;
            let kind = order.kind.expect("a game's order has its command");
            return done(answer_in(self.order_player(&order.player, kind, &roll_call).await?)?);
        }
        let zone = order.zone.clone();
        let roll_call =
            self.roll_call(question::Kind::Zone(ZoneOrder { kind: None, ..order.clone() })).await?;
        reports_in(roll_call.answers.clone(), &zone)?;
        let answers = self.give_order(question::Kind::Zone(order), &roll_call).await?;
        let (mut reports, unanswered) =
            reports_in(answers, &zone).map_err(|_| outcome_unknown())?;
        if !zone.is_empty() {
            return done(answer_in(reports.swap_remove(0))?);
        }
        let zone_of = |report: &ZoneReport| report.figures.clone().unwrap_or_default().name;
        reports.sort_by_key(zone_of);
        let row = |report: ZoneReport| json!({ "zone": zone_of(&report), "answer": answer_in(report).unwrap_or_else(|refusal| refusal.to_string()) });
        Ok(
            json!({ "unanswered": unanswered, "zones": reports.into_iter().map(row).collect::<Value>() }),
        )
    }
}

fn answer_in(report: ZoneReport) -> Result<String, Refusal> {
    match (report.refusal, report.answer) {
        (Some(refusal), _) => Err(refusal),
        (None, Some(answer)) if answer.is_empty() => Ok("Done.".to_owned()),
        (None, Some(answer)) => Ok(answer),
        (None, None) => Err(Code::UNAVAILABLE.because(
            "nothing was done, since the zone is not open, or its build lacks this command",
        )),
    }
}
