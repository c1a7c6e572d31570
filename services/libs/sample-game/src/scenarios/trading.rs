//! The part of trading with a partner, dying now and then, and porting from zone to zone with them.

use std::{
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use glam::Vec3;
use throng_loadtest::{Area, Player, Walk};

use super::{
    actor::{Own, Part, act},
    victim::Mortality,
};
use crate::messages::{Confirm, Offer, Port, Smite, action, notice, settled};

/// A pair's leader does something about this often: a port or a death one time in ten each, and
/// otherwise a trade.
const MOVE_EVERY: Duration = Duration::from_secs(3);
const STRAY_METRES: f32 = 5.0;

/// What partners know of each other outside the game, as players on a voice call would.
pub(super) struct Board {
    zones: &'static [&'static str],
    pairs: Vec<Mutex<Pair>>,
}

#[derive(Default)]
struct Pair {
    home: Option<Vec3>,
    /// An index into the zones.
    bound_for: usize,
    bodies: [Option<(String, u32)>; 2],
}

impl Board {
    pub(super) fn new(players: usize, zones: &'static [&'static str]) -> Self {
        Self { zones, pairs: (0..players.div_ceil(2)).map(|_| Mutex::default()).collect() }
    }

    fn pair(&self, bot: usize) -> MutexGuard<'_, Pair> {
        self.pairs[bot / 2].lock().expect("no bot panics with the board")
    }
}

pub(super) struct Trader {
    board: Arc<Board>,
    index: usize,
    home: Vec3,
    last_zone: Option<String>,
    next_move: Duration,
    mortality: Mortality,
}

impl Trader {
    pub(super) fn new(board: Arc<Board>, index: usize) -> Self {
        Self {
            board,
            index,
            home: Vec3::ZERO,
            last_zone: None,
            next_move: Duration::ZERO,
            mortality: Mortality::default(),
        }
    }

    fn leads(&self) -> bool {
        self.index.is_multiple_of(2)
    }

    fn offer(player: &mut Player, own: &Own, partner: u32, continues: bool) {
        let item = own.bag.items.get((player.random() * own.bag.items.len() as f32) as usize);
        let coins = own.bag.coins.min(1 + (player.random() * 10.0) as u64);
        act(
            player,
            action::Kind::Offer(Offer {
                partner,
                items: item.iter().map(|item| item.serial).collect(),
                coins,
                continues,
            }),
        );
    }

    fn make_move(&mut self, player: &mut Player, own: &Own) {
        let mut pair = self.board.pair(self.index);
        pair.bodies[self.index % 2] = Some((player.zone().to_owned(), player.id()));
        let partner = pair.bodies[1]
            .as_ref()
            .filter(|(zone, _)| self.leads() && zone == player.zone())
            .map(|(_, id)| *id);
        if let Some(partner) = partner.filter(|_| self.board.zones[pair.bound_for] == player.zone())
        {
            match (player.random() * 10.0) as u32 {
                0 => pair.bound_for = (pair.bound_for + 1) % self.board.zones.len(),
                1 => act(player, action::Kind::Smite(Smite { target: player.id() })),
                _ => Self::offer(player, own, partner, false),
            }
        }
        let zone = self.board.zones[pair.bound_for];
        if zone != player.zone() {
            pair.bodies[self.index % 2] = None;
            act(player, action::Kind::Port(Port { zone: zone.to_owned() }));
        }
    }
}

impl Part for Trader {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        if self
            .last_zone
            .replace(player.zone().to_owned())
            .is_some_and(|last| last != player.zone())
        {
            player.count("ports");
        }
        let homes = Area::Disc { centre: Vec3::ZERO, radius: crate::CROWD_RADIUS - STRAY_METRES };
        let mut pair = self.board.pair(self.index);
        pair.bodies[self.index % 2] = Some((player.zone().to_owned(), player.id()));
        self.home = *pair.home.get_or_insert_with(|| homes.random_point(|| player.random()));
        (self.mortality, self.next_move) =
            (Mortality::default(), player.now() + MOVE_EVERY.mul_f32(player.random()));
        self.home
    }

    fn frame(&mut self, player: &mut Player, own: &Own) {
        if self.mortality.frame(player, own) {
            Walk::within(Area::Disc { centre: self.home, radius: STRAY_METRES }).steer(player);
            if player.now() >= self.next_move {
                self.next_move = player.now() + MOVE_EVERY.mul_f32(0.5 + player.random());
                self.make_move(player, own);
            }
        }
    }

    fn notice(&mut self, player: &mut Player, own: &Own, notice: &notice::Kind) {
        self.mortality.notice(player, notice);
        match notice {
            notice::Kind::Offered(offered) => {
                if !self.leads() {
                    Self::offer(player, own, offered.partner, true);
                }
                act(player, action::Kind::Confirm(Confirm { offer: offered.offer, giving: None }));
            }
            notice::Kind::Settled(settled)
                if settled.durable && self.leads() && settled.kind() == settled::Kind::Trade =>
            {
                player.count("trades")
            }
            _ => {}
        }
    }
}
