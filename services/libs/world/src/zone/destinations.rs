//! How much room the other zones have, as far as this one knows. It decides only whether a port starts:
//! a player who has left is always let in, so stale news can overfill a zone but strands nobody.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
};

use throng_proto::zone_name;

use crate::RecordId;

/// By zone, and for a copy by its instance key too. One that is missing counts as having room.
pub type FreePlaces = Arc<BTreeMap<String, u32>>;

/// A player who was sent this long ago is in the destination's own count, or will never be.
const COUNTED_AFTER_MS: i64 = 3000;

#[derive(Default)]
pub(crate) struct Destinations {
    free_places: FreePlaces,
    /// By zone: the characters that its count may still lack, and when each was sent.
    sent_ms: BTreeMap<String, VecDeque<(RecordId, i64)>>,
}

impl Destinations {
    pub(crate) fn update(&mut self, free_places: &FreePlaces) {
        for (zone, sent_ms) in &mut self.sent_ms {
            if let (Some(before), Some(now)) = (self.free_places.get(zone), free_places.get(zone)) {
                let arrived = before.saturating_sub(*now) as usize;
                sent_ms.drain(..arrived.min(sent_ms.len()));
            }
        }
        self.free_places.clone_from(free_places);
    }

    /// False if the zone is full. `if_unknown` is the room in a zone that has not reported any.
    pub(super) fn take_place(
        &mut self,
        zone: &str,
        character: RecordId,
        if_unknown: Option<usize>,
        now_ms: i64,
    ) -> bool {
        self.forget_counted(now_ms);
        let Some(free_places) =
            self.free_places.get(zone).map(|places| *places as usize).or(if_unknown)
        else {
            return true;
        };
        let sent_ms = self.sent_ms.entry(zone.to_owned()).or_default();
        // One who is back already takes the place that it has just left.
        let was_sent = sent_ms.iter().position(|(sent, _)| *sent == character);
        let has_room =
            was_sent.and_then(|at| sent_ms.remove(at)).is_some() || sent_ms.len() < free_places;
        if has_room {
            sent_ms.push_back((character, now_ms));
        }
        has_room
    }

    /// Whether the instance has a copy, or its template may have another.
    pub(super) fn has_room_for_copy(
        &mut self,
        template: &str,
        instance: &str,
        max_copies: usize,
        now_ms: i64,
    ) -> bool {
        self.forget_counted(now_ms);
        let prefix = zone_name::of_instance_key(template, "");
        let is_of_template = |name: &&String| name.starts_with(&prefix);
        let running = self
            .free_places
            .range(prefix.clone()..)
            .map(|(name, _)| name)
            .take_while(is_of_template);
        let starting = self
            .sent_ms
            .keys()
            .filter(is_of_template)
            .filter(|name| !self.free_places.contains_key(*name));
        self.free_places.contains_key(instance)
            || self.sent_ms.contains_key(instance)
            || running.chain(starting).count() < max_copies
    }

    fn forget_counted(&mut self, now_ms: i64) {
        self.sent_ms.retain(|_, sent_ms| {
            while sent_ms
                .pop_front_if(|(_, sent_ms)| now_ms - *sent_ms >= COUNTED_AFTER_MS)
                .is_some()
            {}
            !sent_ms.is_empty()
        });
    }
}
