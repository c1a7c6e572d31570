//! A player's side of the protocol in the world, without I/O or a clock: frames and times go in,
//! events and messages come out.

use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use throng_proto::{
    Code, MAX_CLIENT_MESSAGE_BYTES, Motion,
    packed::Physics,
    v1::{self, Ack, Action, ClientMessage, Frame, Logout, Pace, item::Kind},
};

use crate::{
    Error, Event, Scene,
    lobby::LOBBY_REQUEST,
    outline,
    replica::{Change, Replica, violation},
    steering::Steering,
};

/// An acknowledgement goes with any other message, or alone after this long.
const ACK_MS: f64 = 280.0;
/// Room in a message for what goes beside an action.
const MAX_ACTION_BYTES: usize = MAX_CLIENT_MESSAGE_BYTES - 16;

/// A tick or a snapshot that has just been applied.
#[derive(Clone, Copy, Debug)]
pub struct Arrival<'a> {
    pub zone: &'a str,
    pub epoch: u64,
    pub tick: u32,
    pub unix_us: u64,
    pub local_ms: f64,
    pub snapshot: bool,
}

/// All times are milliseconds on one steady clock of the caller's.
pub struct Session {
    tick_ms: u32,
    gravity: f32,
    draws: bool,
    place: Option<(String, u64)>,
    me: Option<u32>,
    replica: Replica,
    changes: Vec<Change>,
    scene: Scene,
    steering: Steering,
    /// The newest tick, and whether it is still to be acknowledged.
    newest: (u32, bool),
    acknowledged_ms: f64,
    events: Vec<Event>,
    outgoing: Vec<ClientMessage>,
    last_request: u32,
    /// The account's characters, once the connection is back in the lobby.
    pub(crate) lobby: Option<Vec<v1::Character>>,
    ended: bool,
}

impl Session {
    /// With the two numbers from the server's welcome.
    #[doc(hidden)]
    pub fn new(tick_ms: u32, gravity: f32) -> Self {
        Self {
            tick_ms,
            gravity,
            draws: true,
            place: None,
            me: None,
            replica: Replica::default(),
            changes: Vec::new(),
            scene: Scene::new(tick_ms, gravity),
            steering: Steering::default(),
            newest: (0, false),
            acknowledged_ms: f64::NEG_INFINITY,
            events: Vec::new(),
            outgoing: Vec::new(),
            last_request: 0,
            lobby: None,
            ended: false,
        }
    }

    /// Makes the session ignore other entities, which saves a bot most of its work.
    #[must_use]
    pub fn blind(self) -> Self {
        Self { draws: false, ..self }
    }

    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    pub fn zone(&self) -> Option<&str> {
        self.place.as_ref().map(|(zone, _)| zone.as_str())
    }

    /// The player's own entity. Draw it from the game's own motion, not from the scene.
    pub fn me(&self) -> Option<u32> {
        self.me
    }

    pub fn tick_ms(&self) -> u32 {
        self.tick_ms
    }

    pub fn gravity(&self) -> f32 {
        self.gravity
    }

    #[doc(hidden)]
    pub fn replica(&self) -> &Replica {
        &self.replica
    }

    /// Takes one encoded frame, and the time at which it arrived.
    #[doc(hidden)]
    pub fn receive(&mut self, frame: Vec<u8>, arrived_ms: f64) {
        self.receive_watched(frame.into(), arrived_ms, &mut |_, _| {});
    }

    #[doc(hidden)]
    pub fn receive_watched(
        &mut self,
        frame: Bytes,
        arrived_ms: f64,
        watch: &mut dyn FnMut(Arrival, &Replica),
    ) {
        if !self.ended
            && let Err(error) = self.apply(frame, arrived_ms, watch)
        {
            self.end(error);
        }
    }

    /// Call it once a frame. It moves the scene on, and returns what has happened.
    pub fn poll(&mut self, now_ms: f64) -> Vec<Event> {
        if self.draws && !self.ended {
            self.scene.advance(now_ms, &mut self.events);
        }
        std::mem::take(&mut self.events)
    }

    /// Says how the player moves now. Call it once a frame; only what the server needs is sent.
    pub fn steer(&mut self, motion: Motion, now_ms: f64) {
        self.steering.steer(0, motion, now_ms);
    }

    /// The same while the player stands on a carrier's deck or jumps above it. The motion is relative to the
    /// carrier as the scene draws it; see [`Motion::relative_to`].
    pub fn steer_aboard(&mut self, carrier: u32, motion: Motion, now_ms: f64) {
        self.steering.steer(carrier, motion, now_ms);
    }

