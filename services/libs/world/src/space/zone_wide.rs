//! Entities that everyone sees at any distance. They are in the personal lane of each viewer that is out of
//! range, and a tick visits a viewer for their sake only if it may have something to be told.

use std::collections::BTreeSet;

use super::{Space, settling::Change};
use crate::EntityId;

#[derive(Default)]
pub(super) struct ZoneWide {
    pub entities: BTreeSet<EntityId>,
    /// At the next tick.
    must_visit_all: bool,
    /// Until this tick, some viewer may not have had its turn since one of them changed.
    changed_until: u32,
}

impl ZoneWide {
    pub(super) fn set(&mut self, id: EntityId, is_zone_wide: bool) {
        self.must_visit_all |=
            if is_zone_wide { self.entities.insert(id) } else { self.entities.remove(&id) };
    }
}

impl Space {
    pub(super) fn visit_for_zone_wide(&mut self, changes: &[Change]) {
        // A rider brings its carrier into the lane, and that can change by itself.
        let has_rider = self.zone_wide.entities.iter().any(|id| self.carrier_of(*id).is_some());
        let mut must_visit_all =
            std::mem::replace(&mut self.zone_wide.must_visit_all, has_rider) || has_rider;
        let mut crossings = Vec::new();
        let ZoneWide { entities, changed_until, .. } = &mut self.zone_wide;
        if !entities.is_empty() {
            for change in changes.iter().filter(|change| entities.contains(&change.id)) {
                *changed_until = self.tick.saturating_add(self.constants.slow_lane_ticks());
                match change.cells {
                    (Some(from), Some(to)) if from == to => {}
                    (Some(from), Some(to)) => crossings.push((from, to)),
                    _ => must_visit_all = true,
                }
            }
        }
        let reach = self.constants.view_cells;
        for link in self.links.values_mut() {
            if must_visit_all {
                link.visit_where(|_| true);
            } else if !crossings.is_empty() {
                link.visit_where(|centre| {
                    let view = throng_proto::View { centre, reach };
                    crossings.iter().any(|(from, to)| view.contains(*from) != view.contains(*to))
                });
            }
            if self.tick < *changed_until {
                link.visit_turn(self.tick % self.constants.slow_lane_ticks());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;
    use throng_proto::Motion;

    use super::*;
    use crate::{
        Class,
        ids::{LinkId, ViewerId},
        plan::WorldConstants,
    };

    #[test]
    fn a_far_one_costs_no_visit_while_it_keeps_its_course_and_one_to_each_viewer_when_it_turns() {
        let (mut space, link) = (Space::new(WorldConstants::default()), LinkId(0));
        space.open_link(link);
        for session in 0..100 {
            let body = space.spawn(0, Class::Player, Motion::default());
            space.attach(ViewerId { link, session }, body, Default::default());
        }
        let dragon = space.spawn(1, Class::Creature, Motion::moving(Vec3::X * 900.0, Vec3::Z));
        space.set_zone_wide(dragon, true);
        (0..20).for_each(|_| drop(space.publish(1, 0)));
        let visits = |space: &mut Space| {
            let changes = space.settle();
            space.visit_for_zone_wide(&changes.bodies);
            space.tick += 1;
            space.links.get_mut(&link).unwrap().take_visits()
        };
        assert_eq!([(); 20].map(|()| visits(&mut space)), [0; 20]);
        space.set_motion(dragon, Motion::moving(Vec3::X * 900.0, -Vec3::Z), space.now_ms());
        assert_eq!([(); 10].map(|()| visits(&mut space)), [10; 10]);
        assert_eq!(visits(&mut space), 0);
    }
}
