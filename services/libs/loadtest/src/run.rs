//! One load test from start to report: bring the bots in, measure, log them out, check the books.

use std::{
    collections::HashSet,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use throng_client::{Lobby, Login};
use throng_platform::{process::unix_us, secret::Secret, tokens::Identity};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};

use crate::{
    Scenario,
    checker::CHECK_EVERY_TICKS,
    cluster::Cluster,
    driver::{PATIENCE, Run, Tally, play},
    inspector::Inspector,
    plan::Plan,
    report::{Findings, Report, Totals},
    samples::Samples,
    server_stats::ServerStats,
};

/// Bots that keep a full replica, which is checked.
const SEEING_BOTS: usize = 20;
/// Before measuring, for the last arrivals' snapshots and first saves; after it, for ticks in flight.
const SETTLE: Duration = Duration::from_secs(2);
const FIRST_SAVES_WITHIN: Duration = Duration::from_secs(20);
const READ_STATS_EVERY: Duration = Duration::from_millis(250);

pub enum Target<'a> {
    Local(&'a Cluster),
    /// Without a secret, bots come as guests.
    Remote {
        url: String,
        token_secret: Option<Secret>,
    },
}

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("a bot could not get in")]
    Login(#[from] throng_client::Error),
    #[error("only {0} of the bots became ready, and then none for {PATIENCE:?}")]
    NotReady(usize),
    #[error("the gateway's Inspect service: {}", .0.message())]
    Inspect(#[from] tonic::Status),
}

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

    let mut bots = JoinSet::new();
    for (index, bot) in scenario.bots(plan.players).into_iter().enumerate() {
        let playing = play(run.clone(), index, bot, login(index), format!("Bot {label} {index}"));
        bots.spawn(async move { (index, playing.await) });
    }
    wait_until_ready(&run, plan.players, &mut bots).await?;
    let login_time = run.started.elapsed();
    let (ticks, mut watchers) = (Arc::new(Mutex::new(Samples::default())), JoinSet::new());
    for zone in &zones {
        watchers.spawn(watch_zone(inspector.clone(), zone.to_string(), run.clone(), ticks.clone()));
    }
    sleep(SETTLE).await;
    let characters = run.characters.lock().clone();
    let totals_before = first_totals(scenario, plan, &inspector, &characters).await?;

    let mut stats =
        if let Target::Local(cluster) = &target { Some(ServerStats::new(cluster)) } else { None };
    measuring();
    measure(&run, plan.seconds, stats.as_mut()).await;
    sleep(SETTLE).await;
    run.stop.cancel();
    let tallies = bots.join_all().await;
    let totals = totals_before.zip(totals(scenario, plan, &inspector, &characters).await?);
    if plan.clean_up {
        for (index, tally) in &tallies {
            // A character that cannot be deleted is only litter, and no reason to lose the report.
            async { Lobby::connect(login(*index)).await?.delete(tally.character).await }.await.ok();
        }
    }
    let (checker, ticks) = (std::mem::take(&mut *run.checker.lock()), ticks.lock().clone());
    let (comparison, coverage) = (checker.result, checker.coverage(&zones));
    // A cluster that is not the test's own may move its zones as it likes.
    let restarted = stats.is_some().then(|| checker.restarted());
    let timeline = std::mem::take(&mut *run.timeline.lock());
    let tallies = tallies.into_iter().map(|(_, tally)| tally).collect();
    Ok(Report::new(
        scenario,
        plan,
        Findings {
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
) -> Result<Option<Totals>, LoadError> {
    let deadline = Instant::now() + FIRST_SAVES_WITHIN;
    loop {
        match totals(scenario, plan, inspector, characters).await? {
            Some(Err(_)) if Instant::now() < deadline => sleep(SETTLE).await,
            totals => return Ok(totals),
        }
    }
}

/// `None` if the scenario keeps no totals. Each of `characters` must be among the records.
async fn totals(
    scenario: &dyn Scenario,
    plan: &Plan,
    inspector: &Inspector,
    characters: &[u64],
) -> Result<Option<Totals>, LoadError> {
    if !plan.check_totals || scenario.totals(&[]) == Ok(None) {
        return Ok(None);
    }
    let saved = inspector.saved().await?;
    let records: HashSet<u64> = saved.iter().map(|saved| saved.record).collect();
    Ok(Some(match characters.iter().find(|id| !records.contains(id)) {
        Some(missing) => Err(format!("character {missing} was never saved")),
        None => scenario.totals(&saved).map(Option::unwrap_or_default),
    }))
}

async fn wait_until_ready(
    run: &Run,
    players: usize,
    bots: &mut JoinSet<(usize, Tally)>,
) -> Result<(), LoadError> {
    let bar = progress_bar("logging in", players as u64);
    let mut progress = (0, Instant::now());
    while progress.0 < players {
        sleep(Duration::from_millis(50)).await;
        match bots.try_join_next() {
            Some(Err(failed)) => std::panic::resume_unwind(failed.into_panic()),
            Some(Ok((_, Tally { lost: Some(error), .. }))) => return Err(error.into()),
            _ => {}
        }
        let ready = run.ready.load(Relaxed);
        if ready > progress.0 {
            progress = (ready, Instant::now());
            bar.set_position(ready as u64);
        } else if progress.1.elapsed() > PATIENCE {
            return Err(LoadError::NotReady(ready));
        }
    }
    Ok(())
}

async fn measure(run: &Run, seconds: u64, mut stats: Option<&mut ServerStats>) {
    let (bar, start, start_us) = (progress_bar("measuring", seconds), Instant::now(), unix_us());
    run.window.get_or_init(|| start_us..start_us + seconds * 1_000_000);
    let mut timer = tokio::time::interval(READ_STATS_EVERY);
    while start.elapsed().as_secs() < seconds {
        timer.tick().await;
        bar.set_position(start.elapsed().as_secs());
        if let Some(stats) = &mut stats {
            stats.read(start.into_std()).await;
        }
    }
}

/// Follows a zone through moves and restarts, until it is dropped.
async fn watch_zone(inspector: Inspector, zone: String, run: Arc<Run>, ticks: Arc<Mutex<Samples>>) {
    loop {
        if let Ok(mut truths) = inspector.watch(&zone, CHECK_EVERY_TICKS).await {
            while let Ok(Ok(Some(truth))) =
                tokio::time::timeout(Duration::from_secs(3), truths.message()).await
            {
                if let Some(second) = run.second(unix_us()) {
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
        let (run, start, mut bots) = (Run::new("", 2, 0, 1), Instant::now(), JoinSet::new());
        let first = async {
            sleep(Duration::from_secs(89)).await;
            run.ready.store(1, Relaxed);
        };
        let (outcome, ()) = tokio::join!(wait_until_ready(&run, 2, &mut bots), first);
        assert!(matches!(outcome, Err(LoadError::NotReady(1))));
        assert_eq!(start.elapsed().as_secs(), 89 + 90);
    }
}
