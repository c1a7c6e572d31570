//! Compares bots' replicas with the zone's truth at the same tick.
//!
//! What a bot should see is worked out here by brute force, from the true positions and relations.
//! The zone's word on an entity's cell is taken only if the position bears it out. A rider has its carrier's.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use glam::{IVec3, Vec3};
use rustc_hash::FxHashMap;
use throng_client::inspect::Replica;
use throng_proto::v1::{Census, Relations};

/// Ticks between comparisons.
pub(crate) const CHECK_EVERY_TICKS: u32 = 5;
/// Censuses and views that may wait for their other half.
const MAX_CENSUSES: usize = 200;
const MAX_VIEWS: usize = 4000;

/// A zone, its epoch and a tick.
pub(crate) type Moment = (String, u64, u32);

/// A replica at one tick: each entity and where it is.
pub(crate) struct View {
    pub me: u32,
    entities: Vec<(u32, Vec3)>,
}

impl View {
    pub(crate) fn of(replica: &Replica, me: u32, tick: u32, tick_ms: u32, gravity: f32) -> Self {
        let entities = replica.entities().filter_map(|(id, known)| {
            Some((id, replica.motion(known, tick, tick_ms, gravity)?.position))
        });
        Self { me, entities: entities.collect() }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Comparison {
    pub views: u64,
    pub visible: u64,
    pub ghosts: u64,
    pub missing: u64,
    /// Among entities in range. Those beyond it are updated slowly by design.
    pub max_error_metres: f32,
    /// The largest that any of the zones has.
    pub tolerance_metres: f32,
}

impl Comparison {
    /// Adds one replica, which must be at the census's tick.
    pub fn add_replica(
        &mut self,
        census: &Census,
        replica: &Replica,
        me: u32,
        (tick, tick_ms): (u32, u32),
        gravity: f32,
    ) {
        self.add(&Truth::new(census.clone()), &View::of(replica, me, tick, tick_ms, gravity));
    }

    /// The same for a client in another process, which has said where it has each entity.
    pub fn add_positions(&mut self, census: &Census, me: u32, entities: Vec<(u32, Vec3)>) {
        self.add(&Truth::new(census.clone()), &View { me, entities });
    }

    /// Adds nothing if the viewer has no body at that tick, as during a port.
    fn add(&mut self, truth: &Truth, view: &View) {
        let Some(me) = truth.entities.get(&view.me) else { return };
        let in_range =
            |entity: &TrueEntity| (entity.cell - me.cell).abs().max_element() <= truth.view_cells;
        let is_in_sight = |id: u32, entity: &TrueEntity| {
            let allowed =
                !entity.relations.hidden || id == view.me || me.relations.revealed.contains(&id);
            allowed
                && (entity.relations.zone_wide
                    || me.relations.tracked.contains(&id)
                    || in_range(entity))
        };
        let is_ridden = |id: u32| {
            truth.riders.iter().any(|(rider, carrier)| {
                *carrier == id && is_in_sight(*rider, &truth.entities[rider])
            })
        };
        let should_see = |id: u32, entity: &TrueEntity| is_in_sight(id, entity) || is_ridden(id);
        let mut rightly_seen = 0;
        for (id, drawn) in &view.entities {
            let Some(entity) = truth.entities.get(id).filter(|entity| should_see(*id, entity))
            else {
                self.ghosts += 1;
                continue;
            };
            rightly_seen += 1;
            if in_range(entity) {
                self.max_error_metres = self.max_error_metres.max(drawn.distance(entity.position));
            }
        }
        self.views += 1;
        self.tolerance_metres = self.tolerance_metres.max(truth.tolerance);
        self.visible += view.entities.len() as u64;
        self.missing +=
            truth.entities.iter().filter(|(id, entity)| should_see(**id, entity)).count() as u64
                - rightly_seen;
    }
}

struct TrueEntity {
    position: Vec3,
    cell: IVec3,
    relations: Relations,
}

struct Truth {
    view_cells: i32,
    tolerance: f32,
    entities: FxHashMap<u32, TrueEntity>,
    /// Each with its carrier.
    riders: Vec<(u32, u32)>,
}

impl Truth {
    fn new(mut census: Census) -> Self {
        let size = census.cell_size;
        let rows = census
            .ids
            .iter()
            .zip(census.positions.chunks_exact(3))
            .zip(census.cells.chunks_exact(3));
        let entities = rows.map(|((id, position), claimed)| {
            let (position, claimed) = (Vec3::from_slice(position), IVec3::from_slice(claimed));
            let from_centre = (position - (claimed.as_vec3() + 0.5) * size).abs().max_element();
            let is_borne_out = from_centre <= size / 2.0 + census.cell_margin + 0.01;
            let cell = if is_borne_out { claimed } else { (position / size).floor().as_ivec3() };
            (
                *id,
                TrueEntity {
                    position,
                    cell,
                    relations: census.relations.remove(id).unwrap_or_default(),
                },
            )
        });
        let mut entities: FxHashMap<u32, TrueEntity> = entities.collect();
        let carriers = entities.iter().map(|(id, entity)| (*id, entity.relations.carrier));
        let riders: Vec<_> = carriers
            .filter(|(_, carrier)| *carrier != 0 && entities.contains_key(carrier))
            .collect();
        for (rider, carrier) in &riders {
            let cell = entities[carrier].cell;
            entities.entry(*rider).and_modify(|rider| rider.cell = cell);
        }
        Self { entities, riders, view_cells: census.view_cells as i32, tolerance: census.tolerance }
    }
}

/// Pairs views with censuses, whichever comes first.
#[derive(Default)]
pub(crate) struct Checker {
    censuses: VecDeque<(Moment, Truth)>,
    views: VecDeque<(Moment, View)>,
    /// How many views bots have offered, and the epochs in which each zone has sent a census.
    offered: u64,
    epochs: BTreeMap<String, BTreeSet<u64>>,
    pub result: Comparison,
}

impl Checker {
    pub(crate) fn add_census(&mut self, moment: Moment, census: Census) {
        self.epochs.entry(moment.0.clone()).or_default().insert(moment.1);
        let truth = Truth::new(census);
        self.views.retain(|(at, view)| {
            if *at == moment {
                self.result.add(&truth, view);
            }
            *at != moment
        });
        self.censuses.truncate(MAX_CENSUSES);
        self.censuses.push_front((moment, truth));
    }

    /// Says how much was compared. It is an error if that is too little for the result to mean much.
    pub(crate) fn coverage(&self, zones: &[&str]) -> Result<String, String> {
        let share = format!("{} of {} views", self.result.views, self.offered);
        match zones.iter().find(|zone| !self.epochs.contains_key(**zone)) {
            Some(silent) => Err(format!("{silent} sent no truth")),
            None if 4 * self.result.views > self.offered => Ok(share),
            None => Err(share),
        }
    }

    pub(crate) fn restarted(&self) -> Vec<String> {
        self.epochs
            .iter()
            .filter(|(_, epochs)| epochs.len() > 1)
            .map(|(zone, _)| zone.clone())
            .collect()
    }

    /// Copies of instanced zones are not watched.
    pub(crate) fn add_view(&mut self, moment: Moment, view: View) {
        if throng_proto::zone_name::is_copy(&moment.0) {
            return;
        }
        self.offered += 1;
        match self.censuses.iter().find(|(at, _)| *at == moment) {
            Some((_, truth)) => self.result.add(truth, &view),
            None => {
                self.views.truncate(MAX_VIEWS);
                self.views.push_front((moment, view));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ghosts_gaps_wrong_places_and_false_cells_are_all_found() {
        let truth = Truth::new(Census {
            cell_size: 32.0,
            cell_margin: 2.0,
            view_cells: 3,
            tolerance: 0.0,
            ids: vec![1, 2, 3, 4, 5],
            positions: [0.0, 10.0, 500.0, 500.0, 2.0].map(|x| [x, 0.0, 0.0]).concat(),
            cells: [0, 0, 15, 0, 0].map(|x| [x, 0, 0]).concat(),
            relations: [(5, Relations { hidden: true, ..Default::default() })].into(),
        });
        let mut result = Comparison::default();
        let seen = [(1, 0.5), (3, 500.0), (4, 500.0), (5, 2.0), (9, 0.0)];
        result.add(&truth, &View { me: 1, entities: seen.map(|(id, x)| (id, Vec3::X * x)).into() });
        assert_eq!(
            result,
            Comparison {
                views: 1,
                visible: 5,
                ghosts: 4,
                missing: 1,
                max_error_metres: 0.5,
                tolerance_metres: 0.0
            }
        );
    }

    #[test]
    fn a_silent_zone_few_compared_views_and_a_restart_are_all_found() {
        let census = || Census {
            cell_size: 32.0,
            ids: vec![1],
            positions: vec![0.0; 3],
            cells: vec![0; 3],
            ..Census::default()
        };
        let view = || View { me: 1, entities: vec![(1, Vec3::ZERO)] };
        let mut checker = Checker::default();
        checker.add_census(("a".into(), 1, 0), census());
        (0..3).for_each(|tick| checker.add_view(("a".into(), 1, tick), view()));
        assert_eq!(checker.coverage(&["a"]), Ok("1 of 3 views".into()));
        assert_eq!(checker.coverage(&["a", "b"]), Err("b sent no truth".into()));
        checker.add_view(("a".into(), 1, 3), view());
        assert_eq!(checker.coverage(&["a"]), Err("1 of 4 views".into()));

        assert!(checker.restarted().is_empty());
        checker.add_census(("a".into(), 2, 0), census());
        assert_eq!(checker.restarted(), ["a"]);
    }
}
