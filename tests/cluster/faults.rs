//! A short run of the fault test. `tests/run bench faults` is the long one.

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_duplicated_or_lost_while_zones_writers_redis_and_postgres_are_killed() {
    let findings = throng_tests::faults::run(crate::support::PROGRAM, 7, 40, 8).await;
    assert_eq!(findings.faults.into_values().collect::<Vec<_>>(), [2; 4]);
    assert!(findings.audits > 0);
}
