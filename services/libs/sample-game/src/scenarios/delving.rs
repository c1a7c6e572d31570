//! The part of going through dungeons with a party: in, out, in again, and finish, round after round.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use glam::Vec3;
use prost::Message;
use throng_client::Event;
use throng_loadtest::{Area, Player, Walk};

use super::{
    actor::{Own, Part, act},
    sociable::PARTY_SIZE,
};
use crate::messages::{
    Appearance, DungeonOrder, EntityKind, Port, PublicSlot, action, dungeon_order,
};

/// It is clear of the zone lines and the wolves.
const CAMP: Area = Area::Disc { centre: Vec3::ZERO, radius: 10.0 };
/// A party stays this long on average, once all have come.
const STAY: Duration = Duration::from_secs(1);
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Default, PartialEq)]
enum Leg {
    #[default]
    Gather,
    Enter,
    Leave,
    Reenter,
    Finish,
}

#[derive(Default)]
struct Party {
    leg: Leg,
    /// Who has done it, as bits.
    done: u32,
    go_on_at: Duration,
    copy: Option<String>,
}

/// What the bots know outside the game.
pub(super) struct Expedition {
    players: usize,
    parties: Vec<Mutex<Party>>,
    /// By copy: the party that was first in it.
    owners: Mutex<HashMap<String, usize>>,
}

impl Expedition {
    pub(super) fn new(players: usize) -> Self {
        let parties = (0..players.div_ceil(PARTY_SIZE)).map(|_| Mutex::default()).collect();
        Self { players, parties, owners: Mutex::default() }
    }

    fn party(&self, bot: usize) -> MutexGuard<'_, Party> {
        self.parties[bot / PARTY_SIZE].lock().expect("no bot panics with its party")
    }
}

pub(super) struct Delver {
    expedition: Arc<Expedition>,
    index: usize,
    members: Vec<String>,
    /// The leg, and when it first and last asked to go.
    asked: Option<(Leg, Duration, Duration)>,
}

impl Delver {
    pub(super) fn new(expedition: Arc<Expedition>, index: usize) -> Self {
        Self { expedition, index, members: Vec::new(), asked: None }
    }

    fn party_size(&self) -> usize {
        PARTY_SIZE.min(self.expedition.players - self.index / PARTY_SIZE * PARTY_SIZE)
    }

    fn check_copy(&self, player: &mut Player) {
        let (copy, mut party) = (player.zone().to_owned(), self.expedition.party(self.index));
        let mut owners = self.expedition.owners.lock().expect("no bot panics with the owners");
        if !owners.contains_key(&copy) {
            player.count("copies");
        }
        if *owners.entry(copy.clone()).or_insert(self.index / PARTY_SIZE) != self.index / PARTY_SIZE
        {
            player.fail("two parties were in one copy");
        } else if *party.copy.get_or_insert(copy) != player.zone() {
            player.fail("a party was in two copies");
        }
    }

    fn check_view(&self, player: &mut Player) {
        let players = player
            .scene()
            .entities()
            .filter(|(_, entity)| entity.kind() == EntityKind::Player as u32);
        let mut names = players.filter_map(|(_, entity)| {
            Appearance::decode(entity.slot(PublicSlot::Appearance as u32)).ok()
        });
        let sees_stranger =
            names.any(|seen| seen.name != player.name() && !self.members.contains(&seen.name));
        drop(names);
        if sees_stranger {
            player.fail("a bot saw another party in its dungeon");
        }
    }

    fn ask(&mut self, player: &mut Player, leg: Leg) {
        let now = player.now();
        let earlier = self.asked.filter(|(asked, ..)| *asked == leg);
        if earlier.is_some_and(|(.., last)| now < last + ASK_AGAIN_AFTER) {
            return;
        }
        self.asked = Some((leg, earlier.map_or(now, |(_, first, _)| first), now));
        let order = |kind| action::Kind::Dungeon(DungeonOrder { kind: Some(kind) });
        match leg {
            Leg::Enter | Leg::Reenter => act(player, order(dungeon_order::Kind::Enter(true))),
            Leg::Leave => {
                act(player, action::Kind::Port(Port { zone: "proving-ground".to_owned() }))
            }
            Leg::Finish if self.index.is_multiple_of(PARTY_SIZE) => {
                act(player, order(dungeon_order::Kind::Finish(true)))
            }
            Leg::Gather | Leg::Finish => {}
        }
    }
}

fn is_inside(player: &Player) -> bool {
    player.zone().starts_with("crypt#")
}

impl Part for Delver {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        let asked = self.asked.take();
        if is_inside(player) {
            self.check_copy(player);
            match asked {
                Some((Leg::Enter, first, _)) => {
                    player.time("port into a new copy", player.now() - first)
                }
                Some((Leg::Reenter, first, _)) => {
                    player.time("port into a running copy", player.now() - first);
                    player.count("re-entries");
                }
                _ => {}
            }
        }
        CAMP.random_point(|| player.random())
    }

    fn frame(&mut self, player: &mut Player, _: &Own) {
        Walk::within(CAMP).steer(player);
        if is_inside(player) {
            self.check_view(player);
        }
        let expedition = self.expedition.clone();
        let mut party = expedition.party(self.index);
        let is_done = match party.leg {
            _ if player.now() < party.go_on_at => return,
            Leg::Gather => self.members.len().max(1) == self.party_size(),
            Leg::Enter | Leg::Reenter => is_inside(player),
            Leg::Leave | Leg::Finish => !is_inside(player),
        };
        if !is_done {
            return self.ask(player, party.leg);
        }
        party.done |= 1 << (self.index % PARTY_SIZE);
        if party.done.count_ones() as usize == self.party_size() {
            let (leg, copy) = match party.leg {
                Leg::Gather | Leg::Finish => (Leg::Enter, None),
                Leg::Enter => (Leg::Leave, party.copy.take()),
                Leg::Leave => (Leg::Reenter, party.copy.take()),
                Leg::Reenter => (Leg::Finish, party.copy.take()),
            };
            *party = Party {
                leg,
                done: 0,
                go_on_at: player.now() + STAY.mul_f32(0.5 + player.random()),
                copy,
            };
        }
    }

    fn event(&mut self, _: &mut Player, event: &Event) {
        if let Event::Party(Some(party)) = event {
            self.members = party.members.iter().map(|member| member.name.clone()).collect();
        }
    }
}
