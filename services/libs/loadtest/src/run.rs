//! One load test from start to report: bring the bots in, measure, log them out, check the books.

use std::{
    collections::HashSet,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use throng_client::{Code, Lobby, Login};
use throng_platform::{process::unix_us, secret::Secret, tokens::Identity};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};

use crate::{
    Scenario,
    bots::Bots,
    checker::CHECK_EVERY_TICKS,
    cluster::Cluster,
    driver::{PATIENCE, Run, play},
    inspector::Inspector,
    plan::Plan,
    report::{Completion, Findings, Report, Totals},
    samples::Samples,
    server_stats::ServerStats,
};

/// Bots that keep a full replica, which is checked.
const SEEING_BOTS: usize = 20;
/// Before measuring, for the last arrivals' snapshots and first saves; after it, for ticks in flight.
const SETTLE: Duration = Duration::from_secs(2);
const FIRST_SAVES_WITHIN: Duration = Duration::from_secs(20);
const READ_STATS_EVERY: Duration = Duration::from_millis(250);
const INTERRUPTED: &str = "it was interrupted";

pub enum Target<'a> {
    Local(&'a Cluster),
    /// Without a secret, bots come as guests.
    Remote {
        url: String,
        token_secret: Option<Secret>,
    },
}

/// A run that could not start. One that breaks off later has a report, which says why.
#[derive(Debug, thiserror::Error)]
#[error("the gateway cannot be asked: {}", .0.message())]
pub struct LoadError(#[from] tonic::Status);

impl Target<'_> {
    fn token(&self, account: String) -> String {
        let identity = Identity { account, game_master: true };
        match self {
            Self::Local(Cluster { token_secret, .. })
            | Self::Remote { token_secret: Some(token_secret), .. } => {
                identity.sign(token_secret, Duration::from_secs(2 * 24 * 3600))
            }
            Self::Remote { token_secret: None, .. } => identity.guest_token(),
        }
    }

    fn login(&self, account: String, plan: &Plan) -> Login {
        let url = match self {
            Self::Local(cluster) => cluster.url(),
            Self::Remote { url, .. } => url.clone(),
        };
        let url = match url.strip_prefix("http") {
            Some(rest) if plan.websocket => format!("ws{rest}"),
            _ => url,
        };
        let mut login = Login::new(&url, &self.token(account)).build(&plan.build);
        if let Some(pem) = &plan.trusted {
            login = login.trust(pem.as_bytes());
        }
        if plan.plain_encoding { login.plain_encoding() } else { login }
    }
}

/// `measuring` is called when the measured time begins.
pub async fn run(
    scenario: &dyn Scenario,
    plan: &Plan,
    target: Target<'_>,
    measuring: impl FnOnce(),
) -> Result<Report, LoadError> {
    let zones =
        if scenario.zones().is_empty() { vec![plan.start_zone.as_str()] } else { scenario.zones() };
    let run = Arc::new(Run {
        course: plan.course.clone(),
        pace_ms: plan.pace_ms,
        ..Run::new(zones[0], plan.players, SEEING_BOTS, plan.logins_at_once)
    });
    let label: String = std::iter::repeat_with(fastrand::lowercase).take(6).collect();
    let login =
        |index: usize| target.login(format!("bot-{label}-{}", scenario.account(index)), plan);
    let inspector = Inspector::new(&login(0), &target.token(format!("bot-{label}")))?;

    let mut bots = Bots::default();
    for (index, bot) in scenario.bots(plan.players).into_iter().enumerate() {
        let playing = play(run.clone(), index, bot, login(index), format!("Bot {label} {index}"));
        bots.spawn(index, playing);
    }
    let mut completion = wait_until_ready(&run, plan, &mut bots).await;
    let login_time = run.started.elapsed();
    let characters: Vec<u64> = run.characters.lock().values().copied().collect();
    let (ticks, mut watchers) = (Arc::new(Mutex::new(Samples::default())), JoinSet::new());
    let mut stats =
        if let Target::Local(cluster) = &target { Some(ServerStats::new(cluster)) } else { None };
    let mut totals_before = None;
    if completion.is_ok() {
        for zone in &zones {
            watchers.spawn(watch_zone(
                inspector.clone(),
                zone.to_string(),
                run.clone(),
                ticks.clone(),
            ));
        }
        sleep(SETTLE).await;
        totals_before = first_totals(scenario, plan, &inspector, &characters).await;
        measuring();
        completion = measure(&run, plan, &mut bots, stats.as_mut()).await;
        sleep(SETTLE).await;
    }
    run.stop.cancel();
    let tallies = bots.finish().await;
    let totals = match totals_before {
        Some(before) => {
            totals(scenario, plan, &inspector, &characters).await.map(|after| (before, after))
        }
        None => None,
    };
    if plan.clean_up {
        let entered = run.characters.lock().clone();
        // A character that cannot be deleted is only litter, and no reason to lose the report.
        for (index, character) in entered {
            let deleted = async { Lobby::connect(login(index)).await?.delete(character).await };
            // With the cluster gone, each further try would take its whole deadline.
            if deleted.await.is_err_and(|error| {
                [Code::CONNECTION_LOST, Code::UNAVAILABLE].contains(&error.code)
            }) {
                break;
            }
        }
    }
    let (checker, ticks) = (std::mem::take(&mut *run.checker.lock()), ticks.lock().clone());
    let (comparison, coverage) = (checker.result, checker.coverage(&zones));
    // A cluster that is not the test's own may move its zones as it likes.
    let restarted = stats.is_some().then(|| checker.restarted());
    let timeline = std::mem::take(&mut *run.timeline.lock());
    Ok(Report::new(
        scenario,
        plan,
        Findings {
            started_unix_ms: run.started_us / 1000,
            window: &run.window,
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
        },
    ))
}

