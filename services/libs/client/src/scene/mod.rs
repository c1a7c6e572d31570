//! What the game draws: the replica's past, a little behind the newest tick, without gaps in motion
//! or floods of events.

mod clock;
mod pacing;
mod track;

use std::collections::VecDeque;

use glam::Vec3;
use rustc_hash::FxHashMap;
use throng_proto::{Motion, v1::Trajectory};

use self::{
    clock::Clock,
    pacing::{Pacing, Rank},
    track::{Timing, Track},
};
use crate::{
    Effect, Error, Event,
    replica::{Change, Known, violation},
};

/// Changes that may wait for the drawn time, which a damaged tick number can put out of reach.
const MAX_TIMELINE: usize = 1_000_000;

/// An entity that has entered.
#[derive(Debug)]
pub struct Entity(Known);

impl Entity {
    /// The game's number for what sort of thing this is.
    pub fn kind(&self) -> u32 {
        self.0.kind
    }

    /// Whether it is a corpse or scenery.
    pub fn is_inert(&self) -> bool {
        self.0.inert
    }

    /// A slot of its public state. One that is not set is empty.
    pub fn slot(&self, index: u32) -> &[u8] {
        self.0.slots.iter().find(|slot| slot.index == index).map_or(&[], |slot| &slot.data)
    }
}

enum Paced {
    Enter(u32),
    Effect(Effect),
}

pub struct Scene {
    tick_ms: f64,
    gravity: f32,
    clock: Clock,
    /// Each track, and how many enters it serves whose leave has not been drawn.
    tracks: FxHashMap<u32, (Track, u32)>,
    /// Changes that the drawn time has not reached.
    timeline: VecDeque<(f64, Change)>,
    pacing: Pacing<Paced>,
    /// Entities whose enter waits for its frame, and those that have had it.
    waiting: FxHashMap<u32, Known>,
    shown: FxHashMap<u32, Entity>,
}

impl Scene {
    pub(crate) fn new(tick_ms: u32, gravity: f32) -> Self {
        let mut clock = Clock::default();
        clock.interval_ms = tick_ms.into();
        clock.restart();
        let (tracks, waiting, shown) = Default::default();
        Self {
            tick_ms: tick_ms.into(),
            gravity,
            clock,
            tracks,
            timeline: VecDeque::new(),
            pacing: Pacing::default(),
            waiting,
            shown,
        }
    }

