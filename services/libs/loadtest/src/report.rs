//! What a load test found: its figures and checks. The fields are the keys of the JSON form.

mod html;
mod plot;
mod text;

use std::{collections::BTreeMap, fmt, time::Duration};

use serde::Serialize;
use throng_platform::process::show_time;

use crate::{
    Scenario,
    checker::Comparison,
    driver::Tally,
    plan::Plan,
    samples::{Samples, Spread},
    server_stats::{Saves, ServerStats},
    timeline::{Second, Timeline},
    window::Window,
};

/// A position may be off by this much more than its zone's tolerance, which is taken to be at least as much.
const POSITION_MARGIN_CM: f32 = 5.0;

/// The amount of each thing in all records, or what is wrong with them.
pub(crate) type Totals = Result<BTreeMap<String, u64>, String>;

/// Why a run broke off, if it did.
pub(crate) type Completion = Result<(), String>;

pub(crate) struct Findings<'a> {
    pub started_unix_ms: u64,
    pub window: &'a Window,
    pub completion: Completion,
    pub tallies: Vec<Tally>,
    pub comparison: Comparison,
    pub coverage: Result<String, String>,
    /// The zones that restarted, if none should have.
    pub restarted: Option<Vec<String>>,
    pub ticks: Samples,
    pub timeline: Timeline,
    pub stats: Option<ServerStats>,
    /// Before and after.
    pub totals: Option<(Totals, Totals)>,
    pub login_time: Duration,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub scenario: String,
    /// When the first bot began to log in, as RFC 3339 has it.
    pub started: String,
    /// For whoever runs the test to fill in.
    pub command: String,
    /// As measured, which is less than planned if the run broke off.
    pub seconds: u64,
    /// The bots that entered the world.
    pub players: usize,
    pub disconnects: usize,
    /// Connections that broke, and those of them that were resumed.
    pub interruptions: u64,
    pub reconnections: u64,
    pub resyncs: u64,
    pub login_seconds: f64,
    pub ticks_per_second: f64,
    pub longest_gap_ms: u128,
    pub tick_budget_ms: u32,
    pub tick_ms: Option<Spread>,
    pub update_age_ms: Option<Spread>,
    pub input_to_display_ms: Option<Spread>,
    pub bytes_per_client_second: f64,
    pub bytes_per_entity_tick: f64,
    pub bytes_in_all: u64,
    pub views_checked: u64,
    pub visible_mean: f64,
    pub ghosts: u64,
    pub missing: u64,
    pub position_error_cm_max: f64,
    pub server_cores: Option<f64>,
    pub server_rss_mb: Option<f64>,
    pub cores_by_service: Option<BTreeMap<&'static str, f64>>,
    pub rss_mb_by_service: Option<BTreeMap<&'static str, f64>>,
    pub saves: Option<Saves>,
    pub counts: BTreeMap<String, u64>,
    /// What the bots have timed, by name.
    pub timings_ms: BTreeMap<String, Spread>,
    pub refusals: BTreeMap<String, u64>,
    pub checks: Vec<Check>,
    pub timeline: Vec<Second>,
}

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: String,
    pub passed: bool,
    /// It depends on the machine, so it does not decide the exit status.
    pub speed: bool,
    pub detail: String,
}

impl Check {
    fn verdict(&self) -> &'static str {
        match (self.passed, self.speed) {
            (true, _) => "pass",
            (false, true) => "SLOW",
            (false, false) => "FAIL",
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.detail.is_empty() { "" } else { ": " };
        write!(f, "{}{colon}{}", self.name, self.detail)
    }
}

