//! A thousand new players log in at the same instant, into a zone where others are playing.

use throng_loadtest::engine::{self, Plan};
use throng_tests::{deployment::plan, scenario};

use crate::REAL;

const SECONDS: u64 = 20;

pub(crate) async fn run() {
    throng_platform::process::make_room_for(1100).expect("there is room");
    for websocket in [false, true] {
        let (deployment, crowd) = (REAL.deploy().await, scenario("crowd"));
        let (begin, begun) = tokio::sync::oneshot::channel();
        // Each run's totals would count the other's characters.
        let plan = |players, seconds| Plan {
            websocket,
            logins_at_once: players,
            check_totals: false,
            ..plan(players, seconds)
        };
        let (staying, arriving) = (plan(50, SECONDS), plan(1000, 2));
        let (residents, newcomers) = tokio::join!(
            engine::run(&*crowd, &staying, deployment.target(), || _ = begin.send(())),
            async {
                begun.await.expect("the residents get in");
                engine::run(&*crowd, &arriving, deployment.target(), || {}).await
            }
        );
        let (residents, newcomers) =
            (residents.expect("they play"), newcomers.expect("they get in"));
        assert!(residents.is_correct() && newcomers.is_correct(), "{residents}\n{newcomers}");
        println!(
            "{}: all 1,000 playing after {:.1} s. The worst-served resident got {:.0} of {} ticks, with {} resyncs and a longest gap of {} ms; zone tick {}",
            if websocket { "WebSocket" } else { "gRPC" },
            newcomers.login_seconds,
            residents.ticks_per_second * SECONDS as f64,
            20 * SECONDS,
            residents.resyncs,
            residents.longest_gap_ms,
            residents.tick_ms.expect("the zone ticks"),
        );
    }
}
