//! Boats and lifts, and who rides them.

use glam::Vec3;
use throng_proto::{Code, Motion};

use super::{Zone, no_such};
use crate::{
    Class, Deck, EntityId, Game, Outcome, Refusal,
    level::{Carrier, Place},
    refusal::within_limit,
};

const MAX_CARRIERS: usize = 256;

/// # Carriers
///
/// [`Zone::position`], [`Zone::within`], watches and chases go by world coordinates, also for riders. A rider is
/// seen by whoever sees its carrier's origin, and sees from there. An NPC aboard walks, patrols and chases on the
/// deck, and only a rule takes it on or off.
impl<G: Game> Zone<G> {
    /// Makes an entity a carrier, which [`Zone::set_motion`] moves with all its riders. Give that its heading and
    /// its true velocity. It turns about Y only, and cannot be a player, hidden or a rider. A zone holds 256.
    ///
    /// Players get on and off by themselves. A rider is saved at `landing`, so that is where it is after a logout,
    /// a crash or a zone's move. It goes there too if the carrier is despawned. A dropped connection that resumes
    /// finds it still aboard. Call this again to change the landing, as a ferry would at each pier.
    ///
    /// ```
    /// # use throng_world::*;
    /// # use glam::Vec3;
    /// const RAFT: u32 = 5;
    ///
    /// // Call it once, before the game runs.
    /// fn raft_deck() -> Result<Deck, DataError> {
    ///     let planks = Cuboid::new(Vec3::new(-2.0, -0.3, -3.0), Vec3::new(2.0, 0.0, 3.0));
    ///     Deck::new(&Geometry::of_cuboids([planks]))
    /// }
    ///
    /// fn launch<G: Game<Data = ()>>(zone: &mut Zone<G>, deck: &Deck, quay: Vec3) -> Outcome {
    ///     let mooring = quay + Vec3::X * 3.0;
    ///     let raft = zone.spawn(NewEntity::inert(RAFT, mooring), ())?;
    ///     zone.set_carrier(raft, deck, quay)?;
    ///     zone.set_motion(raft, Motion::moving(mooring, Vec3::Z * 2.0))
    /// }
    /// ```
    pub fn set_carrier(&mut self, id: EntityId, deck: &Deck, landing: Vec3) -> Outcome {
        let motion = self.motion(id).ok_or_else(|| no_such(id))?;
        if self.class(id) == Some(Class::Player)
            || self.is_hidden(id)
            || self.space.carrier_of(id).is_some()
        {
            return Err(not_allowed("a carrier cannot be a player, hidden or a rider"));
        }
        self.check_motion(&Motion::at(landing, 0.0))?;
        let carriers = &mut self.scenery.carriers;
        within_limit(
            "carriers in the zone",
            carriers.len() + usize::from(!carriers.contains_key(&id)),
            MAX_CARRIERS,
        )?;
        let past = carriers.remove(&id).map_or_else(|| [motion].into(), |carrier| carrier.past);
        carriers.insert(id, Carrier { deck: deck.clone(), landing, past });
        self.space.set_carrier(id, deck.reach());
        Ok(())
    }

    /// Like [`Zone::set_motion`], but relative to a carrier, which the entity rides from now on. An NPC that gets
    /// on or off loses its routine. The points of one that it is given aboard are relative to the carrier too.
    pub fn put_aboard(&mut self, id: EntityId, carrier: EntityId, motion: Motion) -> Outcome {
        if !self.scenery.carriers.contains_key(&carrier) {
            return Err(Refusal::with_code(
                Code::NO_SUCH_ENTITY,
                format!("there is no carrier {carrier}"),
            ));
        }
        if self.scenery.carriers.contains_key(&id) {
            return Err(not_allowed("a carrier cannot ride another"));
        }
        self.place_by_rule(id, Place { carrier: Some(carrier), motion })
    }

    /// What an entity rides, and its motion relative to that.
    pub fn aboard(&self, id: EntityId) -> Option<(EntityId, Motion)> {
        self.space.carrier_of(id).zip(self.space.own_motion(id))
    }

    pub fn riders(&self, carrier: EntityId) -> Vec<EntityId> {
        self.space.riders(carrier)
    }

    /// At the end of a tick.
    pub(crate) fn remember_carriers(&mut self) {
        let ticks = self.world.constants.ticks(Carrier::PAST_MS) as usize;
        for (id, carrier) in &mut self.scenery.carriers {
            carrier.past.truncate(ticks);
            carrier.past.push_front(self.space.motion(*id).unwrap_or_default());
        }
    }

    /// Sends the riders to the landing. It does nothing for an entity that is no carrier.
    pub(crate) fn end_carrier(&mut self, id: EntityId) {
        let Some(landing) = self.scenery.carriers.get(&id).map(|carrier| carrier.landing) else {
            return;
        };
        // A body may have coasted off, while its client's last move is still aboard.
        let players = self
            .players
            .iter()
            .filter(|(_, player)| player.move_checker.last.place.carrier == Some(id));
        let mut riders: Vec<EntityId> = players.map(|(id, _)| *id).chain(self.riders(id)).collect();
        riders.sort_unstable();
        riders.dedup();
        for rider in riders {
            let heading = self.motion(rider).map_or(0.0, |motion| motion.heading);
            self.place(rider, Motion::at(landing, heading).into());
            self.space.mark_teleported(rider);
        }
        self.scenery.carriers.remove(&id);
    }
}

pub(super) fn not_allowed(detail: &str) -> Refusal {
    Refusal::with_code(Code::NOT_ALLOWED, detail)
}