/// A new character's first save may take a while, and totals without it would seem to grow.
async fn first_totals(
    scenario: &dyn Scenario,
    plan: &Plan,
    inspector: &Inspector,
    characters: &[u64],
) -> Option<Totals> {
    let deadline = Instant::now() + FIRST_SAVES_WITHIN;
    loop {
        match totals(scenario, plan, inspector, characters).await {
            Some(Err(_)) if Instant::now() < deadline && !plan.interrupt.is_cancelled() => {
                sleep(SETTLE).await
            }
            totals => return totals,
        }
    }
}

/// `None` if the scenario keeps no totals. Each of `characters` must be among the records.
async fn totals(
    scenario: &dyn Scenario,
    plan: &Plan,
    inspector: &Inspector,
    characters: &[u64],
) -> Option<Totals> {
    if !plan.check_totals || scenario.totals(&[]) == Ok(None) {
        return None;
    }
    let saved = match inspector.saved().await {
        Ok(saved) => saved,
        Err(status) => {
            return Some(Err(format!("the records could not be read: {}", cause_of(&status))));
        }
    };
    let records: HashSet<u64> = saved.iter().map(|saved| saved.record).collect();
    Some(match characters.iter().find(|id| !records.contains(id)) {
        Some(missing) => Err(format!("character {missing} was never saved")),
        None => scenario.totals(&saved).map(Option::unwrap_or_default),
    })
}

/// A status that the gateway did not send has only the transport's words.
fn cause_of(status: &tonic::Status) -> &str {
    if std::error::Error::source(status).is_some() {
        "the gateway does not answer"
    } else {
        status.message()
    }
}

async fn wait_until_ready(run: &Run, plan: &Plan, bots: &mut Bots) -> Completion {
    let bar = progress_bar("logging in", plan.players as u64);
    let mut progress = (0, Instant::now());
    while progress.0 < plan.players {
        sleep(Duration::from_millis(50)).await;
        if plan.interrupt.is_cancelled() {
            return Err(INTERRUPTED.to_owned());
        }
        if let Some((_, tally)) = bots.ended().first() {
            let cause = tally.lost.as_ref().map(ToString::to_string).or(tally.failure.clone());
            return Err(format!("a bot could not get in: {}", cause.unwrap_or_default()));
        }
        let ready = run.ready.load(Relaxed);
        if ready > progress.0 {
            progress = (ready, Instant::now());
            bar.set_position(ready as u64);
        } else if progress.1.elapsed() > PATIENCE {
            return Err(format!(
                "only {ready} of the bots became ready, and then none for {PATIENCE:?}"
            ));
        }
    }
    Ok(())
}

async fn measure(
    run: &Run,
    plan: &Plan,
    bots: &mut Bots,
    mut stats: Option<&mut ServerStats>,
) -> Completion {
    let (bar, start) = (progress_bar("measuring", plan.seconds), Instant::now());
    run.window.open(unix_us(), plan.seconds);
    let mut timer = tokio::time::interval(READ_STATS_EVERY);
    let mut completion = Ok(());
    while start.elapsed().as_secs() < run.window.seconds() {
        timer.tick().await;
        bar.set_position(start.elapsed().as_secs());
        if let Some(stats) = &mut stats {
            stats.read(start.into_std()).await;
        }
        if plan.interrupt.is_cancelled() {
            completion = Err(INTERRUPTED.to_owned());
        } else if bots.have_all_ended() {
            completion = Err("every bot was lost".to_owned());
        }
        if completion.is_err() {
            run.window.cut_short(unix_us());
        }
    }
    completion
}

/// Follows a zone through moves and restarts, until it is dropped.
async fn watch_zone(inspector: Inspector, zone: String, run: Arc<Run>, ticks: Arc<Mutex<Samples>>) {
    loop {
        if let Ok(mut truths) = inspector.watch(&zone, CHECK_EVERY_TICKS).await {
            while let Ok(Ok(Some(truth))) =
                tokio::time::timeout(Duration::from_secs(3), truths.message()).await
            {
                if let Some(second) = run.window.second(unix_us()) {
                    let took = Duration::from_micros(truth.tick_us.into());
                    ticks.lock().add(took);
                    run.timeline.lock().add_zone_tick(second, took);
                }
                if let Some(census) = truth.census {
                    run.checker
                        .lock()
                        .add_census((zone.clone(), truth.epoch, truth.number), census);
                }
            }
        }
        sleep(Duration::from_millis(250)).await;
    }
}

/// On standard error, and only if that is a terminal. It clears itself when dropped.
fn progress_bar(stage: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:>10} {bar:40} {pos}/{len}")
        .expect("the template is valid");
    ProgressBar::new(length).with_style(style).with_message(stage)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_run_fails_90_s_after_the_last_bot_that_became_ready() {
        let (run, start, mut bots) = (Run::new("", 2, 0, 1), Instant::now(), Bots::default());
        let first = async {
            sleep(Duration::from_secs(89)).await;
            run.ready.store(1, Relaxed);
        };
        let plan = Plan { players: 2, ..Plan::default() };
        let (outcome, ()) = tokio::join!(wait_until_ready(&run, &plan, &mut bots), first);
        assert!(outcome.unwrap_err().starts_with("only 1 of the bots"));
        assert_eq!(start.elapsed().as_secs(), 89 + 90);
    }
}
