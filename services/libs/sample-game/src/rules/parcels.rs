//! What the bank, mail, guilds and markets have in common: a character's side of a parcel.

use prost::Message;
use throng_world::{
    Address, DataError, Delivery, EntityId, Outcome, Parcel, Receipt, Receiver, RecordId,
};

use super::{
    Data, Zone,
    bags::{self, Promise},
    data::Role,
    guilds,
};
use crate::messages::{self, Bag, Cause, Goods, Settled, parcel::Kind, settled};

/// Takes the goods out of a player's bag, and sends them with an order.
pub(super) fn send(
    zone: &mut Zone,
    player: EntityId,
    key: &str,
    goods: &Goods,
    order: Kind,
) -> Outcome<Promise> {
    zone.require_saves()?;
    let mut parcel = messages::Parcel { goods: None, kind: Some(order) };
    let receipt = zone.send(player, &Address::Key(key.to_owned()), |data| {
        parcel.goods = Some(bags::take(data.bag_mut(), goods)?);
        data.bag_mut().transfers += 1;
        Ok(parcel.encode_to_vec())
    })?;
    if let Some(goods) = parcel.goods.as_ref().filter(|goods| !bags::is_empty(goods)) {
        zone.audit(Some(player), None, &format!("to {key}: {}", bags::describe(goods)))?;
    }
    promise(zone, player, receipt, settled::Kind::Sent, parcel)
}

/// Whatever comes to a character goes into its bag, or waits until there is room.
pub(super) fn receive(
    receiver: &mut Receiver<Data>,
    parcel: &Parcel,
) -> Result<Delivery, DataError> {
    let (goods, kind) = open(parcel)?;
    if receiver.data().role != Role::Player {
        return Ok(Delivery::Return);
    }
    if bags::put(receiver.edit().bag_mut(), &goods).is_err() {
        return Ok(Delivery::Wait);
    }
    if !bags::is_empty(&goods) {
        let what = format!("parcel {}: {}", parcel.id, bags::describe(&goods));
        receiver.audit(&what[..what.floor_char_boundary(1024)])?;
    }
    if let Some(kind) = kind {
        guilds::hear(receiver, kind, parcel.returned)?;
    }
    Ok(Delivery::Take)
}

pub(super) fn took(
    zone: &Zone,
    player: EntityId,
    parcel: &Parcel,
    receipt: Receipt,
) -> Outcome<Promise> {
    let kind = if parcel.returned { settled::Kind::Returned } else { settled::Kind::Received };
    promise(
        zone,
        player,
        receipt,
        kind,
        messages::Parcel::decode(parcel.data.as_slice()).unwrap_or_default(),
    )
}

pub(super) fn open(parcel: &Parcel) -> Result<(Bag, Option<Kind>), DataError> {
    let opened = messages::Parcel::decode(parcel.data.as_slice())?;
    Ok((opened.goods.unwrap_or_default(), opened.kind))
}

/// The character that has sent a parcel. It is `None` for a web shop's, and for one that has come back.
pub(super) fn sender(parcel: &Parcel) -> Option<u64> {
    match parcel.from {
        Address::Record(RecordId(character)) if !parcel.returned => Some(character),
        _ => None,
    }
}

/// Sends goods from a keyed record to a character.
pub(super) fn deliver<T>(
    record: &mut Receiver<T>,
    character: u64,
    goods: Bag,
    cause: Cause,
) -> Outcome {
    record.send(&Address::Record(RecordId(character)), pack(goods, cause))
}

pub(super) fn pack(goods: Bag, cause: Cause) -> Vec<u8> {
    messages::Parcel { goods: Some(goods), kind: Some(Kind::Cause(cause.into())) }.encode_to_vec()
}

fn promise(
    zone: &Zone,
    player: EntityId,
    receipt: Receipt,
    kind: settled::Kind,
    parcel: messages::Parcel,
) -> Outcome<Promise> {
    let transfers = zone.data(player)?.bag().transfers;
    let settled =
        Settled { kind: kind.into(), transfers, parcel: Some(parcel), ..Settled::default() };
    Ok(Promise { receipt, players: vec![(player, settled)] })
}
