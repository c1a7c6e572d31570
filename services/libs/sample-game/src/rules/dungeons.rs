//! A copy of the crypt for each party. When it ends, the gear on its corpses goes to their owners.

use throng_world::{Address, Code, EntityId, Outcome, RecordId, Refusal};

use super::{Zone, parcels, players::character_of, refusals};
use crate::messages::{Cause, DungeonOrder, dungeon_order::Kind};

const CRYPT: &str = "crypt";

pub(super) fn order(zone: &mut Zone, player: EntityId, order: DungeonOrder) -> Outcome {
    let character = character_of(zone, player)?;
    if !zone.knows_party_of(player) {
        return Err(refusals::not_ready());
    }
    let (key, leader) = match zone.party_of(player) {
        Some(party) => (format!("party:{}", party.id), party.leader),
        None => (format!("character:{character}"), character),
    };
    match order.kind.ok_or_else(refusals::unknown_action)? {
        Kind::Enter(_) => {
            zone.data(player)?.require_alive()?;
            zone.port_to_instance(player, CRYPT, &key, None)
        }
        Kind::Finish(_) if leader == character && zone.instance_key() == Some(&key) => {
            zone.retire()
        }
        Kind::Finish(_) => Err(Refusal::with_code(
            Code::NOT_LEADER,
            "a dungeon is finished from inside, by its party's leader",
        )),
    }
}

/// A corpse that cannot be emptied is left, and so goes to the exit.
pub(super) fn retiring(zone: &mut Zone) -> Outcome {
    for corpse in zone.persistent_entities() {
        let remains = zone.data(corpse)?;
        if !remains.bag().items.is_empty() {
            let owner = Address::Record(RecordId(remains.saved.owner));
            zone.send(corpse, &owner, |data| {
                Ok(parcels::pack(std::mem::take(data.bag_mut()), Cause::LeftInDungeon))
            })?;
        }
        zone.despawn(corpse)?;
    }
    Ok(())
}
