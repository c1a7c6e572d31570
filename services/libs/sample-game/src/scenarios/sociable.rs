//! Adds a party of five, and chat, to another part.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use glam::Vec3;
use throng_client::{Channel, Event};
use throng_loadtest::Player;

use super::actor::{Own, Part, act};
use crate::messages::{PartyOrder, Say, action, notice, party_order, say};

pub(super) const PARTY_SIZE: usize = 5;
const INVITE_EVERY: Duration = Duration::from_secs(3);
/// On average. One line in eight is said aloud, and the rest to the party.
const SPEAK_EVERY: Duration = Duration::from_secs(15);

/// Each bot's name, by its index.
pub(super) type Names = Arc<Mutex<BTreeMap<usize, String>>>;

pub(super) struct Sociable<P> {
    part: P,
    index: usize,
    names: Names,
    members: Vec<String>,
    next_invite: Duration,
    next_line: Duration,
}

impl<P> Sociable<P> {
    pub(super) fn new(part: P, index: usize, names: Names) -> Self {
        Self {
            part,
            index,
            names,
            members: Vec::new(),
            next_invite: Duration::ZERO,
            next_line: Duration::ZERO,
        }
    }
}

fn order(player: &mut Player, kind: party_order::Kind) {
    act(player, action::Kind::Party(PartyOrder { kind: Some(kind) }));
}

impl<P: Part> Part for Sociable<P> {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        self.names
            .lock()
            .expect("no bot panics with the names")
            .insert(self.index, player.name().to_owned());
        self.next_line = player.now() + SPEAK_EVERY.mul_f32(player.random());
        self.part.place(player)
    }

    fn frame(&mut self, player: &mut Player, own: &Own) {
        self.part.frame(player, own);
        if self.index.is_multiple_of(PARTY_SIZE) && player.now() >= self.next_invite {
            self.next_invite = player.now() + INVITE_EVERY;
            let names = self.names.lock().expect("no bot panics with the names");
            for (_, name) in names
                .range(self.index + 1..self.index + PARTY_SIZE)
                .filter(|(_, name)| !self.members.contains(name))
            {
                order(player, party_order::Kind::Invite(name.clone()));
            }
        }
        if player.now() >= self.next_line {
            self.next_line = player.now() + SPEAK_EVERY.mul_f32(0.5 + player.random());
            let channel = if self.members.is_empty() || player.random() < 0.125 {
                say::Channel::Local
            } else {
                say::Channel::Party
            };
            act(
                player,
                action::Kind::Say(Say {
                    channel: channel.into(),
                    text: "Mind the dragon, and bring rope.".to_owned(),
                }),
            );
        }
    }

    fn notice(&mut self, player: &mut Player, own: &Own, notice: &notice::Kind) {
        self.part.notice(player, own, notice);
    }

    fn event(&mut self, player: &mut Player, event: &Event) {
        match event {
            Event::Invited { party, .. } => order(player, party_order::Kind::Accept(*party)),
            Event::Party(party) => {
                self.members = party
                    .iter()
                    .flat_map(|party| &party.members)
                    .map(|member| member.name.clone())
                    .collect();
                party.iter().for_each(|_| player.count("rosters"));
            }
            Event::Chat { channel: Channel::Party, .. } => player.count("party lines"),
            _ => {}
        }
        self.part.event(player, event);
    }
}