    /// Every entity that has entered and not left, in no particular order.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = (u32, &Entity)> {
        self.shown.iter().map(|(id, entity)| (*id, entity))
    }

    pub fn entity(&self, id: u32) -> Option<&Entity> {
        self.shown.get(&id)
    }

    /// The zone time to draw this frame at, in milliseconds. It never runs backwards within a zone.
    pub fn time_ms(&self) -> f64 {
        self.clock.drawn_ms
    }

    /// How far the drawn time is behind the newest tick. It is negative while the client is starved.
    pub fn delay_ms(&self) -> f64 {
        self.clock.newest_ms - self.clock.drawn_ms
    }

    /// The time between frames that the server last announced.
    pub fn interval_ms(&self) -> f64 {
        self.clock.interval_ms
    }

    /// Where to draw an entity this frame, which way it faces, and how it is moving. It is in world
    /// coordinates, also for a rider, whose carrier a sound server always sends too.
    pub fn motion(&self, id: u32) -> Option<Motion> {
        let (carrier, motion) = self.drawn(id)?;
        self.in_world(carrier, motion, self.clock.drawn_ms)
    }

    /// What an entity rides this frame, and its motion relative to that, which says whether it walks.
    pub fn aboard(&self, id: u32) -> Option<(u32, Motion)> {
        self.drawn(id).filter(|(carrier, _)| *carrier != 0)
    }

    pub fn position(&self, id: u32) -> Option<Vec3> {
        self.motion(id).map(|motion| motion.position)
    }

    /// Where an entity is at a zone time, from half a second before `time_ms` on.
    pub fn position_at(&self, id: u32, time_ms: f64) -> Option<Vec3> {
        self.shown.get(&id)?;
        let (carrier, motion) = self.on_track(id, time_ms)?;
        self.in_world(carrier, motion, time_ms).map(|motion| motion.position)
    }

    fn drawn(&self, id: u32) -> Option<(u32, Motion)> {
        self.shown.get(&id)?;
        let (carrier, mut motion) = self.on_track(id, self.clock.drawn_ms)?;
        if self.clock.airborne_ms > self.clock.drawn_ms {
            let (later_carrier, later) = self.on_track(id, self.clock.airborne_ms)?;
            if later_carrier == carrier && (motion.floor.is_some() || later.floor.is_some()) {
                (motion.position.y, motion.floor) = (later.position.y, later.floor);
            }
        }
        Some((carrier, motion))
    }

    fn on_track(&self, id: u32, time_ms: f64) -> Option<(u32, Motion)> {
        self.tracks.get(&id)?.0.at(time_ms, self.gravity)
    }

    fn in_world(&self, carrier: u32, motion: Motion, time_ms: f64) -> Option<Motion> {
        if carrier == 0 {
            Some(motion)
        } else {
            Some(motion.carried_by(&self.on_track(carrier, time_ms)?.1))
        }
    }

    /// For an entity that gets on or off a carrier.
    fn transfer(&mut self, id: u32, trajectory: &Trajectory, timing: Timing) {
        let Some((mut track, enters)) = self.tracks.remove(&id) else { return };
        let old_carrier = track.carrier();
        track.push(trajectory, timing, |old, time_ms| {
            let in_world = self.in_world(old_carrier, old, time_ms)?;
            match trajectory.carrier {
                0 => Some(in_world),
                carrier => Some(in_world.relative_to(&self.on_track(carrier, time_ms)?.1)),
            }
        });
        self.tracks.insert(id, (track, enters));
    }

    /// Everything leaves at once, as at a change of zone.
    pub(crate) fn clear(&mut self, events: &mut Vec<Event>) {
        events.extend(self.shown.keys().map(|id| Event::Left(*id)));
        let interval_ms = self.clock.interval_ms;
        *self = Self::new(self.tick_ms as u32, self.gravity);
        self.clock.interval_ms = interval_ms;
    }

    pub(crate) fn add(
        &mut self,
        tick: u32,
        changes: impl Iterator<Item = Change>,
    ) -> Result<(), Error> {
        let received_ms = f64::from(tick) * self.tick_ms;
        let timing = Timing {
            tick_ms: self.tick_ms,
            gravity: self.gravity,
            received_ms,
            drawn_ms: self.clock.drawn_ms,
        };
        // These wait, since their carriers may enter later in the tick.
        let mut transfers = Vec::new();
        for change in changes {
            match &change {
                Change::Moved(id, trajectory) => {
                    match self.tracks.get_mut(id) {
                        Some((track, _)) if track.carrier() == trajectory.carrier => {
                            track.push(trajectory, timing, |old, _| Some(old))
                        }
                        _ => transfers.push((*id, *trajectory)),
                    }
                    continue;
                }
                Change::Entered(id, known) => {
                    let (track, enters) = self.tracks.entry(*id).or_default();
                    track.push(&known.trajectory, timing, |_, _| None);
                    *enters += 1;
                }
                _ => {}
            }
            if self.timeline.len() == MAX_TIMELINE {
                return Err(violation(format!("{MAX_TIMELINE} changes wait to be drawn")));
            }
            self.timeline.push_back((received_ms, change));
        }
        transfers.iter().for_each(|(id, trajectory)| self.transfer(*id, trajectory, timing));
        Ok(())
    }

    pub(crate) fn frame_arrived(&mut self, last_tick: u32, interval_ms: u32, local_ms: f64) {
        if interval_ms != 0 {
            self.clock.interval_ms = interval_ms.min(2000).into();
        }
        self.clock.observe(f64::from(last_tick) * self.tick_ms, local_ms);
    }

    pub(crate) fn advance(&mut self, local_ms: f64, events: &mut Vec<Event>) {
        self.clock.advance(local_ms);
        while let Some((_, change)) =
            self.timeline.pop_front_if(|(due_ms, _)| *due_ms <= self.clock.drawn_ms)
        {
            self.reach(change, events);
        }
        for paced in self.pacing.next_frame() {
            match paced {
                Paced::Enter(id) => self.show(id, events),
                Paced::Effect(mut effect) => {
                    // An enter comes before any other word of its entity.
                    effect
                        .source
                        .into_iter()
                        .chain(effect.target)
                        .for_each(|id| self.show(id, events));
                    effect.source = effect.source.filter(|id| self.shown.contains_key(id));
                    if effect
                        .target
                        .or(effect.source)
                        .is_some_and(|id| self.shown.contains_key(&id))
                    {
                        events.push(Event::Effect(effect));
                    }
                }
            }
        }
    }

    fn reach(&mut self, change: Change, events: &mut Vec<Event>) {
        match change {
            Change::Entered(id, known) => {
                self.pacing
                    .add(if known.inert { Rank::Inert } else { Rank::Living }, Paced::Enter(id));
                self.waiting.insert(id, known);
            }
            Change::Restated(id, slot) => {
                if let Some(entity) = self.shown.get_mut(&id) {
                    events.push(Event::Changed { id, slot: slot.index });
                    entity.0.set_slot(slot);
                } else if let Some(known) = self.waiting.get_mut(&id) {
                    known.set_slot(slot);
                }
            }
            Change::Left(id) => {
                self.waiting.remove(&id);
                events.extend(self.shown.remove(&id).map(|_| Event::Left(id)));
                self.tracks.entry(id).and_modify(|(_, enters)| *enters -= 1);
                if self.tracks.get(&id).is_some_and(|(_, enters)| *enters == 0) {
                    self.tracks.remove(&id);
                }
            }
            Change::Effect(effect) => {
                self.pacing.add(
                    if effect.urgent { Rank::UrgentEffect } else { Rank::Effect },
                    Paced::Effect(effect),
                );
            }
            Change::Moved(..) => {}
        }
    }

    /// Does nothing if the entity has been shown already, or has left while it waited.
    fn show(&mut self, id: u32, events: &mut Vec<Event>) {
        if let Some(known) = self.waiting.remove(&id) {
            self.shown.insert(id, Entity(known));
            events.push(Event::Entered(id));
        }
    }
}