    /// Sends an action to the game's rules.
    pub fn act(&mut self, data: Vec<u8>) -> Result<(), Error> {
        let (bytes, action) = (data.len(), Some(Action { data: data.into() }));
        self.send_sized("an action", bytes, ClientMessage { action, ..Default::default() })
    }

    /// Sends a game master's command, such as `/who`. A reply or a refusal follows.
    pub fn command(&mut self, line: &str) -> Result<(), Error> {
        let message = ClientMessage { command: line.to_owned(), ..Default::default() };
        self.send_sized("a command", line.len(), message)
    }

    /// Sends a fresh token of the same account. `Role` or a refusal follows.
    pub fn renew_token(&mut self, token: &str) -> Result<(), Error> {
        self.send_sized(
            "a token",
            token.len(),
            ClientMessage { token: token.to_owned(), ..Default::default() },
        )
    }

    /// The number of the last action, command, token or logout. Its refusal repeats it.
    pub fn last_request(&self) -> u32 {
        self.last_request
    }

    fn send_numbered(&mut self, message: ClientMessage) {
        self.last_request = self.last_request % (LOBBY_REQUEST - 1) + 1;
        self.outgoing.push(ClientMessage { request: self.last_request, ..message });
    }

    fn send_sized(
        &mut self,
        what: &str,
        bytes: usize,
        message: ClientMessage,
    ) -> Result<(), Error> {
        if bytes > MAX_ACTION_BYTES {
            let limit = format!("{what} holds {MAX_ACTION_BYTES} bytes at most");
            return Err(Error::new(Code::MESSAGE_TOO_LARGE, limit));
        }
        self.send_numbered(message);
        Ok(())
    }

    /// Asks for a frame only every `interval_ms`, up to a second. Nothing is dropped. 0 undoes it.
    pub fn pace(&mut self, interval_ms: u32) {
        self.outgoing
            .push(ClientMessage { pace: Some(Pace { interval_ms }), ..Default::default() });
    }

    /// The session ends with `LOGGED_OUT` once the character is saved.
    pub fn log_out(&mut self) {
        self.send_logout(Logout { to_lobby: false });
    }

    pub(crate) fn send_logout(&mut self, logout: Logout) {
        self.send_numbered(ClientMessage { logout: Some(logout), ..Default::default() });
    }

    /// The encoded messages to send now, in order.
    #[doc(hidden)]
    pub fn outgoing(&mut self, now_ms: f64) -> Vec<Vec<u8>> {
        let step = self.steering.due(now_ms, self.gravity);
        let ack_due = self.newest.1 && (step.is_some() || now_ms - self.acknowledged_ms >= ACK_MS);
        if ack_due {
            (self.newest.1, self.acknowledged_ms) = (false, now_ms);
        }
        let ack = ack_due.then_some(Ack { tick: self.newest.0 });
        // First, so that an action meets the player where the game shows it.
        let routine = (ack_due || step.is_some()).then(|| ClientMessage {
            ack,
            r#move: step,
            ..Default::default()
        });
        routine
            .into_iter()
            .chain(self.outgoing.drain(..))
            .map(|message| message.encode_to_vec())
            .collect()
    }

    /// Ends the session, unless it has ended.
    pub(crate) fn end(&mut self, reason: Error) {
        if !std::mem::replace(&mut self.ended, true) {
            self.events.push(Event::Disconnected(reason));
        }
    }

    /// Makes an ended session ready for a new connection. The scene stays until a snapshot mends it.
    pub(crate) fn reopen(&mut self) {
        (self.ended, self.newest.1, self.steering) = (false, false, Steering::default());
        self.replica.abandon_snapshot();
    }

    fn apply(
        &mut self,
        frame: Bytes,
        arrived_ms: f64,
        watch: &mut dyn FnMut(Arrival, &Replica),
    ) -> Result<(), Error> {
        let frame = if self.draws { Frame::decode(frame) } else { outline::decode(frame) }
            .map_err(violation)?;
        let mut has_ticks = false;
        for kind in frame.items.into_iter().filter_map(|item| item.kind) {
            let snapshot = matches!(kind, Kind::Snapshot(_));
            let Some((tick, unix_us)) = self.apply_item(kind, arrived_ms)? else { continue };
            self.scene.add(tick, self.changes.drain(..))?;
            (self.newest, has_ticks) = ((tick, true), true);
            let (zone, epoch) = self.place.as_ref().map_or(("", 0), |(zone, epoch)| (zone, *epoch));
            watch(
                Arrival { zone, epoch, tick, unix_us, local_ms: arrived_ms, snapshot },
                &self.replica,
            );
        }
        if has_ticks && self.draws {
            self.scene.frame_arrived(self.newest.0, frame.interval_ms, arrived_ms);
        }
        Ok(())
    }

