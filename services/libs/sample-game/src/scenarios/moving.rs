//! Parts that only move.

use glam::{Vec3, Vec3Swizzles};
use throng_client::Motion;
use throng_loadtest::{Area, Human, Player, Walk};

use super::actor::{Own, Part};

pub(super) struct Walker(pub Area);

impl Part for Walker {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        self.0.random_point(|| player.random())
    }

    fn frame(&mut self, player: &mut Player, _: &Own) {
        Walk::within(self.0).steer(player);
    }
}

impl Part for Human {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        self.random_place(player)
    }

    fn frame(&mut self, player: &mut Player, _: &Own) {
        self.steer(player);
    }
}

/// Runs at 5 m/s, turning at 90 degrees a second, and jumps every 2 s.
#[derive(Default)]
pub struct Circling {
    /// `None` until the first step, which picks a heading and a moment to jump.
    seconds_to_jump: Option<f32>,
}

impl Circling {
    /// Circles that start in here stay within the crowd's disc.
    pub const AREA: Area = Area::Disc { centre: Vec3::ZERO, radius: 33.0 };

    /// The motion for the next step of `seconds`.
    pub fn step(
        &mut self,
        mut motion: Motion,
        seconds: f32,
        mut random: impl FnMut() -> f32,
    ) -> Motion {
        let seconds_to_jump = self.seconds_to_jump.get_or_insert_with(|| {
            motion.heading = 360.0 * random();
            2.0 * random()
        });
        motion.heading = Motion::turn(0.0, motion.heading + 90.0 * seconds);
        let (sin, cos) = motion.heading.to_radians().sin_cos();
        motion.velocity = Vec3::new(sin * Walk::SPEED, motion.velocity.y, cos * Walk::SPEED);
        *seconds_to_jump -= seconds;
        if *seconds_to_jump <= 0.0 && motion.floor.is_none() {
            *seconds_to_jump += 2.0;
            return motion.jumping(8.0);
        }
        motion
    }
}

impl Part for Circling {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        Self::AREA.random_point(|| player.random())
    }

    fn frame(&mut self, player: &mut Player, _: &Own) {
        let motion =
            self.step(player.motion(), player.frame_time().as_secs_f32(), || player.random());
        player.set_motion(motion);
    }
}

/// Runs to and fro along an axis, between a place that sees a good part of the crowd and one that
/// sees none of it.
#[derive(Default)]
pub(super) struct Passerby {
    outwards: Vec3,
}

impl Passerby {
    const NEAR_METRES: f32 = 120.0;
    const FAR_METRES: f32 = 165.0;
}

impl Part for Passerby {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        self.outwards =
            [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z][(player.random() * 4.0) as usize];
        self.outwards
            * (Self::NEAR_METRES + (Self::FAR_METRES - Self::NEAR_METRES) * player.random())
    }

    fn frame(&mut self, player: &mut Player, _: &Own) {
        let motion = player.motion();
        let (distance, leaving) =
            (motion.position.xz().length(), motion.velocity.dot(self.outwards) > 0.0);
        if motion.is_still()
            || (leaving && distance > Self::FAR_METRES)
            || (!leaving && distance < Self::NEAR_METRES)
        {
            player.set_motion(Motion::moving(
                motion.position,
                self.outwards * if leaving { -Walk::SPEED } else { Walk::SPEED },
            ));
            player.count("crossings");
        }
    }

    fn is_typical(&self) -> bool {
        false
    }
}
