//! What all the sample's bots have in common: they set the stage, take their places, and follow
//! their own bag and health. What they then do is their part.

use glam::Vec3;
use prost::Message;
use throng_client::Event;
use throng_loadtest::{Bot, Player};

use crate::messages::{Action, Bag, Notice, Point, Settled, Stage, action, notice};

pub(super) trait Part: Send + 'static {
    /// Where the bot goes whenever it arrives in a zone.
    fn place(&mut self, player: &mut Player) -> Vec3;

    fn frame(&mut self, player: &mut Player, own: &Own);

    fn notice(&mut self, _player: &mut Player, _own: &Own, _notice: &notice::Kind) {}

    /// Any event that is not about the bot's place, bag or health, and is no notice.
    fn event(&mut self, _player: &mut Player, _event: &Event) {}

    fn is_typical(&self) -> bool {
        true
    }
}

#[derive(Default)]
pub(super) struct Own {
    pub bag: Bag,
    pub dead: bool,
}

pub(super) fn act(player: &mut Player, kind: action::Kind) {
    player.act(Action { kind: Some(kind) }.encode_to_vec());
}

pub(super) struct Actor {
    part: Box<dyn Part>,
    own: Own,
    /// One bot sets the stage. It is `None` once that is done.
    stage: Option<Stage>,
    /// Where the bot is bound for, and frames since it last asked to be there.
    bound_for: Option<(Vec3, u32)>,
    placed: bool,
    /// The count of transfers as of the last that the server called durable.
    confirmed: u64,
}

impl Actor {
    pub(super) fn new(part: Box<dyn Part>, stage: Option<Stage>) -> Self {
        Self { part, own: Own::default(), stage, bound_for: None, placed: false, confirmed: 0 }
    }
}

impl Bot for Actor {
    fn frame(&mut self, player: &mut Player) {
        if self.placed {
            return self.part.frame(player, &self.own);
        }
        let (Vec3 { x, y, z }, frames) =
            self.bound_for.get_or_insert_with(|| (self.part.place(player), 0));
        // Asked again now and then, since a zone that crashes takes its input with it.
        if frames.is_multiple_of(100) {
            act(player, action::Kind::Teleport(Point { x: *x, y: *y, z: *z }));
            self.stage.into_iter().for_each(|stage| act(player, action::Kind::Stage(stage)));
        }
        *frames += 1;
    }

    fn event(&mut self, player: &mut Player, event: &Event) {
        match event {
            Event::Arrived { .. } => (self.placed, self.bound_for) = (false, None),
            Event::Placed(motion) => {
                self.placed |= self.bound_for.is_some_and(|(place, _)| place == motion.position)
            }
            Event::Mobility { speed, .. } => self.own.dead = *speed == 0.0,
            Event::OwnState { data, .. } => {
                self.own.bag = Bag::decode(data.as_slice()).unwrap_or_default();
                // The bag is sent at every arrival, so a crash that took one back shows here.
                if self.own.bag.transfers < self.confirmed {
                    player.fail("a confirmed transfer was lost");
                }
            }
            Event::Message(message) => {
                match Notice::decode(message.as_slice()).unwrap_or_default().kind {
                    Some(notice::Kind::Staged(_)) => self.stage = None,
                    Some(notice) => {
                        if let notice::Kind::Settled(Settled { durable: true, transfers, .. }) =
                            notice
                        {
                            self.confirmed = transfers;
                        }
                        self.part.notice(player, &self.own, &notice);
                    }
                    None => {}
                }
            }
            other => self.part.event(player, other),
        }
    }

    fn is_ready(&self) -> bool {
        self.placed && self.stage.is_none()
    }

    fn is_typical(&self) -> bool {
        self.part.is_typical()
    }
}
