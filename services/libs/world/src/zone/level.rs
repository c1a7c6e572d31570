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

/// # The level
///
/// ```
/// # use throng_world::*;
/// fn pull_lever<G: Game>(zone: &mut Zone<G>, player: EntityId, lever: EntityId) -> Outcome {
///     if !zone.sees(player, lever) || !zone.has_line_of_sight(player, lever) {
///         return Err(Refusal::new(1, "NO_LEVER", "there is no lever in sight"));
///     }
///     let is_shut = zone.is_obstacle_on("gate");
///     zone.set_obstacle("gate", !is_shut)?;
///     // Clients learn of the gate only from the game.
///     zone.set_state(lever, 0, vec![u8::from(!is_shut)])
/// }
/// ```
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

    /// Switches one of the world file's obstacles on or off. While it is on, it stops rays, players and NPCs. Each
    /// copy of a zone has its own switches, and none is saved.
    ///
    /// Players' moves are refused from half a second after it shuts, since their clients hear of that late. A body
    /// that is inside it can walk out. NPCs whose paths cross it stop and plan again, and a chaser that finds no
    /// other way gives up after about 4 s.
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
    ///
    /// A zone holds 1,024, with names of 128 bytes at most.
    ///
    /// ```
    /// # use throng_world::*;
    /// # use glam::Vec3;
    /// fn add_ladder<G: Game>(zone: &mut Zone<G>) -> Outcome {
    ///     let ladder = Cuboid::new(Vec3::new(4.8, 0.0, 7.5), Vec3::new(5.0, 8.0, 8.5));
    ///     zone.set_support("ladder", Some(ladder))
    /// }
    /// ```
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