impl Report {
    pub(crate) fn new(scenario: &dyn Scenario, plan: &Plan, findings: Findings) -> Self {
        let Findings {
            started_unix_ms,
            window,
            completion,
            tallies,
            comparison,
            coverage,
            restarted,
            ticks,
            timeline,
            stats,
            totals,
            login_time,
        } = findings;
        let seconds = window.seconds().max(1) as f64;
        let merged = |samples: fn(&Tally) -> &Samples| {
            let mut all = Samples::default();
            tallies.iter().for_each(|tally| all.merge(samples(tally)));
            all.spread()
        };
        let (mut counts, mut refusals) = (BTreeMap::new(), BTreeMap::new());
        for tally in &tallies {
            tally
                .counts
                .iter()
                .for_each(|(name, count)| *counts.entry(name.clone()).or_default() += count);
            tally
                .refusals
                .iter()
                .for_each(|(name, count)| *refusals.entry(name.clone()).or_default() += count);
        }
        let mut timings = BTreeMap::<String, Samples>::new();
        for (name, samples) in tallies.iter().flat_map(|tally| &tally.timings) {
            timings.entry(name.clone()).or_default().merge(samples);
        }
        let bytes: Vec<u64> = tallies.iter().filter_map(|tally| tally.bytes).collect();
        let bursts: Vec<_> =
            tallies.iter().flat_map(|tally| tally.bursts.iter().copied()).collect();
        let lost: Vec<_> = tallies.iter().filter_map(|tally| tally.lost.as_ref()).collect();
        let (cores, rss_mb) = (
            stats.as_ref().and_then(ServerStats::cores),
            stats.as_ref().and_then(ServerStats::rss_mb),
        );
        let timeline =
            timeline.seconds(window.seconds() as usize, tallies.len(), bytes.len(), |second| {
                stats.as_ref().and_then(|stats| stats.second(second)).unwrap_or_default()
            });
        let bytes_per_client_second =
            bytes.iter().sum::<u64>() as f64 / bytes.len().max(1) as f64 / seconds;
        let visible_mean = comparison.visible as f64 / comparison.views.max(1) as f64;
        let bytes_per_client_tick = bytes_per_client_second * f64::from(plan.tick_ms) / 1000.0;
        let mut report = Self {
            scenario: scenario.name().to_owned(),
            started: show_time(started_unix_ms),
            command: String::new(),
            seconds: window.seconds(),
            players: tallies.iter().filter(|tally| tally.last_tick_us != 0).count(),
            disconnects: lost.len(),
            interruptions: tallies.iter().map(|tally| tally.interruptions).sum(),
            reconnections: tallies.iter().map(|tally| tally.reconnections).sum(),
            resyncs: tallies.iter().map(|tally| tally.resyncs).sum(),
            login_seconds: login_time.as_secs_f64(),
            ticks_per_second: tallies.iter().map(|tally| tally.ticks).min().unwrap_or(0) as f64
                / seconds,
            longest_gap_ms: tallies
                .iter()
                .map(|tally| {
                    tally.longest_gap.max(window.overlap(tally.last_tick_us, u64::MAX)).as_millis()
                })
                .max()
                .unwrap_or(0),
            tick_budget_ms: plan.tick_ms,
            tick_ms: ticks.spread(),
            update_age_ms: merged(|tally| &tally.update_ages),
            input_to_display_ms: merged(|tally| &tally.display_lags),
            bytes_in_all: tallies.iter().map(|tally| tally.bytes_in_all).sum(),
            bytes_per_client_second,
            bytes_per_entity_tick: bytes_per_client_tick / visible_mean.max(1.0),
            views_checked: comparison.views,
            visible_mean,
            ghosts: comparison.ghosts,
            missing: comparison.missing,
            position_error_cm_max: f64::from(comparison.max_error_metres) * 100.0,
            server_cores: cores.as_ref().map(|each| each.values().sum()),
            server_rss_mb: rss_mb.as_ref().map(|each| each.values().sum()),
            cores_by_service: cores,
            rss_mb_by_service: rss_mb,
            saves: stats.and_then(|stats| stats.saves(&bursts)),
            counts,
            timings_ms: timings
                .into_iter()
                .filter_map(|(name, samples)| Some((name, samples.spread()?)))
                .collect(),
            refusals,
            checks: Vec::new(),
            timeline,
        };
        report.add_outcome("the run came to its end", completion);
        if report.seconds == 0 {
            return report;
        }
        report.check(
            "no disconnects",
            lost.is_empty(),
            lost.first().map_or(String::new(), |error| format!("first: {error}")),
        );
        let failure = tallies.iter().find_map(|tally| tally.failure.clone());
        report.check("no bot saw anything wrong", failure.is_none(), failure.unwrap_or_default());
        report.check("no bot went without ticks", report.ticks_per_second > 0.0, "");
        if let Some(zones) = restarted {
            report.check("no zone restarted", zones.is_empty(), zones.join(", "));
        }
        let (is_covered, Ok(detail) | Err(detail)) = (coverage.is_ok(), coverage);
        report.check("replicas were compared with the truth", is_covered, detail);
        report.check_play(scenario, totals, comparison.tolerance_metres);
        report.check_speed(scenario, plan);
        report
    }

