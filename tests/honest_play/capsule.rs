//! A player's body as an engine moves it: Rapier's character controller, which shares no code with the zone's checks.

use glam::{Vec3, vec3};
use rapier3d::{
    control::{CharacterAutostep, CharacterLength, KinematicCharacterController},
    prelude::{Capsule, ColliderBuilder, PhysicsWorld, Pose, Vector},
};
use throng::Motion;
use throng_nav::Collision;

const RADIUS: f32 = 0.3;
const HEIGHT: f32 = 1.8;
const JUMP_SPEED: f32 = 8.0;
const GRAVITY: f32 = 20.0;

pub(crate) fn physics_of(level: &Collision) -> PhysicsWorld {
    let vertices: Vec<Vector> =
        level.triangles().flatten().map(|corner| corner.to_array().into()).collect();
    let faces = (0..vertices.len() as u32 / 3)
        .map(|face| [0, 1, 2].map(|corner| 3 * face + corner))
        .collect();
    let mut world = PhysicsWorld::new();
    world.insert_collider(
        ColliderBuilder::trimesh(vertices, faces).expect("the level has faces"),
        None,
    );
    world.step();
    world
}

pub(crate) struct Body {
    pub feet: Vec3,
    pub is_grounded: bool,
    rising_speed: f32,
    /// Its guess at where it will land, which is mostly wrong.
    take_off_height: f32,
    /// It reports how it did move, as some engines do, and not how it meant to.
    reports_displacement: bool,
}

impl Body {
    pub(crate) fn at(feet: Vec3, reports_displacement: bool) -> Self {
        Self {
            feet,
            is_grounded: false,
            rising_speed: 0.0,
            take_off_height: feet.y,
            reports_displacement,
        }
    }

    pub(crate) fn step(
        &mut self,
        world: &PhysicsWorld,
        run: Vec3,
        heading: f32,
        jumps: bool,
        seconds: f32,
    ) -> Motion {
        let controller = KinematicCharacterController {
            offset: CharacterLength::Absolute(0.02),
            autostep: Some(CharacterAutostep {
                max_height: CharacterLength::Absolute(0.5),
                min_width: CharacterLength::Absolute(0.1),
                include_dynamic_bodies: false,
            }),
            snap_to_ground: Some(CharacterLength::Absolute(0.3)),
            ..KinematicCharacterController::default()
        };
        if self.is_grounded {
            self.rising_speed = if jumps { JUMP_SPEED } else { 0.0 };
            self.take_off_height = self.feet.y;
        }
        self.rising_speed -= GRAVITY * seconds;
        let wanted = run.with_y(self.rising_speed);
        let centre = Pose::from_translation((self.feet + Vec3::Y * HEIGHT / 2.0).to_array().into());
        let capsule = Capsule::new_y(HEIGHT / 2.0 - RADIUS, RADIUS);
        let mut stands = false;
        let moved = controller.move_shape(
            seconds,
            &world.query_pipeline(),
            &capsule,
            &centre,
            (wanted * seconds).to_array().into(),
            |touch| {
                stands |= touch.hit.normal1.y > 0.5;
            },
        );
        let step = Vec3::from(moved.translation.to_array());
        self.feet += step;
        // Rapier counts a touch of any wall that leans at all as ground.
        self.is_grounded = moved.grounded
            && self.rising_speed <= 0.0
            && (stands || step.y > wanted.y * seconds / 2.0 || self.is_grounded);
        if self.rising_speed > 0.0 && step.y < wanted.y * seconds / 2.0 {
            self.rising_speed = 0.0;
        }

        let mut motion = Motion::at(self.feet, heading);
        motion.velocity = match (self.reports_displacement, self.is_grounded) {
            (true, _) => step / seconds,
            (false, true) => vec3(run.x, 0.0, run.z),
            (false, false) => run.with_y(self.rising_speed),
        };
        motion.floor = (!self.is_grounded).then_some(self.take_off_height);
        motion
    }
}
