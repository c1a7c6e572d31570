//! What the three profilers cost together. They are switched on and off in turns within one run.

use std::time::{Duration, Instant};

use throng::Game;
use throng_loadtest::engine::{self, Plan};
use throng_sample_game::SampleGame;
use throng_tests::{
    deployment::{Layout, plan},
    scenario,
};

use crate::{REAL, cpu::usage, median};

const PAIRS: u64 = 20;
const TURN: Duration = Duration::from_secs(2);

pub(crate) async fn run() {
    let (game, (begin, begun)) = (SampleGame::default(), tokio::sync::oneshot::channel());
    let deployment = Layout { world: game.world(), ..REAL }.deploy().await;
    let services = [&deployment.gateways[0], &deployment.zones[0], &deployment.writers[0]];
    let used = || services.iter().map(|service| usage(&service.child).0).sum::<Duration>();
    let switching = async {
        begun.await.expect("the bots get in");
        let mut cores = [Vec::new(), Vec::new()];
        // Off, on, on, off, and so on, so that a drift hits both alike.
        for side in [0, 1, 1, 0].into_iter().cycle().take(2 * PAIRS as usize) {
            for profiler in ["db", "net", "tick"] {
                deployment.gm(&format!("profile {profiler} {}", ["stop", "start"][side])).await;
            }
            let (start, before) = (Instant::now(), used());
            tokio::time::sleep(TURN).await;
            cores[side].push((used() - before).div_duration_f64(start.elapsed()));
        }
        cores
    };
    let (gate, plan) =
        (scenario("gate"), Plan { websocket: true, ..plan(500, 2 * PAIRS * TURN.as_secs() + 10) });
    let playing = engine::run(&*gate, &plan, deployment.target(), || _ = begin.send(()));
    let (report, cores) = tokio::join!(playing, switching);
    assert!(report.expect("it runs").is_correct());
    let means = cores.each_ref().map(|turns| turns.iter().sum::<f64>() / PAIRS as f64);
    for (name, [off, on]) in [("mean", means), ("median", cores.map(median))] {
        println!(
            "{name} of {PAIRS} turns each: {off:.3} cores off, {on:.3} on, {:+.1}%",
            100.0 * (on / off - 1.0)
        );
    }
}
