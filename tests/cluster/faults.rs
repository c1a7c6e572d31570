//! A short run of the fault test. `tests/run bench faults` is the long one.

use throng_tests::faults::{self, Fault};

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_duplicated_or_lost_through_one_fault_of_every_kind() {
    let findings = faults::run(crate::support::PROGRAM, "economy", 7, 40, Fault::ALL.len()).await;
    assert!(findings.faults.into_keys().eq(Fault::ALL));
    assert!(findings.audits > 0);
}
