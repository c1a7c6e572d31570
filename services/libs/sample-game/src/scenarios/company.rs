//! The bots that keep a newcomer company in `dev`. They stroll and jump about the plaza, talk, join
//! any party, and give a coin in any trade.

use std::time::Duration;

use glam::Vec3;
use prost::Message;
use throng_client::{Event, Motion};
use throng_loadtest::{Area, Bot, Player, Scenario, Walk};

use super::actor::act;
use crate::messages::{
    Bag, Confirm, Notice, Offer, PartyOrder, Revive, Say, Withdraw, action::Kind, notice,
    party_order,
};

const PLAZA: Area = Area::Disc { centre: Vec3::ZERO, radius: 36.0 };
/// How long a bot stands still for a trade, and lies dead.
const PAUSE: Duration = Duration::from_secs(8);
const LINES: [&str; 6] = [
    "Anyone want to trade? I have a coin to spare.",
    "Invite me, I join any party.",
    "There are wolves south of here.",
    "The gate is north. The town is behind it.",
    "Has anyone been to the marsh?",
    "Mind the dragons.",
];

pub struct Company;

#[derive(Default)]
struct Companion {
    /// On average, so that the whole company says a line about every ten seconds.
    speak_every: Duration,
    coins: u64,
    is_trading: bool,
    paused_until: Duration,
    dead: bool,
}

impl Scenario for Company {
    fn name(&self) -> &str {
        "company"
    }

    fn about(&self) -> &str {
        "Bots stroll about the plaza, talk, and accept trades and invitations"
    }

    fn bots(&self, players: usize) -> Vec<Box<dyn Bot>> {
        let speak_every = Duration::from_secs(10) * players as u32;
        (0..players)
            .map(|_| Box::new(Companion { speak_every, ..Companion::default() }) as _)
            .collect()
    }
}

impl Bot for Companion {
    fn frame(&mut self, player: &mut Player) {
        let (motion, seconds) = (player.motion(), player.frame_time().as_secs_f32());
        if motion.floor.is_some() {
            return;
        }
        if player.now() < self.paused_until {
            return player.set_motion(Motion::at(motion.position, motion.heading));
        }
        if std::mem::take(&mut self.is_trading) {
            act(player, Kind::Withdraw(Withdraw {}));
        }
        if std::mem::take(&mut self.dead) {
            return act(player, Kind::Revive(Revive { at_entrance: true }));
        }
        if let Some(turned) = Walk::within(PLAZA).turn(&motion, seconds, || player.random()) {
            player.set_motion(turned);
        } else if player.random() < seconds / 12.0 {
            player.set_motion(motion.jumping(5.0));
        }
        if player.random() < seconds / self.speak_every.as_secs_f32() {
            let text =
                LINES[(player.random() * LINES.len() as f32) as usize % LINES.len()].to_owned();
            act(player, Kind::Say(Say { text, ..Say::default() }));
        }
    }

    fn event(&mut self, player: &mut Player, event: &Event) {
        match event {
            Event::Mobility { speed, .. } if *speed == 0.0 => {
                (self.dead, self.paused_until) = (true, player.now() + PAUSE);
            }
            Event::OwnState { data, .. } => {
                self.coins = Bag::decode(data.as_slice()).unwrap_or_default().coins;
            }
            Event::Invited { party, .. } => {
                let kind = Some(party_order::Kind::Accept(*party));
                act(player, Kind::Party(PartyOrder { kind }));
            }
            Event::Message(bytes) => {
                match Notice::decode(bytes.as_slice()).unwrap_or_default().kind {
                    Some(notice::Kind::Offered(offered)) => {
                        let partner = offered.partner;
                        self.paused_until = player.now() + 4 * PAUSE;
                        self.is_trading = true;
                        if !offered.continues {
                            let coins = self.coins.min(1);
                            act(
                                player,
                                Kind::Offer(Offer {
                                    partner,
                                    items: Vec::new(),
                                    coins,
                                    continues: true,
                                }),
                            );
                        }
                        act(player, Kind::Confirm(Confirm { offer: offered.offer, giving: None }));
                    }
                    Some(notice::Kind::Settled(_) | notice::Kind::Withdrawn(_)) if !self.dead => {
                        self.is_trading = false;
                        self.paused_until = Duration::ZERO;
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
}
