//! What replication costs in bytes. Unlike time, that is the same on every machine.

use throng_tests::workload::{Measured, Replication, Workload};

fn measure(workload: Workload, players: usize) -> Measured {
    let mut measured = Measured::default();
    Replication::new(workload, players).run(80, &mut measured);
    let checked = measured.comparison;
    assert!(
        checked.views > 0
            && checked.ghosts + checked.missing == 0
            && checked.max_error_metres <= 0.10,
        "{checked:?}"
    );
    measured
}

#[test]
fn a_runner_in_a_crowd_costs_at_most_1_2_bytes_a_tick() {
    let bytes = measure(Workload::Crowd, 1000).bytes_per_visible_mover();
    assert!(bytes <= 1.2, "{bytes}");
}

#[test]
fn a_runner_who_circles_and_jumps_costs_at_most_8_bytes_a_tick() {
    let bytes = measure(Workload::Circle, 1000).bytes_per_visible_mover();
    assert!(bytes <= 8.0, "{bytes}");
}

#[test]
fn still_entities_cost_nothing() {
    assert_eq!(measure(Workload::Still, 1000).bytes, measure(Workload::Still, 10).bytes);
}
