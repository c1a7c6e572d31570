//! Replication alone, packed and plain, beside the all-pairs baseline.

use prost::Message;
use serde_json::json;
use throng_loadtest::engine::Course;
use throng_proto::{
    Format, Tolerance,
    v1::{Frame, item::Kind},
};
use throng_tests::workload::{Case, Measured, Replication, Workload};

use crate::{all_pairs::AllPairs, course, median_ms};

/// The sides take turns, so that a noisy moment hits all.
const ROUNDS: usize = 10;
const TICKS_PER_ROUND: usize = 40;
const BASELINE_UP_TO: usize = 2000;

fn cases() -> Vec<(&'static str, Case)> {
    let human = |players| Case { course: course(), ..Workload::Human.of(players) };
    let hills = Course { has_hills: true, ..course() };
    let wide = Tolerance { metres: 0.25, degrees: 15.0 };
    let mut cases = Vec::from([80, 1000, 10_000].map(|players| ("human", human(players))));
    cases.extend([
        ("human-hills", Case { course: hills, ..human(1000) }),
        ("human-25cm", Case { tolerance: wide, ..human(1000) }),
        ("human-generated", Workload::Human.of(1000)),
    ]);
    for (name, workload) in [("crowd", Workload::Crowd), ("city", Workload::City)] {
        cases.extend([80, 1000, 10_000].map(|players| (name, workload.of(players))));
    }
    let others =
        [("circle", Workload::Circle), ("zigzag", Workload::Zigzag), ("still", Workload::Still)];
    cases.extend(others.map(|(name, workload)| (name, workload.of(1000))));
    cases
}

/// `only` is a workload and a number of players, or empty for all.
pub(crate) fn run(only: &[String]) {
    println!(
        "| Workload | Players | Packed, ms a tick | Plain | All-pairs | Bytes a frame | Bytes for each mover | Plain | New trajectories for each mover | Plain | Error, cm |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (name, case) in cases() {
        if only.is_empty() || only == [name.to_owned(), case.players.to_string()] {
            println!("| {name} | {} | {} |", case.players, measure(&case).join(" | "));
        }
    }
}

fn measure(case: &Case) -> [String; 9] {
    let mut sides = [Format::PACKED, Format::PLAIN]
        .map(|format| (Replication::new(&Case { format, ..case.clone() }), Measured::default()));
    let mut baseline = (case.players <= BASELINE_UP_TO).then(|| AllPairs::new(case));
    let mut baseline_times = Vec::new();
    for _ in 0..ROUNDS {
        sides.iter_mut().for_each(|(side, measured)| side.run(TICKS_PER_ROUND, measured));
        if let Some(baseline) = &mut baseline {
            baseline_times.extend([(); 3].map(|()| baseline.tick()));
        }
    }
    let [packed, plain] = sides.map(|(_, measured)| measured);
    for checked in [packed.comparison, plain.comparison] {
        assert!(checked.views > 0 && (checked.ghosts, checked.missing) == (0, 0), "{checked:?}");
    }
    let per_mover = |count: usize, side: &Measured| match side.visible_movers {
        0 => String::new(),
        movers => format!("{:.3}", count as f64 / movers as f64),
    };
    [
        format!("{:.3}", median_ms(packed.tick_times.clone())),
        format!("{:.3}", median_ms(plain.tick_times.clone())),
        baseline.map_or(String::new(), |_| format!("{:.2}", median_ms(baseline_times))),
        (packed.bytes / packed.frames).to_string(),
        per_mover(packed.bytes, &packed),
        per_mover(plain.bytes, &plain),
        per_mover(packed.new_trajectories, &packed),
        per_mover(plain.new_trajectories, &plain),
        format!("{:.1}", 100.0 * packed.comparison.max_error_metres),
    ]
}

/// As a table that `loadtest --controls` and the Colyseus peer read.
pub(crate) fn print_controls() {
    println!("steps\tforward\tright\tturn_left");
    for held in course().controls.steps().chunk_by(|a, b| a == b) {
        println!("{}\t{}\t{}\t{}", held.len(), held[0].forward, held[0].right, held[0].turn_left);
    }
}

/// What one viewer among 1,000 people is sent in 20 s, in the golden format, for the clients' benchmarks.
pub(crate) fn print_frames() {
    let mut measured = Measured::default();
    Replication::joining(&Case { course: course(), ..Workload::Human.of(1000) })
        .run(400, &mut measured);
    println!("{}", json!({ "start": "1,000 people", "tick_ms": 50, "gravity": 20 }));
    let mut at_ms = 0;
    for frame in measured.first_viewers_frames {
        let items = Frame::decode(frame.clone()).expect("it was just encoded").items;
        at_ms += 50 * items.iter().filter(|item| matches!(item.kind, Some(Kind::Tick(_)))).count();
        let hex: String = frame.iter().map(|byte| format!("{byte:02x}")).collect();
        println!("{}", json!({ "at": at_ms, "frame": hex }));
    }
}
