//! The random walk that Throng's figures are measured on, and a scenario of it that fits any game.

use std::f32::consts::TAU;

use glam::{Vec3, Vec3Swizzles};
use throng_client::Motion;

use crate::{Bot, Player, Scenario};

/// A level piece of ground.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Area {
    Disc { centre: Vec3, radius: f32 },
    Square { centre: Vec3, half_side: f32 },
}

impl Area {
    pub fn contains(&self, point: Vec3) -> bool {
        match *self {
            Self::Disc { centre, radius } => (point - centre).xz().length() <= radius,
            Self::Square { centre, half_side } => {
                (point - centre).xz().abs().max_element() < half_side
            }
        }
    }

    /// A point spread evenly over the area. `random` gives numbers from 0 up to 1.
    pub fn random_point(&self, mut random: impl FnMut() -> f32) -> Vec3 {
        let (centre, reach) = self.extent();
        let mut draw =
            || centre + Vec3::new(random() * 2.0 - 1.0, 0.0, random() * 2.0 - 1.0) * reach;
        (0..64).map(|_| draw()).find(|point| self.contains(*point)).unwrap_or(centre)
    }

    fn extent(&self) -> (Vec3, f32) {
        let (Self::Disc { centre, radius: reach } | Self::Square { centre, half_side: reach }) =
            *self;
        (centre, reach)
    }
}

/// Runs at 5 m/s. At each step it takes a new heading one time in twenty, and whenever the next
/// step would leave the area.
#[derive(Clone, Copy, Debug)]
pub struct Walk(Area);

impl Walk {
    pub const SPEED: f32 = 5.0;
    #[doc(hidden)]
    pub const TURN_CHANCE: f32 = 0.05;

    pub fn within(area: Area) -> Self {
        Self(area)
    }

    /// Call it from [`Bot::frame`].
    pub fn steer(&self, player: &mut Player) {
        let (motion, seconds) = (player.motion(), player.frame_time().as_secs_f32());
        let chance = Self::TURN_CHANCE * player.ticks_per_frame as f32;
        if let Some(turned) = self.turn_with(chance, &motion, seconds, || player.random()) {
            player.set_motion(turned);
        }
    }

    /// The motion for the next step of `seconds`, if it is a new one.
    pub fn turn(
        &self,
        motion: &Motion,
        seconds: f32,
        random: impl FnMut() -> f32,
    ) -> Option<Motion> {
        self.turn_with(Self::TURN_CHANCE, motion, seconds, random)
    }

    fn turn_with(
        &self,
        chance: f32,
        motion: &Motion,
        seconds: f32,
        mut random: impl FnMut() -> f32,
    ) -> Option<Motion> {
        let fits = |velocity: &Vec3| self.0.contains(motion.position + *velocity * seconds);
        if motion.floor.is_some()
            || (!motion.is_still() && random() >= chance && fits(&motion.velocity))
        {
            return None;
        }
        let headings = (0..16)
            .map(|_| (random() * TAU).sin_cos())
            .map(|(sin, cos)| Vec3::new(sin, 0.0, cos) * Self::SPEED);
        // A walker whose frame came late may be well outside.
        let inwards = || {
            (self.0.extent().0 - motion.position).with_y(0.0).normalize_or(Vec3::X) * Self::SPEED
        };
        Some(Motion::moving(motion.position, { headings }.find(fits).unwrap_or_else(inwards)))
    }
}

/// Bots that walk about near where they arrive.
pub struct Stroll;

struct Stroller(Option<Walk>);

impl Scenario for Stroll {
    fn name(&self) -> &str {
        "walk"
    }

    fn about(&self) -> &str {
        "Everyone walks within 20 m of where they arrive. It needs nothing of the game"
    }

    fn bots(&self, players: usize) -> Vec<Box<dyn Bot>> {
        (0..players).map(|_| Box::new(Stroller(None)) as Box<dyn Bot>).collect()
    }
}

impl Bot for Stroller {
    fn frame(&mut self, player: &mut Player) {
        self.0
            .get_or_insert(Walk::within(Area::Disc {
                centre: player.motion().position,
                radius: 20.0,
            }))
            .steer(player);
    }
}
