//! Replication alone, beside the all-pairs baseline.

use throng_tests::workload::{Measured, Replication, Workload};

use crate::{all_pairs::AllPairs, median_ms};

/// The two sides take turns, so that a noisy moment hits both.
const ROUNDS: usize = 10;
const TICKS_PER_ROUND: usize = 40;
const BASELINE_UP_TO: usize = 2000;

/// `only` is a workload and a number of players, or empty for all.
pub(crate) fn run(only: &[String]) {
    println!(
        "| Workload | Players | Throng, ms a tick | Of which the link | All-pairs, ms | Ratio | Bytes per visible mover | Bytes a frame | Error, cm |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    let sizes = [80, 500, 1000, 2000, 10_000];
    let cases = [
        (Workload::Crowd, &sizes[..]),
        (Workload::City, &sizes),
        (Workload::Circle, &[1000]),
        (Workload::Zigzag, &[1000]),
        (Workload::Still, &[1000]),
    ];
    for (workload, players) in cases
        .into_iter()
        .flat_map(|(workload, sizes)| sizes.iter().map(move |players| (workload, *players)))
    {
        let name = format!("{workload:?}").to_lowercase();
        if !only.is_empty() && only != [name.clone(), players.to_string()] {
            continue;
        }
        let (mut throng, mut measured) = (Replication::new(workload, players), Measured::default());
        let (mut baseline, mut baseline_times) =
            ((players <= BASELINE_UP_TO).then(|| AllPairs::new(workload, players)), Vec::new());
        for _ in 0..ROUNDS {
            throng.run(TICKS_PER_ROUND, &mut measured);
            baseline_times.extend(
                baseline
                    .iter_mut()
                    .flat_map(|baseline| [baseline.tick(), baseline.tick(), baseline.tick()]),
            );
        }
        let checked = measured.comparison;
        assert!(checked.views > 0 && (checked.ghosts, checked.missing) == (0, 0), "{checked:?}");
        let ms = median_ms(measured.tick_times.clone());
        let against = match baseline.map(|_| median_ms(baseline_times)) {
            Some(baseline_ms) => format!("{baseline_ms:.2} | {:.0}", baseline_ms / ms),
            None => "| ".to_owned(),
        };
        let per_mover = if measured.visible_movers == 0 {
            String::new()
        } else {
            format!("{:.2}", measured.bytes_per_visible_mover())
        };
        println!(
            "| {name} | {players} | {ms:.3} | {:.3} | {against} | {per_mover} | {} | {:.1} |",
            median_ms(measured.link_times.clone()),
            measured.bytes / measured.frames,
            100.0 * checked.max_error_metres,
        );
    }
}
