//! Moves that a level must not refuse.

use glam::{Vec3, vec3};
use throng::{Geometry, Mobility, Motion};
use throng_loadtest::engine::Control;

use super::{InYard, block, in_air, standing, yard};
use crate::{
    honest_play::{Playground, play},
    stage::secs,
};

/// Stairs, ramps of every steepness, crates, thin fences, a low roof and a valley, within walls.
fn obstacle_course(rng: &mut fastrand::Rng) -> Geometry {
    let walls = (0..4)
        .map(|side| block([-16., 0., -0.1], [16., 12., 0.1]).turned(90.0 * side as f32))
        .zip([(0., -15.), (15., 0.), (0., 15.), (-15., 0.)]);
    let mut blocks: Vec<_> = walls
        .map(|(wall, (x, z))| {
            let half = wall.size() / 2.0;
            throng::Cuboid::new(vec3(x, 6., z) - half, vec3(x, 6., z) + half).turned(wall.heading())
        })
        .collect();
    blocks.extend([
        block([-15., -1., -15.], [15., 0., 15.]),
        block([-4., 3.8, 8.], [15., 4., 15.]),
        block([-15., 2., -15.], [-8., 2.1, -8.]),
    ]);
    blocks.extend((0..16).map(|step| {
        block([-12. + step as f32 * 0.5, 0., 10.], [-4., 0.25 * (step + 1) as f32, 14.])
    }));
    for _ in 0..30 {
        let (corner, size) = (
            vec3(rng.f32(), 0., rng.f32()) * 26.0 - vec3(13., 0., 13.),
            vec3(rng.f32(), rng.f32(), rng.f32().powi(3)) * 2.5 + 0.02,
        );
        blocks.push(throng::Cuboid::new(corner, corner + size).turned(rng.f32() * 180.0));
    }
    let mut course = Geometry::of_cuboids(blocks);
    for (index, degrees) in [20.0_f32, 40.0, 55.0, 70.0, 85.0].into_iter().enumerate() {
        let (z, run, first) = (
            -14.0 + 4.0 * index as f32,
            4.0 / degrees.to_radians().tan(),
            course.vertices.len() as u32,
        );
        course.vertices.extend([
            vec3(14. - run, 0., z),
            vec3(14. - run, 0., z + 4.),
            vec3(14., 4., z + 4.),
            vec3(14., 4., z),
        ]);
        course.polygons.push((first..first + 4).collect());
    }
    course
}

#[test]
fn capsules_that_run_and_jump_through_an_obstacle_course_on_a_bad_line_are_never_corrected() {
    for seed in crate::seeds(1) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let playground = Playground::new(&obstacle_course(&mut rng));
        let hold = |_| {
            vec![
                Control {
                    forward: rng.i8(-1..5).signum(),
                    right: rng.i8(-1..=1),
                    turn_left: rng.i8(-3..=3).into()
                };
                rng.usize(3..40)
            ]
        };
        let controls: Vec<Control> = (0..500).flat_map(hold).collect();
        let (outcome, _) = play(&playground, &controls, 8, 40, seed);
        assert!(
            outcome.refusals.is_empty() && outcome.jumps > 50 && outcome.metres > 700.0,
            "seed {seed}: {outcome:?}"
        );
    }
}

