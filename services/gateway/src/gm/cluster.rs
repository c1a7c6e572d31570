//! The commands about replicas and where zones run. A replica that does not answer stays in the list.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use throng_platform::{process::unix_ms, replica};
use throng_proto::{
    Code,
    v1::{
        Answer, Answers, HandOver, Question, Refusal, ReplicaReport, ZoneOrder, question::Kind,
        replica_report::State,
    },
};

use super::{
    Outcome, done,
    orders::{outcome_unknown, with_silent_zones},
};
use crate::{Gateway, router::Overview};

impl Gateway {
    pub(super) async fn status(&self) -> Outcome {
        let mut status = self.list_cluster(true).await;
        status["unix_ms"] = unix_ms().into();
        status["tick_ms"] = self.config.welcome.tick_ms.into();
        Ok(status)
    }

    pub(super) async fn replicas(&self) -> Outcome {
        Ok(self.list_cluster(false).await)
    }

    pub(super) async fn move_zone(&self, zone: String, replica: Option<String>) -> Outcome {
        self.require_database().await?;
        let roll_call = self.roll_call(Kind::Zone(ZoneOrder::default())).await?;
        let answers = &roll_call.answers.answers;
        let holder =
            answers.iter().find(|answer| runs(answer, &zone)).ok_or_else(|| not_running(&zone))?;
        let players = |answer: &Answer| -> u32 {
            answer.zones.iter().flat_map(|report| &report.figures).map(|zone| zone.players).sum()
        };
        let successor = (answers.iter())
            .filter(|answer| {
                answer.service == replica::ZONE && answer.ready && !runs(answer, &zone)
            })
            .filter(|answer| {
                replica
                    .as_ref()
                    .is_none_or(|id| id.trim().eq_ignore_ascii_case(&short_id(answer.replica)))
            })
            .min_by_key(|answer| (answer.zones.len(), players(answer)))
            .ok_or_else(|| {
                let which = replica.map_or(String::new(), |id| format!(" with the id {id:?}"));
                Code::BAD_COMMAND.because(format!("no other zone replica{which} is ready"))
            })?;
        let sentence = format!("{zone} is moving to replica {}.", short_id(successor.replica));
        let order = Kind::HandOver(HandOver { zone, successor: successor.replica });
        let told = self.give_order(order, &roll_call).await?;
        if !told
            .answers
            .iter()
            .any(|answer| answer.replica == holder.replica && answer.silent_zones == 0)
        {
            return Err(outcome_unknown());
        }
        done(sentence)
    }

    async fn list_cluster(&self, with_figures: bool) -> Value {
        let answers = self.config.persistence.broadcast(Kind::Zone(ZoneOrder::default())).await;
        let Answers { mut answers, unanswered } = with_silent_zones(answers);
        let has_answered =
            |answers: &[Answer], id| answers.iter().any(|answer| answer.replica == id);
        if !has_answered(&answers, self.replica_info.id) {
            answers.push(self.replica_info.answer(&Question::default(), &self.metrics.figures()));
        }
        let overview = self.router.overview().await;
        let report_of = |id| overview.replicas.iter().find(|report| report.replica == id);
        let mut replicas: Vec<Value> = (answers.iter())
            .map(|answer| replica_row(answer, report_of(answer.replica), with_figures))
            .collect();
        for report in &overview.replicas {
            if report.state() != State::Stopped && !has_answered(&answers, report.replica) {
                replicas.push(missing_row(report, with_figures));
            }
        }
        replicas.sort_by(|a, b| a["service"].as_str().cmp(&b["service"].as_str()));
        let is_nowhere = |zone: &&String| !answers.iter().any(|answer| runs(answer, zone));
        let nowhere =
            self.config.zones.iter().filter(is_nowhere).map(|zone| nowhere_row(zone, &overview));
        json!({
            "unanswered": unanswered,
            "replicas": replicas,
            "zones": zone_rows(&answers),
            "zones_nowhere": nowhere.collect::<Value>(),
        })
    }
}

pub(super) fn not_running(zone: &str) -> Refusal {
    Code::NO_SUCH_ZONE.because(format!("no replica runs a zone named {zone:?}"))
}

pub(super) fn runs(answer: &Answer, zone: &str) -> bool {
    answer.zones.iter().flat_map(|report| &report.figures).any(|figures| figures.name == zone)
}

pub(super) fn short_id(replica: u64) -> String {
    format!("{:08x}", replica as u32)
}

fn replica_row(answer: &Answer, report: Option<&ReplicaReport>, with_figures: bool) -> Value {
    let mut row = json!({
        "id": short_id(answer.replica),
        "service": answer.service,
        "host": answer.host,
        "address": report.map_or("", |report| &report.address),
        "uptime_seconds": answer.uptime_seconds,
        "ready": answer.ready,
        "state": if answer.ready { "ready" } else { "unready" },
        "problems": answer.problems.join("; "),
    });
    if with_figures {
        row["figures"] = json!(BTreeMap::from_iter(&answer.figures));
    }
    row
}

fn missing_row(report: &ReplicaReport, with_figures: bool) -> Value {
    let seconds = report.age_ms / 1000;
    let (state, problem) = match report.state() {
        State::Disconnected => ("dead", format!("its connection closed {seconds} s ago")),
        _ if seconds > 1 => ("silent", format!("it was last heard {seconds} s ago")),
        _ => ("silent", "it did not answer".to_owned()),
    };
    let answer = Answer {
        replica: report.replica,
        service: report.service.clone(),
        host: report.host.clone(),
        problems: vec![problem],
        ..Answer::default()
    };
    let mut row = replica_row(&answer, Some(report), with_figures);
    row["state"] = state.into();
    row
}

fn nowhere_row(zone: &str, overview: &Overview) -> Value {
    let why = match overview.holders.get(zone) {
        Some(holder) => {
            format!("replica {} holds it, but it does not answer", short_id(holder.replica))
        }
        None => "no replica holds it".to_owned(),
    };
    json!({ "name": zone, "why": why })
}

fn zone_rows(answers: &[Answer]) -> Vec<Value> {
    let of_replica = |answer: &Answer| -> Vec<Value> {
        let rows = answer.zones.iter().map(|report| {
            let mut row = json!(report.figures);
            row["replica"] = short_id(answer.replica).into();
            row
        });
        rows.collect()
    };
    let mut rows: Vec<Value> = answers.iter().flat_map(of_replica).collect();
    rows.sort_by(|a, b| a["name"].as_str().cmp(&b["name"].as_str()));
    rows
}
