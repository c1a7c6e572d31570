//! What is solid in a zone: its level, the obstacles that are on, and its carriers' decks.

mod carriers;
mod coasting;
mod places;
mod solids;

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec3;
use rustc_hash::FxHashMap;
use throng_nav::{Agent, Collision, Cuboid, NavMesh};

pub use self::carriers::Deck;
pub(crate) use self::{
    carriers::{Carrier, Transfer},
    coasting::{Coast, Coaster},
    places::{Place, Places},
    solids::{Blocker, Solids},
};
use crate::{EntityId, plan::LevelPlan};

/// What is loaded once for a zone, and shared by all its runs and copies.
#[derive(Clone, Debug, Default)]
pub struct Level {
    pub collision: Option<Arc<Collision>>,
    pub mesh: Option<Arc<NavMesh>>,
}

/// A level, and what one run of a zone has made of it.
pub(crate) struct Scenery {
    collision: Option<Arc<Collision>>,
    pub agent: Agent,
    /// The obstacles that are on.
    pub blockers: Vec<Blocker>,
    /// Water, ladders and the like, by name.
    pub supports: BTreeMap<String, Cuboid>,
    pub carriers: BTreeMap<EntityId, Carrier>,
    /// The bodies that move on by themselves and must not pass walls, each with the time until which its way is clear.
    pub coasting: FxHashMap<EntityId, i64>,
}

impl Scenery {
    pub(crate) fn new(collision: Option<Arc<Collision>>, plan: &LevelPlan) -> Self {
        let on = plan.obstacles.iter().enumerate().filter(|(_, obstacle)| obstacle.starts_on);
        Self {
            collision,
            agent: plan.agent,
            blockers: on.map(|(index, _)| Blocker::new(plan, index, i64::MIN)).collect(),
            supports: BTreeMap::new(),
            carriers: BTreeMap::new(),
            coasting: FxHashMap::default(),
        }
    }

    /// A carrier's deck, or else the level. `None` in a zone without one.
    #[inline]
    pub(crate) fn solids(&self, carrier: Option<EntityId>) -> Option<Solids<'_>> {
        Some(match carrier {
            Some(carrier) => {
                Solids::new(self.carriers.get(&carrier)?.deck.collision(), &[], self.agent)
            }
            None => Solids::new(self.collision.as_deref()?, &self.blockers, self.agent),
        })
    }

    /// Whether a body is in water or on a ladder, from its feet to its head.
    pub(crate) fn supports(&self, feet: Vec3) -> bool {
        let Agent { radius, height, climb, .. } = self.agent;
        // A controller keeps a little way off the wall that a ladder is on.
        let reach = 1.5 * radius;
        self.supports.values().any(|volume| volume.grown(reach, height, climb).contains(feet))
    }
}
