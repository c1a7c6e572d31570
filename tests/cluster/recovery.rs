//! Play goes on, on the same connections. `tests/run bench recovery` gives the times.

use throng_tests::{
    deployment::Layout,
    recovery::{Server, Upheaval, freeze, outage, upheaval},
    servers::{eventually, signal},
};

use crate::support::{EMBEDDED, PROGRAM, give, join};

#[tokio::test]
async fn a_killed_zone_is_played_again_with_its_confirmed_trades() {
    upheaval(PROGRAM, Upheaval::Kill).await;
}

#[tokio::test]
async fn a_terminated_replica_hands_its_zone_over_and_loses_nothing() {
    upheaval(PROGRAM, Upheaval::Terminate).await;
}

#[tokio::test]
async fn a_game_master_moves_a_zone_and_nothing_is_lost() {
    upheaval(PROGRAM, Upheaval::Move).await;
}

#[tokio::test]
async fn a_zone_frozen_past_its_lease_writes_nothing_that_counts() {
    freeze(PROGRAM).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn half_a_minute_without_postgres_or_redis_stops_nobody_and_moves_no_lease() {
    tokio::join!(outage(PROGRAM, Server::Postgres), outage(PROGRAM, Server::Redis));
}

#[tokio::test]
async fn a_draining_gateway_fails_readiness_and_still_serves() {
    let deployment = Layout { settings: &[("DRAIN_MS", "600000")], ..EMBEDDED }.deploy().await;
    let (mut ada, mut bob) = (join(&deployment, "Ada").await, join(&deployment, "Bob").await);
    assert_eq!(deployment.admin("", "/readyz", None).await.0, 200);
    signal(deployment.gateways[0].child.id().unwrap(), nix::sys::signal::Signal::SIGTERM);
    eventually("unreadiness", async || {
        (deployment.admin("", "/readyz", None).await.0 == 503).then_some(())
    })
    .await;
    give(&mut ada, &mut bob, 1).await;
    assert_eq!(ada.reconnections, 0);
}
