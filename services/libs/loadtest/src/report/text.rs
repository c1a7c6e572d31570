//! A report in words, as the terminal shows it.

use std::fmt;

use super::{Report, list};
use crate::samples::Spread;

impl Report {
    pub(super) fn title(&self) -> String {
        format!("{}: {} players for {} s", self.scenario, self.players, self.seconds)
    }

    pub(super) fn logins(&self) -> String {
        let outcome = if self.seconds == 0 { "not all in" } else { "all in" };
        format!("{outcome} after {:.1} s", self.login_seconds)
    }

    /// Each known figure, by name.
    pub(super) fn rows(&self) -> Vec<(&'static str, String)> {
        let spread = |spread: Option<Spread>| {
            spread.map_or("no samples".to_owned(), |spread| spread.to_string())
        };
        let connections = format!(
            "{} broke, {} resumed, {} lost; {} resyncs",
            self.interruptions, self.reconnections, self.disconnects, self.resyncs
        );
        let ticks = format!(
            "{:.2} a second at the worst-served bot; longest gap {} ms",
            self.ticks_per_second, self.longest_gap_ms
        );
        let mut rows = vec![
            ("started", self.started.clone()),
            ("command", self.command.clone()),
            ("connections", connections),
        ];
        if self.seconds == 0 {
            return rows;
        }
        let traffic = format!(
            "{:.0} bytes a second to each client, or {:.2} for each entity in view and tick",
            self.bytes_per_client_second, self.bytes_per_entity_tick
        );
        let views = format!(
            "{:.1} entities on average; {} ghosts, {} missing, position error up to {:.1} cm",
            self.visible_mean, self.ghosts, self.missing, self.position_error_cm_max
        );
        rows.extend([
            ("ticks", ticks),
            ("zone tick", spread(self.tick_ms)),
            ("update age", spread(self.update_age_ms)),
            ("input to display", spread(self.input_to_display_ms)),
            ("traffic", traffic),
            ("views", views),
        ]);
        for (name, unit, digits, each) in [
            ("server CPU", "cores", 3, &self.cores_by_service),
            ("server memory", "MB", 0, &self.rss_mb_by_service),
        ] {
            if let Some(each) = each {
                let parts = list(
                    each.iter().map(|(service, value)| (service, format!("{value:.digits$}"))),
                );
                let sum = each.values().sum::<f64>();
                rows.push((name, format!("{sum:.digits$} {unit} ({parts})")));
            }
        }
        if let Some(saves) = &self.saves {
            let (records, causes) = (saves.records, list(&saves.sql_transactions));
            let all = saves.sql_transactions.values().sum::<u64>();
            rows.push(("saves", format!("{records} records in {all} SQL transactions ({causes})")));
            if let Some((mean, p99)) = saves.save_lag_ms_mean.zip(saves.save_lag_ms_p99_under) {
                rows.push(("save lag", format!("mean {mean:.0} ms, p99 under {p99:.0} ms")));
            }
            if let Some((own, all)) =
                saves.burst_transactions_max.zip(saves.burst_transactions_with_background_max)
            {
                rows.push((
                    "worst burst",
                    format!("{own} SQL transactions ({all} with the periodic saves of that time)"),
                ));
            }
        }
        rows.extend(
            self.timings_ms.iter().map(|(name, spread)| ("timed", format!("{name}: {spread}"))),
        );
        rows.extend([("play", list(&self.counts)), ("refusals", list(&self.refusals))]);
        rows.retain(|(_, value)| !value.is_empty());
        rows
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}, {}\n", self.title(), self.logins())?;
        for (name, value) in self.rows() {
            writeln!(f, "  {name:<18}{value}")?;
        }
        writeln!(f)?;
        for check in &self.checks {
            writeln!(f, "  {}  {check}", check.verdict())?;
        }
        Ok(())
    }
}
