//! What replication costs in bytes. Unlike time, that is the same on every machine.

use throng_proto::{Format, Tolerance};
use throng_tests::workload::{Case, Measured, Replication, Workload};

fn measure(case: &Case) -> Measured {
    let mut measured = Measured::default();
    Replication::new(case).run(80, &mut measured);
    let checked = measured.comparison;
    assert!(
        checked.views > 0
            && checked.ghosts + checked.missing == 0
            && checked.max_error_metres <= case.tolerance.metres + 0.001,
        "{checked:?}"
    );
    measured
}

/// For each mover and tick: packed, and plain.
fn bytes(case: Case) -> (f64, f64) {
    let cost = |format| measure(&Case { format, ..case.clone() }).bytes_per_visible_mover();
    (cost(Format::PACKED), cost(Format::PLAIN))
}

#[test]
fn a_person_costs_at_most_1_byte_a_tick_and_1_3_on_hills_which_is_under_a_quarter_of_plain() {
    for (has_hills, most) in [(false, 1.0), (true, 1.3)] {
        let mut case = Workload::Human.of(1000);
        case.course.has_hills = has_hills;
        let (packed, plain) = bytes(case);
        assert!(packed <= most && 4.0 * packed < plain, "{packed} against {plain}");
    }
}

#[test]
fn a_wider_tolerance_costs_less() {
    let tolerance = Tolerance { metres: 0.25, degrees: 15.0 };
    let (packed, plain) = bytes(Case { tolerance, ..Workload::Human.of(1000) });
    assert!(packed <= 0.65 && plain <= 3.5, "{packed} and {plain}");
}

#[test]
fn a_runner_in_a_crowd_costs_at_most_1_2_bytes_a_tick_and_less_if_packed() {
    let (packed, plain) = bytes(Workload::Crowd.of(1000));
    assert!(packed < plain && plain <= 1.2, "{packed} against {plain}");
}

#[test]
fn a_city_costs_less_if_packed() {
    let (packed, plain) = bytes(Workload::City.of(500));
    assert!(packed < plain, "{packed} against {plain}");
}

#[test]
fn a_runner_who_circles_and_jumps_costs_at_most_8_bytes_a_tick_or_2_if_packed() {
    let (packed, plain) = bytes(Workload::Circle.of(1000));
    assert!(packed <= 2.0 && plain <= 8.0, "{packed} and {plain}");
}

#[test]
fn still_entities_cost_nothing() {
    assert_eq!(measure(&Workload::Still.of(1000)).bytes, measure(&Workload::Still.of(10)).bytes);
}