    /// Whether every correctness check passed.
    pub fn is_correct(&self) -> bool {
        self.checks.iter().all(|check| check.passed || check.speed)
    }

    /// The name and detail of the first correctness check that failed.
    pub fn first_failure(&self) -> Option<String> {
        let check = self.checks.iter().find(|check| !check.passed && !check.speed)?;
        Some(check.to_string())
    }

    /// Adds a correctness check, which an error fails.
    pub fn add_outcome(&mut self, name: &str, outcome: Result<(), impl fmt::Display>) {
        let cause = outcome.err().map(|error| error.to_string());
        self.check(name, cause.is_none(), cause.unwrap_or_default());
    }

    fn check_play(
        &mut self,
        scenario: &dyn Scenario,
        totals: Option<(Totals, Totals)>,
        tolerance_metres: f32,
    ) {
        self.check("no ghosts", self.ghosts == 0, "");
        self.check("nothing missing", self.missing == 0, "");
        let bound_cm =
            (100.0 * tolerance_metres).round().max(POSITION_MARGIN_CM) + POSITION_MARGIN_CM;
        self.check(
            &format!("positions within {bound_cm} cm"),
            self.position_error_cm_max <= bound_cm.into(),
            "",
        );
        for name in scenario.must_happen() {
            self.check(
                &format!("{name} happened"),
                self.counts.get(name).is_some_and(|count| *count > 0),
                "",
            );
        }
        match totals {
            Some((Ok(before), Ok(after))) if before == after => {
                self.check("totals unchanged", true, list(&after))
            }
            Some((Ok(before), Ok(after))) => self.check(
                "totals unchanged",
                false,
                format!("{} became {}", list(&before), list(&after)),
            ),
            Some((Err(fault), _) | (_, Err(fault))) => self.check("totals unchanged", false, fault),
            None => {}
        }
    }

    fn check_speed(&mut self, scenario: &dyn Scenario, plan: &Plan) {
        let (budget_ms, first_speed_check) = (f64::from(plan.tick_ms), self.checks.len());
        // Between zones there are no ticks to get.
        if scenario.zones().len() <= 1 {
            let due = (self.seconds * 1000 / u64::from(plan.tick_ms)) as f64;
            self.check(
                "every bot got every tick",
                (self.ticks_per_second * self.seconds as f64).round() >= due - 1.0,
                "",
            );
        }
        self.check(
            "tick p99 under a quarter of the budget",
            self.tick_ms.is_some_and(|tick| tick.p99 < budget_ms / 4.0),
            "",
        );
        self.check(
            "no tick over the budget",
            self.tick_ms.is_some_and(|tick| tick.max <= budget_ms),
            "",
        );
        self.checks[first_speed_check..].iter_mut().for_each(|check| check.speed = true);
    }

    fn check(&mut self, name: &str, passed: bool, detail: impl Into<String>) {
        self.checks.push(Check {
            name: name.to_owned(),
            passed,
            speed: false,
            detail: detail.into(),
        });
    }
}

fn list<K: fmt::Display, V: fmt::Display>(entries: impl IntoIterator<Item = (K, V)>) -> String {
    entries
        .into_iter()
        .map(|(name, value)| format!("{name} {value}"))
        .collect::<Vec<_>>()
        .join(", ")
}
