//! A game that has a level and no rules, and notes where its players are whenever it is called.

use std::sync::Arc;

use throng::{
    ClientMove, DataError, EntityId, Game, Geometry, Mobility, Outcome, Refusal, Vec3, Zone,
};

pub const RUN_SPEED: f32 = 5.0;

#[derive(Clone, Default)]
pub struct Arena {
    /// Under the name "level".
    pub level: Arc<Geometry>,
    /// `None` unless places are to be noted.
    pub seen: Option<Vec<Vec3>>,
    /// The hook refuses moves to a greater x.
    pub fence_x: Option<f32>,
}

impl Arena {
    fn look(&mut self, zone: &Zone<Self>) -> Outcome {
        if let Some(seen) = &mut self.seen {
            seen.extend(zone.players().filter_map(|player| zone.position(player).ok()));
        }
        Ok(())
    }
}

impl Game for Arena {
    type Data = ();

    fn world(&self) -> &str {
        ""
    }

    fn collision(&self, name: &str) -> Result<Option<Geometry>, DataError> {
        Ok((name == "level").then(|| Geometry::clone(&self.level)))
    }

    fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome {
        Ok(())
    }

    fn encode(&self, (): &()) -> Vec<u8> {
        Vec::new()
    }

    fn decode(&self, _: &[u8]) -> Result<(), DataError> {
        Ok(())
    }

    fn arrived(&mut self, zone: &mut Zone<Self>, player: EntityId) -> Outcome {
        zone.set_mobility(player, Mobility::walking(RUN_SPEED))
    }

    fn moving(&mut self, _: &mut Zone<Self>, _: EntityId, step: &ClientMove) -> Outcome {
        if let Some(seen) = &mut self.seen {
            seen.push(step.to.position);
        }
        match self.fence_x {
            Some(x) if step.to.position.x > x => Err(Refusal::new(1, "FENCED", "no further")),
            _ => Ok(()),
        }
    }

    fn action(&mut self, zone: &mut Zone<Self>, _: EntityId, _: &[u8]) -> Outcome {
        self.look(zone)
    }

    fn tick(&mut self, zone: &mut Zone<Self>) -> Outcome {
        self.look(zone)
    }
}
