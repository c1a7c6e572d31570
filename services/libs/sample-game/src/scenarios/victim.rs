//! The part of walking about, being killed, getting up again and taking back one's gear.

use std::time::Duration;

use glam::Vec3;
use throng_loadtest::{Area, Player, Walk};

use super::actor::{Own, Part, act};
use crate::messages::{Loot, Revive, action, notice, settled};

/// Long enough for the saves that a death causes to be told apart from those of the revival.
const LIE_FOR: Duration = Duration::from_secs(3);

/// What any bot does about dying.
#[derive(Default)]
pub(super) struct Mortality {
    corpse: Option<u32>,
    revive_at: Option<Duration>,
}

impl Mortality {
    /// Returns whether the bot is alive.
    pub(super) fn frame(&mut self, player: &mut Player, own: &Own) -> bool {
        if !own.dead {
            self.revive_at = None;
        } else if *self
            .revive_at
            .get_or_insert_with(|| player.now() + LIE_FOR.mul_f32(1.0 + player.random() / 3.0))
            <= player.now()
        {
            self.revive_at = None;
            act(player, action::Kind::Revive(Revive::default()));
            self.corpse
                .take()
                .into_iter()
                .for_each(|corpse| act(player, action::Kind::Loot(Loot { corpse, item: 0 })));
        }
        !own.dead
    }

    pub(super) fn notice(&mut self, player: &mut Player, notice: &notice::Kind) {
        match notice {
            notice::Kind::Died(died) => {
                self.corpse = Some(died.corpse);
                player.count("deaths");
            }
            notice::Kind::Settled(settled)
                if settled.durable && settled.kind() == settled::Kind::Loot =>
            {
                player.count("loots")
            }
            _ => {}
        }
    }
}

pub(super) struct Victim {
    area: Area,
    mortality: Mortality,
    marks_bursts: bool,
}

impl Victim {
    pub(super) fn new(area: Area, marks_bursts: bool) -> Self {
        Self { area, mortality: Mortality::default(), marks_bursts }
    }
}

impl Part for Victim {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        self.area.random_point(|| player.random())
    }

    fn frame(&mut self, player: &mut Player, own: &Own) {
        if self.mortality.frame(player, own) {
            Walk::within(self.area).steer(player);
        }
    }

    fn notice(&mut self, player: &mut Player, _: &Own, notice: &notice::Kind) {
        self.mortality.notice(player, notice);
        if self.marks_bursts && matches!(notice, notice::Kind::Died(_)) {
            player.mark_burst();
        }
    }
}
