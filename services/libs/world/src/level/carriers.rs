//! Decks, and where their carriers have been of late.

use std::{collections::VecDeque, fmt, sync::Arc};

use glam::{Vec3, vec3};
use throng_nav::{BakeError, BakeSettings, Collision, Geometry, NavMesh};
use throng_proto::Motion;

use crate::{DataError, npcs::Ground};

const MAX_REACH_M: f32 = 100.0;
/// Paths on a deck are searched within the tick.
const MAX_POLYGONS: usize = 5000;
/// A rider may be this far beside or below a deck, and this far above it.
const MARGIN_M: f32 = 1.0;
const HEADROOM_M: f32 = 10.0;

/// The solid shape of a boat or a lift, relative to its carrier: +Z is where that faces.
///
/// Making one bakes a navmesh for NPCs, so do it once, and not in every rule that needs it. Clones share it.
#[derive(Clone)]
pub struct Deck {
    collision: Arc<Collision>,
    /// `None` if it is too small to walk about on.
    mesh: Option<Arc<NavMesh>>,
}

impl Deck {
    /// It fails for a shape that reaches over 100 m from its origin, or whose navmesh has over 5,000 polygons.
    pub fn new(geometry: &Geometry) -> Result<Self, DataError> {
        let mut deck = Self { collision: Arc::new(Collision::new(geometry)?), mesh: None };
        let (min, max) = deck.collision.bounds();
        if min.abs().max(max.abs()).length() > MAX_REACH_M {
            return Err(format!("a deck must lie within {MAX_REACH_M} m of its origin, and this is from {min} to {max}").into());
        }
        let mesh = match throng_nav::bake(&deck.collision, &BakeSettings::default(), &|_, _| {}) {
            Err(BakeError::NoGround { .. }) => return Ok(deck),
            baked => NavMesh::new(&baked?, &[])?,
        };
        if mesh.polygon_count() > MAX_POLYGONS {
            return Err(format!(
                "the deck's navmesh has over {MAX_POLYGONS} polygons; give it a simpler shape"
            )
            .into());
        }
        deck.mesh = Some(Arc::new(mesh));
        Ok(deck)
    }

    pub(crate) fn collision(&self) -> &Collision {
        &self.collision
    }

    /// The corners of the space in which a rider may be.
    pub(crate) fn bounds(&self) -> (Vec3, Vec3) {
        let (min, max) = self.collision.bounds();
        (min - MARGIN_M, max + vec3(MARGIN_M, HEADROOM_M, MARGIN_M))
    }

    pub(crate) fn holds(&self, position: Vec3) -> bool {
        let (min, max) = self.bounds();
        position.cmpge(min).all() && position.cmple(max).all()
    }

    /// From the origin to the furthest place that it holds.
    pub(crate) fn reach(&self) -> f32 {
        let (min, max) = self.bounds();
        min.abs().max(max.abs()).length()
    }

    /// The nearest place at the same height that is over the deck itself, and not in the margin around it.
    pub(crate) fn inward_from(&self, position: Vec3) -> Vec3 {
        let (min, max) = self.collision.bounds();
        let inset = ((max - min) / 2.0).min(Vec3::splat(0.3));
        position.max(min + inset).min(max - inset).with_y(position.y)
    }

    pub(crate) fn ground(&self) -> Ground {
        Ground::new(self.mesh.clone(), self.bounds())
    }
}

impl fmt::Debug for Deck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (min, max) = self.collision.bounds();
        write!(f, "Deck(from {min} to {max})")
    }
}

pub(crate) struct Carrier {
    pub deck: Deck,
    /// Where its riders are saved, and go if it vanishes.
    pub landing: Vec3,
    /// At the end of each recent tick, the newest first.
    pub past: VecDeque<Motion>,
}

impl Carrier {
    /// A client draws a carrier this far in the past at most.
    pub(crate) const PAST_MS: u64 = 2000;
}

/// A step onto a carrier, off one, or between two. The client took it among carriers as it drew them, some
/// time ago. This is how they stood at the recent moment that makes the step shortest.
pub(crate) struct Transfer {
    /// The world's stands still at the origin.
    pub from: Motion,
    pub to: Motion,
}

impl Transfer {
    /// Each end is a position, and the carrier that it is relative to.
    pub(crate) fn shortest(ends: [(Vec3, Option<&Carrier>); 2]) -> Self {
        let pose = |carrier: Option<&Carrier>, age: usize| {
            carrier
                .and_then(|carrier| carrier.past.get(age).or(carrier.past.back()))
                .copied()
                .unwrap_or_default()
        };
        let step = |age: usize| {
            let [from, to] = ends
                .map(|(at, carrier)| Motion::at(at, 0.0).carried_by(&pose(carrier, age)).position);
            to - from
        };
        let ticks =
            ends.iter().map(|(_, carrier)| carrier.map_or(1, |carrier| carrier.past.len())).max();
        let moments = (0..ticks.unwrap_or(1)).map(|age| {
            let (newer, change) = (step(age), step(age + 1) - step(age));
            let share =
                (-newer.dot(change) / change.length_squared().max(f32::EPSILON)).clamp(0.0, 1.0);
            (age, share, (newer + change * share).length())
        });
        let (age, share, _) = moments.min_by(|a, b| a.2.total_cmp(&b.2)).unwrap_or_default();
        let [from, to] = ends.map(|(_, carrier)| {
            let (mut between, older) = (pose(carrier, age), pose(carrier, age + 1));
            between.position = between.position.lerp(older.position, share);
            between.heading += Motion::turn(between.heading, older.heading) * share;
            between
        });
        Self { from, to }
    }
}
