//! People's movement, replayed from their controls, and a scenario of it that fits any game.

use std::time::Duration;

use glam::{Quat, Vec3, Vec3Swizzles, vec3};
use throng_client::Motion;

use crate::{Area, Bot, Player, Scenario, Walk, controls::Controls};

const STEP_SECONDS: f32 = 1.0 / Controls::STEPS_PER_SECOND as f32;
/// A bot whose frame comes later than this does not catch up on the rest.
const MAX_FRAME_SECONDS: f32 = 1.0;

/// What the humans of a run play.
#[derive(Clone)]
pub struct Course {
    pub controls: Controls,
    pub has_hills: bool,
}

impl Default for Course {
    fn default() -> Self {
        Self { controls: Controls::generate(1), has_hills: false }
    }
}

impl Course {
    /// Above the disc's centre.
    pub fn ground(&self, from_centre: Vec3) -> f32 {
        let Vec3 { x, z, .. } = from_centre;
        if self.has_hills { 2.0 * (x / 9.0).sin() * (z / 7.0).cos() } else { 0.0 }
    }
}

/// One player's place in the controls.
pub struct Replay {
    step: usize,
    seconds_to_step: f32,
    /// Over the ground.
    velocity: Vec3,
}

impl Replay {
    /// `random` is from 0 up to 1.
    pub fn starting_at(random: f32, course: &Course) -> Self {
        let place = f64::from(random) * course.controls.steps().len() as f64;
        let seconds_to_step = place.fract() as f32 * STEP_SECONDS;
        Self { step: place as usize, seconds_to_step, velocity: Vec3::ZERO }
    }

    /// The motion `seconds` after `from`. Both are relative to the disc's centre.
    pub fn advance(&mut self, course: &Course, from: &Motion, mut seconds: f32) -> Motion {
        let (steps, mut position, mut heading) =
            (course.controls.steps(), from.position, from.heading);
        while seconds >= self.seconds_to_step {
            position += self.velocity * self.seconds_to_step;
            seconds -= std::mem::replace(&mut self.seconds_to_step, STEP_SECONDS);
            self.step = (self.step + 1) % steps.len();
            let control = steps[self.step];
            heading += control.turn_left * 360.0 / 256.0;
            let way =
                vec3((-control.right).into(), 0.0, control.forward.into()).normalize_or_zero();
            self.velocity = Quat::from_rotation_y(heading.to_radians()) * way * Walk::SPEED;
            if position.xz().length() > Human::RADIUS && position.dot(self.velocity) > 0.0 {
                (heading, self.velocity) = (heading + 180.0, -self.velocity);
            }
        }
        self.seconds_to_step -= seconds;
        position += self.velocity * seconds;
        position.y = course.ground(position);
        let rise = course.ground(position + self.velocity * STEP_SECONDS) - position.y;
        let mut motion = Motion::at(position, Motion::turn(0.0, heading));
        motion.velocity = self.velocity.with_y(rise / STEP_SECONDS);
        motion
    }
}

/// Moves as people do, at 5 m/s in a disc, by the controls and on the ground that `loadtest` was given.
pub struct Human {
    centre: Vec3,
    /// From its first frame on, with the time of its last.
    replay: Option<(Replay, Duration)>,
}

impl Human {
    pub const RADIUS: f32 = 40.0;

    pub fn around(centre: Vec3) -> Self {
        Self { centre, replay: None }
    }

    /// A place on the ground to begin at.
    pub fn random_place(&self, player: &mut Player) -> Vec3 {
        let disc = Area::Disc { centre: Vec3::ZERO, radius: Self::RADIUS };
        let place = disc.random_point(|| player.random());
        self.centre + place.with_y(player.course.ground(place))
    }

    /// Call it from [`Bot::frame`].
    pub fn steer(&mut self, player: &mut Player) {
        let (now, mut motion) = (player.now(), player.motion());
        let (replay, last_frame) = self.replay.get_or_insert_with(|| {
            motion.heading = 360.0 * player.random();
            (Replay::starting_at(player.random(), &player.course), now)
        });
        let seconds = (now - std::mem::replace(last_frame, now)).as_secs_f32();
        // The player has been carried on since the last frame, unless the server has placed it.
        motion.position -= motion.velocity * seconds + self.centre;
        let mut next = replay.advance(&player.course, &motion, seconds.min(MAX_FRAME_SECONDS));
        next.position += self.centre;
        player.set_motion(next);
    }
}

/// Humans around the place where they arrive. Each first runs to a random place in the disc.
pub struct Humans;

#[derive(Default)]
struct Newcomer {
    /// With the place that it is still bound for.
    human: Option<(Human, Option<Vec3>)>,
}

impl Scenario for Humans {
    fn name(&self) -> &str {
        "human"
    }

    fn about(&self) -> &str {
        "Everyone moves as people do, within 40 m of where they arrive. It needs nothing of the game"
    }

    fn bots(&self, players: usize) -> Vec<Box<dyn Bot>> {
        (0..players).map(|_| Box::new(Newcomer::default()) as Box<dyn Bot>).collect()
    }
}

impl Bot for Newcomer {
    fn frame(&mut self, player: &mut Player) {
        let mut position = player.motion().position;
        let (human, goal) = self.human.get_or_insert_with(|| {
            let human = Human::around(position);
            let goal = human.random_place(player);
            (human, Some(goal))
        });
        let reach = Walk::SPEED * player.frame_time().as_secs_f32();
        goal.take_if(|goal| (*goal - position).xz().length() <= reach);
        let Some(goal) = *goal else { return human.steer(player) };
        position.y = human.centre.y + player.course.ground(position - human.centre);
        player.set_motion(Motion::moving(
            position,
            (goal - position).with_y(0.0).normalize() * Walk::SPEED,
        ));
    }

    fn is_ready(&self) -> bool {
        matches!(self.human, Some((_, None)))
    }
}
