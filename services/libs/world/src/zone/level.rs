//! What rules can ask of the level, and change in it.

use glam::Vec3;
use throng_nav::{Cuboid, Hit};
use throng_proto::{Code, Motion};

use super::Zone;
use crate::{EntityId, Game, Outcome, Refusal, level::Blocker, refusal::within_limit};

const MAX_SUPPORTS: usize = 1024;
const MAX_NAME_BYTES: usize = 128;
/// Eyes are at this share of the agent's height.
const EYE_SHARE: f32 = 0.9;

/// Where a ray meets something solid.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    pub position: Vec3,
    /// Of length 1, on the side that the ray came from.
    pub normal: Vec3,
    /// From the ray's start.
    pub distance: f32,
    /// What was hit, unless it is the level itself.
    pub obstacle: Option<String>,
    pub carrier: Option<EntityId>,
}

impl From<Hit> for RayHit {
    fn from(Hit { position, normal, distance }: Hit) -> Self {
        Self { position, normal, distance, obstacle: None, carrier: None }
    }
}

impl<G: Game> Zone<G> {
    /// The first solid thing between two points: the level, an obstacle that is on, or a deck. Entities
    /// stop no ray.
    pub fn ray(&self, from: Vec3, to: Vec3) -> Option<RayHit> {
        let on_level = self.scenery.solids(None).and_then(|level| level.ray(from, to)).map(
            |(hit, obstacle)| RayHit {
                obstacle: obstacle.map(|index| self.plan.level.obstacles[index].name.clone()),
                ..hit.into()
            },
        );
        self.hits_on_decks(from, to)
            .chain(on_level)
            .min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// Whether nothing solid is between two entities' eyes, which are at nine tenths of the agent's height.
    /// It knows nothing of hiding or range: see [`Zone::sees`].
    pub fn has_line_of_sight(&self, viewer: EntityId, id: EntityId) -> bool {
        let eyes =
            |id| Some(self.motion(id)?.position + Vec3::Y * EYE_SHARE * self.scenery.agent.height);
        let Some((from, to)) = eyes(viewer).zip(eyes(id)) else { return false };
        self.scenery.solids(None).is_none_or(|level| level.is_clear(from, to))
            && self.hits_on_decks(from, to).next().is_none()
    }

    /// The first solid thing straight below a point, within the zone. The search starts a step's height above
    /// the point, so it finds the ground for feet that have sunk into it.
    pub fn ground_below(&self, point: Vec3) -> Option<Vec3> {
        let from = point + Vec3::Y * self.scenery.agent.climb;
        let hit = self.ray(from, point.with_y(self.plan.min.y.min(point.y) - 0.01))?;
        Some(hit.position)
    }

    /// Switches one of the world file's obstacles on or off. NPCs whose paths cross it plan again. Players' moves
    /// are refused from half a second later, since their clients hear of it late.
    pub fn set_obstacle(&mut self, name: &str, on: bool) -> Outcome {
        let (index, now_ms) = (self.obstacle_index(name)?, self.space.now_ms());
        if on == self.is_obstacle_on(name) {
            return Ok(());
        }
        if on {
            self.scenery.blockers.push(Blocker::new(&self.plan.level, index, now_ms));
            self.scenery
                .coasting
                .values_mut()
                .for_each(|until_ms| *until_ms = now_ms.min(*until_ms));
        } else {
            self.scenery.blockers.retain(|blocker| blocker.index != index);
        }
        self.npcs.set_blockers(&self.scenery.blockers, &mut self.space);
        Ok(())
    }

    pub fn is_obstacle_on(&self, name: &str) -> bool {
        self.scenery
            .blockers
            .iter()
            .any(|blocker| self.plan.level.obstacles[blocker.index].name == name)
    }

    /// An obstacle's shape, which the game may want to show to its clients.
    pub fn obstacle(&self, name: &str) -> Outcome<Cuboid> {
        Ok(self.plan.level.obstacles[self.obstacle_index(name)?].shape)
    }

    /// Marks a place, such as a pool or a ladder, in which players may rise, sink and stay at any height, at their
    /// running speed. It replaces the one with the same name, and `None` takes that away.
    pub fn set_support(&mut self, name: &str, volume: Option<Cuboid>) -> Outcome {
        let supports = &mut self.scenery.supports;
        match volume {
            Some(volume) => {
                within_limit("bytes in a support's name", name.len(), MAX_NAME_BYTES)?;
                within_limit(
                    "supports in the zone",
                    supports.len() + usize::from(!supports.contains_key(name)),
                    MAX_SUPPORTS,
                )?;
                supports.insert(name.to_owned(), volume)
            }
            None => supports.remove(name),
        };
        Ok(())
    }

    fn obstacle_index(&self, name: &str) -> Outcome<usize> {
        let index = self.plan.level.obstacles.iter().position(|obstacle| obstacle.name == name);
        index.ok_or_else(|| {
            Refusal::with_code(Code::NO_SUCH_OBSTACLE, format!("the zone has no obstacle {name:?}"))
        })
    }

    fn hits_on_decks(&self, from: Vec3, to: Vec3) -> impl Iterator<Item = RayHit> {
        self.scenery.carriers.iter().filter_map(move |(id, carrier)| {
            let pose = self.motion(*id)?;
            if from.midpoint(to).distance(pose.position)
                > from.distance(to) / 2.0 + carrier.deck.reach()
            {
                return None;
            }
            let [start, end] =
                [from, to].map(|point| Motion::at(point, 0.0).relative_to(&pose).position);
            let hit = carrier.deck.collision().hit(start, end)?;
            let position = Motion::at(hit.position, 0.0).carried_by(&pose).position;
            let normal = glam::Quat::from_rotation_y(pose.heading.to_radians()) * hit.normal;
            Some(RayHit { position, normal, carrier: Some(*id), ..hit.into() })
        })
    }
}
