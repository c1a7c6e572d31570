//! What things that do nothing cost a crowd's whole tick: sleeping NPCs, and corpses in plain view.
//! The worlds take turns tick by tick in one process, so noise hits them all alike.

use std::time::Duration;

use throng_tests::workload::Workload;

use crate::whole_tick::Crowd;

const PLAYERS: usize = 500;
const TICKS: usize = 6000;
const SLEEPERS: &str =
    "[[zone.spawn]]\nkind = 'townsfolk'\nat = [600, 0, 0]\ncount = 5000\nradius = 400\n";

pub(crate) fn run() {
    let mut crowds = [
        Crowd::new(&Workload::Crowd.of(PLAYERS), "", 0),
        Crowd::new(&Workload::Crowd.of(PLAYERS), SLEEPERS, 0),
        Crowd::new(&Workload::Crowd.of(PLAYERS), "", 2000),
    ];
    assert_eq!(
        crowds.each_ref().map(|crowd| crowd.world.space().entity_count() - PLAYERS),
        [0, 5000, 2000]
    );
    for _ in 0..TICKS {
        crowds.iter_mut().for_each(Crowd::tick);
    }
    assert_eq!(crowds[1].world.awake_npc_count(), 0);
    let figures = crowds.map(|mut crowd| {
        crowd.times.sort_unstable();
        [
            crowd.times[TICKS / 2],
            crowd.times.iter().sum::<Duration>() / TICKS as u32,
            crowd.times[TICKS * 99 / 100],
        ]
        .map(|time| time.as_secs_f64() * 1e6)
    });
    println!("| {PLAYERS} players and | Median tick, µs | Mean | p99 |\n|---|--:|--:|--:|");
    for (name, row) in
        ["nothing else", "5,000 sleeping NPCs", "2,000 corpses"].into_iter().zip(figures)
    {
        let cell = |column: usize| {
            format!(
                "{:.0} ({:+.1}%)",
                row[column],
                100.0 * (row[column] / figures[0][column] - 1.0)
            )
        };
        println!("| {name} | {} | {} | {} |", cell(0), cell(1), cell(2));
    }
}