#[test]
fn moves_that_come_together_or_far_apart_or_cut_a_corner_are_honest() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    let jump = Motion::moving(vec3(-8., 0., 0.), Vec3::Z * 5.0).jumping(8.0);
    let mut forger = yard.start_at(ada, jump.position);
    for step in 0..=20 {
        forger.time_ms = 50 * step;
        forger.send(&mut yard, jump.after(step as f32 * 0.05, 20.0));
    }
    assert_eq!(yard.refusals(ada), [""; 0], "a whole jump at once");

    let mut forger = yard.start_at(ada, jump.position);
    forger.follow(&mut yard, [jump, jump.after(0.3, 20.0)]);
    yard.run(secs(5.0));
    forger.time_ms += 5000;
    forger.follow(&mut yard, (7..20).map(|step| jump.after(step as f32 * 0.05, 20.0)));
    assert_eq!(yard.refusals(ada), [""; 0], "a game that stood still in mid-air");

    yard.rule(|zone| zone.set_obstacle("door", false).unwrap());
    yard.start_at(ada, vec3(4.6, 0., 1.6)).follow(&mut yard, [standing(5.6, 0., 0.6)]);
    assert_eq!(yard.refusals(ada), [""; 0], "round the door's post");

    yard.start_at(ada, vec3(-9., 0., 0.))
        .follow(&mut yard, [in_air(vec3(-10.4, -4., 0.), Vec3::Y * -12.0, -20.)]);
    assert_eq!(yard.refusals(ada), [""; 0], "over the edge of the pit");
}

#[test]
fn a_fall_is_honest_wherever_the_client_thinks_that_it_will_end() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    for guess in [0.0, -7.0, -20.0, -25.0, -1000.0, 50.0] {
        let fall = in_air(vec3(-9.9, 0., 0.), Vec3::X * -3.0, -20.);
        let steps = (0..29).map(|step| fall.after(step as f32 * 0.05, 20.0));
        let mut forger = yard.start_at(ada, fall.position);
        forger.follow(&mut yard, steps.map(|step| in_air(step.position, step.velocity, guess)));
        forger.follow(&mut yard, [standing(-14.2, -20., 0.)]);
        assert_eq!(yard.refusals(ada), [""; 0], "{guess}");
        assert!(yard.seen().iter().all(|at| at.y >= -20.01), "{guess}");
    }
}

#[test]
fn a_ladder_and_flight_let_a_player_rise_but_not_through_a_ceiling() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    let climb = |z| {
        (1..=60)
            .map(move |step| Motion::moving(vec3(4.5, 0.1 * step as f32, z), Vec3::Y * 2.0))
            .chain([standing(4.5, 6., z)])
    };
    yard.rule(|zone| {
        zone.set_support("ladder", Some(block([4.8, 0., 7.5], [5., 8., 8.5]))).unwrap()
    });
    yard.start_at(ada, vec3(4.5, 0., 8.)).follow(&mut yard, climb(8.0));
    yard.run(secs(3.0));
    assert_eq!((yard.refusals(ada), yard.place_of(ada).y), (vec![], 6.0));

    yard.rule(|zone| zone.set_support("ladder", None).unwrap());
    yard.start_at(ada, vec3(4.5, 0., 8.)).follow(&mut yard, climb(8.0));
    assert_eq!(yard.refusals(ada), ["MOVE_UNSUPPORTED"]);

    let entity = yard.entity(ada);
    yard.rule(|zone| zone.set_mobility(entity, Mobility::flying(5.0)).unwrap());
    yard.start_at(ada, vec3(4.5, 0., 8.)).follow(&mut yard, climb(8.0));
    yard.run(secs(3.0));
    assert_eq!((yard.refusals(ada), yard.place_of(ada).y), (vec![], 6.0));
    yard.start_at(ada, vec3(4.5, 0., -15.)).follow(&mut yard, climb(-15.0));
    assert_eq!(yard.refusals(ada), ["MOVE_BLOCKED"]);
}

#[test]
fn a_slow_slide_down_a_wall_is_allowed_only_if_the_wall_leans() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    for (wall, lean, refusals) in
        [(vec3(15., 0., -15.), 0.1, vec![]), (vec3(5., 0., 8.), 0.0, vec!["MOVE_UNSUPPORTED"])]
    {
        let against = |y: f32| wall + vec3(lean * (y + 0.9) - 0.32, y, 0.);
        let slide = (1..=100).map(|step| Motion::at(against(5.0 - 0.05 * step as f32), 0.0));
        yard.start_at(ada, against(5.0)).follow(&mut yard, slide);
        assert_eq!(yard.refusals(ada), refusals);
    }
}
