//! The planner keeps to its budget, is fair, and answers each key once.

use std::sync::Arc;

use glam::{Vec3, vec3};
use throng_nav::limits::MAX_REQUESTS;
use throng_nav::{NavMesh, NoPath, Planner, QueueFull};

use crate::samples::{floor, lattice, mesh};

const START: Vec3 = vec3(0.5, 0., 0.5);
const NEAR: Vec3 = vec3(9.5, 0., 0.5);
/// Thousands of squares away along the winding corridor.
const FAR: Vec3 = vec3(0.5, 0., 78.5);
const ISLAND: Vec3 = vec3(-20., 0., 0.);

fn corridor() -> Arc<NavMesh> {
    let is_open = |x, z| z % 2 == 0 || x == if z % 4 == 1 { 79 } else { 0 };
    let mut faces = lattice(80, is_open, |_, _| 0.);
    faces.push(floor([-21., -19.], [-1., 1.], 0.));
    Arc::new(mesh(faces))
}

fn keys<T>(answers: Vec<(u64, T)>) -> Vec<u64> {
    answers.into_iter().map(|(key, _)| key).collect()
}

#[test]
fn a_search_gets_one_polygon_further_for_each_unit_of_budget() {
    let mut planner = Planner::new(corridor());
    planner.request(1, START, NEAR).unwrap();
    assert!(planner.run(9).is_empty() && planner.run(0).is_empty() && !planner.is_idle());
    assert_eq!(keys(planner.run(1)), [1]);
    assert!(planner.is_idle());
}

#[test]
fn any_mix_of_budgets_and_cancellations_gives_the_blocking_answers() {
    let (mesh, mut rng) = (corridor(), fastrand::Rng::with_seed(1));
    let mut planner = Planner::new(mesh.clone());
    let mut owed = std::collections::HashMap::new();
    for round in 0.. {
        if round < 300 {
            let (key, goal) = (rng.u64(..12), vec3(rng.f32(), 0., rng.f32().powi(2)) * 78.);
            planner.request(key, START, goal).unwrap();
            owed.insert(key, goal);
            let key = rng.u64(..60);
            planner.cancel(key);
            owed.remove(&key);
        } else if planner.is_idle() {
            break;
        }
        for (key, answer) in planner.run(rng.u32(..2_000)) {
            assert_eq!(answer, mesh.path(START, owed.remove(&key).unwrap()));
        }
    }
    assert!(owed.is_empty());
}

#[test]
fn a_short_search_overtakes_long_ones() {
    let mut planner = Planner::new(corridor());
    (0..10).for_each(|key| planner.request(key, START, FAR).unwrap());
    planner.request(99, START, NEAR).unwrap();
    assert_eq!(keys(planner.run(3_000)), [99]);
    assert_eq!(keys(planner.run(u32::MAX)), Vec::from_iter(0..10));
}

#[test]
fn a_long_search_finishes_among_endless_short_ones() {
    let mut planner = Planner::new(corridor());
    planner.request(0, START, FAR).unwrap();
    let finishes = |round: u64| {
        (1..=3).for_each(|i| planner.request(round * 3 + i, START, NEAR).unwrap());
        keys(planner.run(20)).contains(&0)
    };
    assert!((0..400).any(finishes));
}

#[test]
fn hopeless_requests_are_answered_without_budget() {
    let mut planner = Planner::new(corridor());
    planner.request(1, START, ISLAND).unwrap();
    planner.request(2, START, Vec3::NAN).unwrap();
    assert_eq!(planner.run(0), [(1, Err(NoPath::Unreachable)), (2, Err(NoPath::GoalOffMesh))]);
    assert!(planner.is_idle());
}

#[test]
fn a_full_queue_refuses_new_keys_but_takes_replacements() {
    let mut planner = Planner::new(corridor());
    (0..MAX_REQUESTS as u64).for_each(|key| planner.request(key, START, FAR).unwrap());
    assert_eq!(planner.request(u64::MAX, START, NEAR), Err(QueueFull));
    assert_eq!(planner.request(0, START, ISLAND), Ok(()));
    assert_eq!(keys(planner.run(0)), [0]);
    assert_eq!(planner.request(u64::MAX, START, NEAR), Ok(()));
}
