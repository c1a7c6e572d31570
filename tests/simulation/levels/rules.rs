//! What rules can ask of a level, and do in it.

use glam::{Vec3, vec3};
use throng::{Code, Motion, NewEntity};

use super::{InYard, block, yard};
use crate::stage::secs;

#[test]
fn rays_sight_and_the_ground_go_by_the_level_and_by_the_obstacles_that_are_on() {
    yard().rule(|zone| {
        let wall = zone.ray(vec3(0., 1., 8.), vec3(9., 1., 8.)).unwrap();
        assert!(
            wall.position.abs_diff_eq(vec3(5., 1., 8.), 1e-4) && (wall.distance - 5.0).abs() < 1e-4
        );
        assert_eq!((wall.normal, wall.obstacle), (-Vec3::X, None));
        assert_eq!(zone.ray(vec3(9., 1., 0.), Vec3::Y).unwrap().obstacle.as_deref(), Some("door"));

        let [west, east] =
            [0., 9.].map(|x| zone.spawn(NewEntity::creature(1, Vec3::X * x), ()).unwrap());
        assert!(!zone.has_line_of_sight(west, east));
        zone.set_obstacle("door", false).unwrap();
        assert!(zone.has_line_of_sight(west, east) && !zone.is_obstacle_on("door"));
        assert_eq!(zone.set_obstacle("dor", true).unwrap_err().code(), Code::NO_SUCH_OBSTACLE);

        let height = |x, y, z| {
            zone.ground_below(vec3(x, y, z)).map(|ground| (ground.y * 10.0).round() / 10.0)
        };
        assert_eq!(
            [height(0., 9., -15.), height(0., 1., -15.), height(0., -0.1, 0.)],
            [Some(2.4), Some(0.0), Some(0.0)]
        );
        assert_eq!(
            [height(-15., 0., 0.), height(99., 0., 0.), height(f32::NAN, 0., 0.)],
            [Some(-20.0), None, None]
        );
    });
}

#[test]
fn a_knock_back_ends_before_a_wall_and_on_the_real_ground() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    yard.start_at(ada, vec3(3., 0., 8.));
    let player = yard.entity(ada);
    let [thrown, fallen] = yard.rule(|zone| {
        let npcs =
            [3., -9.].map(|x| zone.spawn(NewEntity::creature(1, vec3(x, 0., 6.)), ()).unwrap());
        zone.knock_back(player, vec3(30., 6., 0.)).unwrap();
        zone.knock_back(npcs[0], vec3(30., 6., 0.)).unwrap();
        zone.knock_back(npcs[1], vec3(-4., 4., 0.)).unwrap();
        npcs
    });
    yard.run(secs(0.6));
    let landed = yard.place_of(ada);
    yard.steer(ada, Motion::at(landed.with_y(0.0), 0.0));
    yard.run(secs(3.0));
    assert_eq!(yard.refusals(ada), [""; 0]);
    assert!(yard.seen().iter().all(|at| at.x < 5.0));
    let [thrown, fallen] = yard.rule(|zone| [thrown, fallen].map(|npc| zone.motion(npc).unwrap()));
    assert!(
        thrown.is_still() && thrown.position.x < 5.0 && thrown.position.y.abs() < 0.01,
        "{thrown:?}"
    );
    assert!(fallen.is_still() && (fallen.position.y + 20.0).abs() < 0.01, "{fallen:?}");
}

#[test]
fn the_hook_sees_each_move_and_can_refuse_it() {
    let mut yard = yard();
    let ada = yard.join("Ada");
    yard.with_zone("yard", |game, _| game.fence_x = Some(2.0));
    yard.steer(ada, Motion::moving(Vec3::ZERO, Vec3::X * 3.0));
    yard.run(secs(2.0));
    assert_eq!(yard.refusals(ada), ["FENCED"]);
    assert!((1.0..=2.0).contains(&yard.place_of(ada).x));
}

#[test]
fn the_1025th_support_is_refused() {
    yard().rule(|zone| {
        let mut add = |name: &str| zone.set_support(name, Some(block([0.; 3], [1.; 3])));
        assert_eq!(add(&"x".repeat(129)).unwrap_err().code(), Code::OVER_LIMIT);
        (0..1024).for_each(|number| add(&number.to_string()).unwrap());
        assert_eq!(add("one more").unwrap_err().code(), Code::OVER_LIMIT);
        add("7").unwrap();
    });
}
