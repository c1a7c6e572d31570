//! A report as one HTML page that needs no script and no other file.

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::{
    Report,
    plot::{Line, Merge, Plot, number, seconds_per_point},
};
use crate::{samples::Spread, server_stats::SERVICES, timeline::Second};

const STYLE: &str = include_str!("page.css");

impl Report {
    pub fn html(&self) -> String {
        let title = self.title();
        let (verdict, summary) = self.outcome();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (title) " · Throng load test" }
                    style { (PreEscaped(STYLE)) }
                }
                body {
                    header {
                        div { p { "Throng load test" } h1 { (title) } small { (self.started) " · " code { (self.command) } } }
                        strong class=(verdict.to_lowercase()) { (summary) }
                    }
                    @if let Some(failure) = self.first_failure() { p.fail.cause { "Failed: " (failure) } }
                    @if self.seconds > 0 { (self.measurements()) }
                    h2 { "Checks" }
                    table {
                        @for check in &self.checks {
                            tr {
                                td.verdict { b class=(check.verdict().to_lowercase()) { (check.verdict()) } }
                                th { (check.name) }
                                td { (check.detail) }
                            }
                        }
                    }
                    p.note { "SLOW depends on the machine, and does not affect the exit status." }
                    h2 { "Figures" }
                    table {
                        @for (name, value) in self.rows() { tr { th { (name) } td { (value) } } }
                    }
                    footer { "Throng " (env!("CARGO_PKG_VERSION")) }
                }
            }
        };
        page.into_string()
    }

    fn measurements(&self) -> Markup {
        let thinning = seconds_per_point(self.timeline.len());
        html! {
            section.tiles { (self.tiles()) }
            h2 { "Over time" }
            @if thinning > 1 {
                p.note {
                    "Each point covers " (thinning) " s. It is the worst second for max, "
                    "p99, ticks received, memory and save lag, and the mean for the rest."
                }
            }
            section.plots {
                @for figure in self.plots().iter().filter_map(Plot::figure) { (figure) }
            }
            @if self.server_cores.is_none() {
                p.note { "CPU, memory and saves are known only for a cluster that the test starts." }
            }
        }
    }

    /// The worst verdict, and a summary.
    fn outcome(&self) -> (&'static str, String) {
        let count = |verdict: &str| self.checks.iter().filter(|it| it.verdict() == verdict).count();
        let all = self.checks.len();
        match (count("FAIL"), count("SLOW")) {
            (0, 0) => ("pass", format!("All {all} checks passed")),
            (0, slow) => ("SLOW", format!("Correct, but slow in {slow} of {all} checks")),
            (failed, _) => ("FAIL", format!("{failed} of {all} checks failed")),
        }
    }

    fn tiles(&self) -> Markup {
        let tile = |name: &str, value: f64, unit: &str, note: String| {
            html! { div { span { (name) } b { (number(value)) " " small { (unit) } } span { (note) } } }
        };
        let spread = |name: &str, spread: Spread| {
            let note = format!("p50 {}, max {}", number(spread.p50), number(spread.max));
            tile(name, spread.p99, "ms", note)
        };
        let logins = format!("{}, {} lost", self.logins(), self.disconnects);
        let in_view = format!("{:.0} entities in view", self.visible_mean);
        html! {
            (tile("Players", self.players as f64, "", logins))
            (tile("Ticks at the worst bot", self.ticks_per_second, "/s", format!("longest gap {} ms", self.longest_gap_ms)))
            @if let Some(tick) = self.tick_ms { (spread("Zone tick p99", tick)) }
            @if let Some(age) = self.update_age_ms { (spread("Update age p99", age)) }
            (tile("Traffic to each client", self.bytes_per_client_second / 1000.0, "kB/s", in_view))
            @if let Some((cores, memory)) = self.server_cores.zip(self.server_rss_mb) {
                (tile("Server CPU", cores, "cores", format!("{memory:.0} MB of memory")))
            }
        }
    }

    fn plots(&self) -> [Plot; 8] {
        use Merge::{Highest, Lowest, Mean};
        type ByService = fn(&Second) -> Option<&BTreeMap<&'static str, f64>>;
        let line = |name: &'static str, merge: Merge, read: &dyn Fn(&Second) -> Option<f64>| Line {
            name,
            merge,
            values: self.timeline.iter().map(read).collect(),
        };
        let services = |merge: Merge, read: ByService| -> Vec<Line> {
            SERVICES.map(|name| line(name, merge, &|it| read(it)?.get(name).copied())).into()
        };
        let plot = |title, unit, lines| Plot { title, unit, lines, level: None };
        let budget_ms = f64::from(self.tick_budget_ms);
        let ticks = vec![
            line("p50", Mean, &|it| Some(it.tick_ms?.p50)),
            line("max", Highest, &|it| Some(it.tick_ms?.max)),
        ];
        let ages = vec![
            line("p50", Mean, &|it| Some(it.update_age_ms?.p50)),
            line("p99", Highest, &|it| Some(it.update_age_ms?.p99)),
        ];
        let received = line("mean of bots", Lowest, &|it| Some(it.ticks_per_client));
        let traffic = line("mean of bots", Mean, &|it| Some(it.bytes_per_client / 1000.0));
        let transactions = line("saving", Mean, &|it| Some(it.server.sql_transactions? as f64));
        let lag = line("mean", Highest, &|it| it.server.save_lag_ms_mean);
        [
            Plot { level: Some(("budget", budget_ms)), ..plot("Zone tick", "ms", ticks) },
            plot("Update age", "ms", ages),
            Plot {
                level: Some(("due", 1000.0 / budget_ms)),
                ..plot("Ticks to each client", "a second", vec![received])
            },
            plot("Traffic to each client", "kB/s", vec![traffic]),
            plot("Server CPU", "cores", services(Mean, |it| it.server.cores_by_service.as_ref())),
            plot(
                "Server memory",
                "MB",
                services(Highest, |it| it.server.rss_mb_by_service.as_ref()),
            ),
            plot("SQL transactions", "a second", vec![transactions]),
            plot("Save lag", "ms", vec![lag]),
        ]
    }
}