    /// Returns the number and wall time of the tick that the item completes, if it does.
    fn apply_item(&mut self, kind: Kind, arrived_ms: f64) -> Result<Option<(u32, u64)>, Error> {
        let event = match kind {
            Kind::Tick(tick) => {
                if self.place.is_none() || Some(tick.number) != self.newest.0.checked_add(1) {
                    return Err(violation(format!(
                        "tick {} came after tick {}",
                        tick.number, self.newest.0
                    )));
                }
                let stamp = (tick.number, tick.unix_us);
                let physics = Physics::new(self.tick_ms, self.gravity);
                self.replica.apply_tick(tick, physics, &mut self.changes)?;
                return Ok(Some(stamp));
            }
            Kind::Snapshot(part) => return self.apply_part(part),
            Kind::Placement(placement) => {
                return self.apply_placement(placement, arrived_ms).map(|()| None);
            }
            Kind::Mobility(v1::Mobility { speed, jump_speed, flying }) => {
                Event::Mobility { speed, jump_speed, flying }
            }
            Kind::Message(message) => Event::Message(message.into()),
            Kind::Own(slot) => Event::OwnState { slot: slot.index, data: slot.data.into() },
            Kind::Refusal(refusal) => Event::Refused(Error::from_wire(refusal)),
            Kind::Roster(roster) => Event::Party(crate::Party::from_wire(roster)),
            Kind::Invitation(v1::Invitation { party, from }) => Event::Invited { party, from },
            Kind::Topic(message) => Event::Topic {
                topic: message.topic,
                from: message.from,
                text: message.text,
                data: message.data.into(),
            },
            Kind::Chat(chat) => {
                Event::Chat { channel: chat.channel().into(), from: chat.from, text: chat.text }
            }
            Kind::Announcement(text) => Event::Announcement(text),
            Kind::Reply(v1::Reply { text, json }) => Event::Reply { text, json },
            Kind::Queue(v1::QueuePlace { place, length }) => Event::Queued { place, length },
            Kind::LeavingMs(time_ms) => Event::Leaving(Duration::from_millis(time_ms.into())),
            Kind::Role(v1::Role { game_master }) => Event::Role { game_master },
            Kind::Lobby(listed) => {
                self.lobby = Some(listed.characters);
                self.ended = true;
                Event::InLobby
            }
            Kind::Ping(pong) => {
                self.outgoing.retain(|message| message.pong == 0);
                self.outgoing.push(ClientMessage { pong, ..Default::default() });
                return Ok(None);
            }
            Kind::Goodbye(goodbye) => return Err(Error::from_wire(goodbye)),
            Kind::Welcome(_) | Kind::Characters(_) => return Ok(None),
        };
        self.events.push(event);
        Ok(None)
    }

    fn apply_placement(&mut self, placement: v1::Placement, arrived_ms: f64) -> Result<(), Error> {
        let v1::Placement { entity, counter, position, heading, velocity, aboard } = placement;
        let in_world = placed_motion(position, heading, velocity)?;
        let (carrier, motion) = match aboard {
            Some(aboard) => {
                (aboard.carrier, placed_motion(aboard.position, aboard.heading, aboard.velocity)?)
            }
            None => (0, in_world),
        };
        self.me = Some(entity);
        self.steering.place(counter, carrier, motion, arrived_ms);
        self.events.push(Event::Placed(in_world));
        if carrier != 0 {
            self.events.push(Event::PlacedAboard { carrier, motion });
        }
        Ok(())
    }

    fn apply_part(&mut self, part: v1::Snapshot) -> Result<Option<(u32, u64)>, Error> {
        let stamp =
            part.tick.as_ref().filter(|_| part.last).map(|tick| (tick.number, tick.unix_us));
        let place = (part.zone.clone(), part.epoch);
        self.replica.add_part(part)?;
        if stamp.is_some() {
            if self.place.as_ref() != Some(&place) {
                self.replica.clear();
                self.scene.clear(&mut self.events);
                self.events.push(Event::Arrived { zone: place.0.clone() });
                self.place = Some(place);
            }
            self.replica.finish_snapshot(&mut self.changes)?;
        }
        Ok(stamp)
    }
}

fn placed_motion(
    position: Option<v1::Vector>,
    heading: f32,
    velocity: Option<v1::Vector>,
) -> Result<Motion, Error> {
    let mut motion = Motion::at(position.unwrap_or_default().into(), heading);
    if let Some(velocity) = velocity {
        (motion.velocity, motion.floor) = (velocity.into(), Some(motion.position.y));
    }
    if motion.is_finite() {
        Ok(motion)
    } else {
        Err(violation("a placement holds NaN or infinity"))
    }
}
