//! Baking, paths, honest play and the cost of the checks, on levels that are given by path.
//! A level is `FILE` or `FILE@SCALE`.

use std::time::{Duration, Instant};

use glam::{Vec3, vec3};
use throng::{EntityId, NewEntity};
use throng_nav::{Geometry, Import};

use crate::{
    course,
    honest_play::{self, Island, Playground},
    median, median_ms,
};

/// A ray at this height above a path stands for the walker's body.
const WAIST: Vec3 = vec3(0.0, 0.9, 0.0);

/// `hills` and `plain` are 2 by 2 km.
fn load(level: &str) -> Geometry {
    let ground = |height: f32| {
        let points =
            (0..=500).flat_map(|z| (0..=500).map(move |x| (4.0 * x as f32, 4.0 * z as f32)));
        let corners = (0..500).flat_map(|z| (0..500).map(move |x| z * 501 + x));
        Geometry::new(
            points.map(|(x, z)| vec3(x, height * (x / 45.0).sin() * (z / 35.0).cos(), z)).collect(),
            corners.map(|at| vec![at, at + 1, at + 502, at + 501]).collect(),
        )
    };
    let (path, scale) = level.split_once('@').unwrap_or((level, "1"));
    match path {
        "plain" => ground(0.0),
        "hills" => ground(10.0),
        _ => Geometry::import(
            path,
            Import { scale: scale.parse().expect("a scale"), ..Import::default() },
        )
        .unwrap_or_else(|error| panic!("{error}")),
    }
}

fn name(level: &str) -> &str {
    level.rsplit('/').next().unwrap_or(level)
}

/// With 1,000 paths on the largest island, and 1,000 on the one with the most polygons.
pub(crate) fn bake(levels: &[String]) {
    println!(
        "| Level | Triangles | Index and bake, s | Polygons | Islands | Paths found | Crossing a wall | Median search, µs | Peak memory so far, MB |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for level in levels {
        let (geometry, start) = (load(level), Instant::now());
        let playground = Playground::new(&geometry);
        let (seconds, peak_mb) = (start.elapsed().as_secs_f64(), peak_memory_mb());
        let (mut rng, mut times, mut found, mut crossing) =
            (fastrand::Rng::with_seed(1), Vec::new(), 0, 0);
        let largest = Island::of(&playground.mesh, playground.mesh.islands_by_area()[0].0);
        for island in [&largest, &playground.interior].repeat(1000) {
            let [from, to] = [(); 2].map(|()| island.random_point(&mut rng));
            let start = Instant::now();
            let Ok(path) = playground.mesh.path(from, to) else { continue };
            times.push(start.elapsed());
            found += 1;
            let mut legs = path.waypoints.windows(2);
            if let Some(leg) = legs.find(|leg| {
                !playground.collision.is_clear(leg[0].position + WAIST, leg[1].position + WAIST)
            }) {
                eprintln!("{} to {} is blocked", leg[0].position, leg[1].position);
                crossing += 1;
            }
        }
        println!(
            "| {} | {} | {seconds:.2} | {} | {} | {found} | {crossing} | {:.0} | {peak_mb} |",
            name(level),
            playground.collision.triangles().len(),
            playground.mesh.polygon_count(),
            playground.mesh.island_count(),
            1000.0 * median_ms(times),
        );
    }
}

fn peak_memory_mb() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").expect("this is Linux");
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).expect("it is listed");
    line.trim_end_matches("kB").trim().parse::<u64>().expect("a number") / 1024
}

/// An hour on each level: 24 players for 150 s.
pub(crate) fn honest(levels: &[String]) {
    let controls = course().controls;
    println!("| Level | Moves | Jumps | Run, km | Corrections |\n|---|--:|--:|--:|--:|");
    for level in levels {
        let seed = throng_tests::seeds(1).last().expect("there is one");
        let (outcome, _) =
            honest_play::play(&Playground::new(&load(level)), controls.steps(), 24, 151, seed);
        outcome.refusals.iter().take(20).for_each(|refusal| eprintln!("{refusal}"));
        println!(
            "| {} | {} | {} | {:.1} | {} |",
            name(level),
            outcome.moves,
            outcome.jumps,
            outcome.metres / 1000.0,
            outcome.refusals.len()
        );
    }
}

/// The same moves go to a zone that checks them and to one that does not, tick by tick in turn.
pub(crate) fn checks(level: &str) {
    const PLAYERS: usize = 1000;
    const WARM_UP_TICKS: usize = 40;
    let playground = Playground::new(&load(level));
    let (outcome, inputs) =
        honest_play::play(&playground, course().controls.steps(), PLAYERS, 14, 1);
    outcome.refusals.iter().take(20).for_each(|refusal| eprintln!("{refusal}"));
    let mut zones =
        ["off", "enforce"].map(|check| (playground.zone(check, PLAYERS), Vec::<Duration>::new()));
    for input in &inputs {
        for (zone, times) in &mut zones {
            let start = Instant::now();
            std::hint::black_box(honest_play::tick(zone, input));
            times.push(start.elapsed());
        }
    }
    let [off, on] = zones.map(|(_, times)| median_ms(times[WARM_UP_TICKS..].to_vec()));
    println!(
        "{PLAYERS} players, {} moves a tick, {} corrections: the median tick is {off:.2} ms without the checks, and {on:.2} ms with them",
        outcome.moves / inputs.len(),
        outcome.refusals.len(),
    );
    sight(&playground);
}

fn sight(playground: &Playground) {
    let mut rng = fastrand::Rng::with_seed(1);
    playground.zone("enforce", 0).with_zone(|_, zone| {
        let entities: Vec<EntityId> = (0..1000).map(|_| zone.spawn(NewEntity::creature(1, playground.interior.random_point(&mut rng)), ()).unwrap()).collect();
        let pairs = std::iter::repeat_with(|| [(); 2].map(|()| entities[rng.usize(..entities.len())]));
        let is_near = |[a, b]: &[EntityId; 2]| zone.position(*a).unwrap().distance(zone.position(*b).unwrap()) <= 50.0;
        let pairs: Vec<_> = pairs.filter(is_near).take(500_000).collect();
        let round = |_| {
            let start = Instant::now();
            let clear = pairs.iter().filter(|[a, b]| zone.has_line_of_sight(*a, *b)).count();
            (pairs.len() as f64 / start.elapsed().as_secs_f64(), clear)
        };
        let (rate, clear) = median((0..5).map(round).collect());
        println!("{:.2} million lines of sight a second, between entities up to 50 m apart; {}% are clear", rate / 1e6, 100 * clear / pairs.len());
    });
}
