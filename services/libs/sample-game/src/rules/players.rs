//! What many rules need of a player: to tell it something, and to check what it can reach.

use prost::Message;
use throng_world::{Code, EntityId, Outcome, RecordId, Refusal};

use super::{Zone, refusals};
use crate::messages::{Notice, notice};

/// Does nothing if the player has gone.
pub(super) fn tell(zone: &mut Zone, player: EntityId, notice: notice::Kind) {
    zone.tell(player, encode_notice(notice)).ok();
}

pub(super) fn encode_notice(notice: notice::Kind) -> Vec<u8> {
    Notice { kind: Some(notice) }.encode_to_vec()
}

pub(super) fn character_of(zone: &Zone, player: EntityId) -> Outcome<RecordId> {
    zone.record(player).ok_or_else(|| {
        Refusal::with_code(Code::NO_SUCH_ENTITY, format!("there is no player {player}"))
    })
}

/// Refuses unless `target` is near, and no wall is between the two.
pub(super) fn require_reach(
    zone: &Zone,
    player: EntityId,
    target: EntityId,
    metres: f32,
) -> Outcome {
    require_near(zone, player, target, metres)?;
    if zone.has_line_of_sight(player, target) { Ok(()) } else { Err(refusals::out_of_sight()) }
}

/// A hidden target is refused like one that does not exist.
pub(super) fn require_near(
    zone: &Zone,
    player: EntityId,
    target: EntityId,
    metres: f32,
) -> Outcome {
    if !zone.sees(player, target) {
        return Err(Refusal::with_code(
            Code::NO_SUCH_ENTITY,
            format!("there is no entity {target}"),
        ));
    }
    if zone.position(player)?.distance(zone.position(target)?) > metres {
        return Err(refusals::too_far(metres));
    }
    Ok(())
}
