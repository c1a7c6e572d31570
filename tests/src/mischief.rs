//! What a player with a broken or hostile client sends: valid requests of every kind, often damaged.

use fastrand::Rng;
use glam::Vec3;
use prost::Message;
use throng_proto::v1::Move;
use throng_sample_game::messages::{
    Action, Attack, Confirm, Loot, Offer, PartyOrder, Point, Port, Revive, Say, Smite, Stage,
    Withdraw, action::Kind, party_order,
};

use crate::damage;

/// Half of the time the message as it is.
pub fn often_damaged(message: &impl Message, rng: &mut Rng) -> Vec<u8> {
    let encoded = message.encode_to_vec();
    if rng.bool() { damage::message(&encoded, rng) } else { encoded }
}

/// A step or a jump near `at`.
pub fn step(placement: u32, at: Vec3, rng: &mut Rng) -> Move {
    let mut small = || Vec3::new(rng.f32() - 0.5, 0.01, rng.f32() - 0.5) * 0.2;
    Move {
        position: Some((at + small()).into()),
        velocity: Some((small() * 30.0).into()),
        time_ms: rng.u32(..),
        placement,
        heading: 30.0,
        pose: 2,
        floor: rng.bool().then_some(at.y),
        carrier: if rng.u8(..20) == 0 { rng.u32(..50) } else { 0 },
    }
}

/// One of the sample game's actions, encoded. It may name any of these entities and players.
pub fn action(entities: &[u32], names: &[&str], rng: &mut Rng) -> Vec<u8> {
    let (target, name) = (*rng.choice(entities).unwrap_or(&1), names[rng.usize(..names.len())]);
    let (on, number) = (rng.bool(), rng.u64(1..20));
    let party = |kind| Kind::Party(PartyOrder { kind: Some(kind) });
    let kinds = [
        Kind::Revive(Revive { at_entrance: on }),
        Kind::Loot(Loot { corpse: target, item: on.into() }),
        Kind::Offer(Offer {
            partner: target,
            items: vec![number; on.into()],
            coins: number,
            continues: on,
        }),
        Kind::Confirm(Confirm { offer: number, giving: None }),
        Kind::Withdraw(Withdraw {}),
        Kind::Port(Port { zone: if number == 1 { "lair" } else { "proving-ground" }.into() }),
        Kind::Attack(Attack { target }),
        Kind::Say(Say { channel: rng.i32(0..3), text: "well met".into() }),
        party(party_order::Kind::Invite(name.into())),
        party(party_order::Kind::Accept(number)),
        party(party_order::Kind::Kick(number)),
        party(party_order::Kind::Promote(number)),
        party(party_order::Kind::Leave(true)),
        Kind::Sneak(on),
        Kind::Pet(on),
        Kind::Mount(on),
        Kind::Levitate(on),
        Kind::Teleport(Point { x: 1.0, y: 0.1, z: 2.0 }),
        Kind::Smite(Smite { target }),
        Kind::Stage(Stage { drifters: 3, corpses: 2, breath_ms: 900, hounds: 1, dragons: 1 }),
        Kind::Vanish(on),
    ];
    let encoded = often_damaged(&Action { kind: rng.choice(kinds) }, rng);
    // A game master may stage thousands of things. That is no fault, but it takes long.
    let is_load_test = |stage: Stage| {
        let counts = [stage.drifters, stage.corpses, stage.hounds, stage.dragons];
        counts.iter().any(|count| (200..=60_000).contains(count))
    };
    match Action::decode(encoded.as_slice()).ok().and_then(|action| action.kind) {
        Some(Kind::Stage(stage)) if is_load_test(stage) => Vec::new(),
        _ => encoded,
    }
}
