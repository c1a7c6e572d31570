//! Zones with a level: what they let players do, what rules can ask of them, their doors and their carriers.

mod carriers;
mod cheats;
mod doors;
mod honest;
mod rules;
mod sample;

use std::sync::Arc;

use glam::{Vec3, vec3};
use prost::Message;
use throng::{
    Cuboid, Geometry, Motion, Zone,
    client::Event,
    testing::{Harness, PlayerId},
};
use throng_proto::v1::{self, ClientMessage, item};
use throng_tests::arena::Arena;

use crate::stage::secs;

type Yard = Harness<Arena>;

fn block(min: [f32; 3], max: [f32; 3]) -> Cuboid {
    Cuboid::new(min.into(), max.into())
}

/// A wall at x = 5 has a door at z = 0 and another at z = 15. A cellar lies under the floor, and a roof over
/// z < -10. West of x = -10 is a pit, 20 m deep and 9 m wide. The wall is built of many blocks.
/// Another, at x = 15 and z < -12, leans east by 6 degrees.
fn level() -> Geometry {
    let courses = (0..16).flat_map(|course| {
        let (low, high) = (course as f32 / 2.0, (course + 1) as f32 / 2.0);
        let spans =
            if low < 3.0 { vec![(-20., -1.), (1., 14.), (16., 20.)] } else { vec![(-20., 20.)] };
        spans.into_iter().map(move |(north, south)| block([5., low, north], [5.2, high, south]))
    });
    let rest = [
        block([-10., -0.2, -20.], [20., 0., 20.]),
        block([-25., -0.2, -20.], [-19., 0., 20.]),
        block([-25., -21., -20.], [20., -20., 20.]),
        block([-10., 2.2, -20.], [5., 2.4, -10.]),
    ];
    let mut level = Geometry::of_cuboids(courses.chain(rest));
    let first = level.vertices.len() as u32;
    level.vertices.extend(
        [(15., 0., -19.), (15., 0., -12.), (15.6, 6., -12.), (15.6, 6., -19.)].map(Vec3::from),
    );
    level.polygons.push((first..first + 4).collect());
    level
}

fn yard_with(keys: &str) -> Yard {
    let world = format!(
        "[[zone]]
        name = 'yard'
        min = [-500, -30, -500]
        max = [500, 100, 500]
        entrance = [0, 0, 0]
        collision = 'level'
        {keys}
        [[zone.obstacle]]
        name = 'door'
        min = [5, 0, -1]
        max = [5.2, 3, 1]
        [[zone.obstacle]]
        name = 'side door'
        min = [5, 0, 14]
        max = [5.2, 3, 16]
        [[zone]]
        name = 'elsewhere'
        min = [-9, -9, -9]
        max = [9, 9, 9]
        entrance = [1, 2, 3]"
    );
    Harness::with_world(
        Arena { level: Arc::new(level()), seen: Some(Vec::new()), fence_x: None },
        &world,
    )
}

fn yard() -> Yard {
    yard_with("")
}

trait InYard {
    fn rule<T>(&mut self, rule: impl FnOnce(&mut Zone<Arena>) -> T) -> T;
    fn place_of(&mut self, player: PlayerId) -> Vec3;
    /// Teleports the player, waits until its allowance is full, and forgets all that has happened.
    fn start_at(&mut self, player: PlayerId, place: Vec3) -> Forger;
    /// Every place that a rule has seen a player in since this was last asked.
    fn seen(&mut self) -> Vec<Vec3>;
    fn refusals(&mut self, player: PlayerId) -> Vec<String>;
}

impl InYard for Yard {
    fn rule<T>(&mut self, rule: impl FnOnce(&mut Zone<Arena>) -> T) -> T {
        self.with_zone("yard", |_, zone| rule(zone))
    }

    fn place_of(&mut self, player: PlayerId) -> Vec3 {
        let entity = self.entity(player);
        self.rule(|zone| zone.position(entity).unwrap())
    }

    fn start_at(&mut self, player: PlayerId, place: Vec3) -> Forger {
        let entity = self.entity(player);
        self.line(player).tap = Some(Vec::new());
        self.rule(|zone| zone.teleport(entity, place).unwrap());
        self.run(secs(2.0));
        let frame =
            v1::Frame::decode(self.line(player).tap.take().unwrap().concat().as_slice()).unwrap();
        let counter = |item: v1::Item| match item.kind {
            Some(item::Kind::Placement(placement)) => Some(placement.counter),
            _ => None,
        };
        self.seen();
        self.events(player);
        Forger {
            player,
            placement: frame.items.into_iter().filter_map(counter).next_back().unwrap(),
            time_ms: 0,
            carrier: 0,
        }
    }

    fn seen(&mut self) -> Vec<Vec3> {
        self.with_zone("yard", |game, _| game.seen.replace(Vec::new()).unwrap())
    }

    fn refusals(&mut self, player: PlayerId) -> Vec<String> {
        self.run(secs(0.5));
        let name = |event| if let Event::Refused(error) = event { Some(error.name) } else { None };
        self.events(player).into_iter().filter_map(name).collect()
    }
}

/// Sends moves as no client library would.
struct Forger {
    player: PlayerId,
    placement: u32,
    time_ms: u32,
    carrier: u32,
}

impl Forger {
    fn send(&self, yard: &mut Yard, motion: Motion) {
        let input = v1::Move {
            time_ms: self.time_ms,
            placement: self.placement,
            position: Some(motion.position.into()),
            velocity: Some(motion.velocity.into()),
            floor: motion.floor,
            carrier: self.carrier,
            ..Default::default()
        };
        yard.line(self.player)
            .forged
            .push(ClientMessage { r#move: Some(input), ..Default::default() });
    }

    /// One move in each tick.
    fn follow(&mut self, yard: &mut Yard, motions: impl IntoIterator<Item = Motion>) {
        for motion in motions {
            self.time_ms += 50;
            self.send(yard, motion);
            yard.tick();
        }
    }
}

fn standing(x: f32, y: f32, z: f32) -> Motion {
    Motion::at(vec3(x, y, z), 0.0)
}

fn in_air(position: Vec3, velocity: Vec3, floor: f32) -> Motion {
    let mut motion = Motion::moving(position, velocity);
    motion.floor = Some(floor);
    motion
}
