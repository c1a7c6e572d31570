//! One player of a harness: a real client session at the end of a simulated line.

use std::{cell::RefCell, collections::VecDeque, ops::RangeInclusive, rc::Rc};

use bytes::Bytes;
use prost::Message;
use throng_client::{Event, Session};
use throng_cluster::Rejoin;
use throng_gateway::fanout::ViewerConnection;
use throng_proto::v1::{
    ClientMessage, Credentials, Depart, Frame, Join, Refusal, TracedAction, item,
    session_input::Kind, viewer_update::End,
};
use throng_world::{Motion, engine::WorldConstants};

/// The network between a player and its gateway. It keeps order, as TCP does.
pub struct Line {
    /// Each way.
    pub delay_ms: RangeInclusive<u64>,
    /// The client reads nothing.
    pub deaf: bool,
    /// The client sends nothing.
    pub mute: bool,
    /// If set, every frame that the gateway sends is added.
    pub tap: Option<Vec<Bytes>>,
    /// To be sent as if the client had made them.
    pub forged: Vec<ClientMessage>,
}

/// A connection's session in a zone.
#[derive(Clone)]
pub(super) struct ZoneSession {
    pub replica: u64,
    pub zone: String,
    pub number: u64,
}

/// The gateway's side of a connection.
#[derive(Default)]
struct Socket {
    frames: Vec<Bytes>,
    acknowledged: u32,
    interval_ms: u32,
    is_resuming: bool,
    arrived: bool,
    queued: bool,
    logout_interrupted: bool,
    end: Option<End>,
    /// The session is over: with `end`, or because its link is lost.
    is_over: bool,
}

pub(super) struct TestConnection(Rc<RefCell<Socket>>);

impl ViewerConnection for TestConnection {
    fn send(&mut self, frame: &Bytes) -> bool {
        self.0.borrow_mut().frames.push(frame.clone());
        true
    }

    fn acknowledged(&self) -> u32 {
        self.0.borrow().acknowledged
    }

    fn wanted_interval_ms(&self) -> u32 {
        self.0.borrow().interval_ms
    }

    fn is_resuming(&self) -> bool {
        self.0.borrow().is_resuming
    }

    fn arrived(&mut self) {
        self.0.borrow_mut().arrived = true;
    }

    fn queued(&mut self) {
        self.0.borrow_mut().queued = true;
    }

    fn logout_interrupted(&mut self) {
        self.0.borrow_mut().logout_interrupted = true;
    }

    fn end(self, end: End) {
        self.0.borrow_mut().end = Some(end);
    }
}

impl Drop for TestConnection {
    fn drop(&mut self) {
        self.0.borrow_mut().is_over = true;
    }
}

pub(super) struct TestPlayer {
    pub account: String,
    pub character: u64,
    pub session: Session,
    pub events: Vec<Event>,
    /// With the time at which it began.
    motion: Option<(Motion, u64)>,
    /// What that is relative to, or 0.
    carrier: u32,
    pub line: Line,
    pub gateway: usize,
    pub zone_session: Option<ZoneSession>,
    pub rejoin: Rejoin,
    socket: Rc<RefCell<Socket>>,
    down: VecDeque<(u64, Bytes)>,
    up: VecDeque<(u64, ClientMessage)>,
    /// A renewed token that the zone has not heard of.
    renewal: Option<Credentials>,
    ended: bool,
}

impl TestPlayer {
    pub(super) fn new(join: Join, gateway: usize, constants: WorldConstants, now_ms: u64) -> Self {
        Self {
            account: join.account.clone(),
            character: join.character,
            session: Session::new(constants.tick_ms, constants.gravity),
            events: Vec::new(),
            motion: None,
            carrier: 0,
            line: Line { delay_ms: 0..=0, deaf: false, mute: false, tap: None, forged: Vec::new() },
            gateway,
            zone_session: None,
            rejoin: Rejoin::new(join, now_ms),
            socket: Rc::default(),
            down: VecDeque::new(),
            up: VecDeque::new(),
            renewal: None,
            ended: false,
        }
    }

    /// Whether the client draws its own entity, or has been turned away.
    pub(super) fn is_settled(&self) -> bool {
        let is_drawn =
            self.session.me().is_some_and(|me| self.session.scene().entity(me).is_some());
        is_drawn
            || matches!(self.events.last(), Some(Event::Disconnected(_) | Event::Queued { .. }))
    }

    pub(super) fn steer(&mut self, carrier: u32, motion: Motion, now_ms: u64) {
        self.carrier = carrier;
        self.motion = Some((motion, now_ms));
    }

    pub(super) fn needs_session(&self) -> bool {
        self.zone_session.is_none() && !self.ended
    }

    pub(super) fn open_session(&mut self, session: ZoneSession) -> TestConnection {
        let mut socket = self.socket.borrow_mut();
        socket.acknowledged = 0;
        socket.is_over = false;
        socket.queued = false;
        socket.is_resuming = self.rejoin.is_resuming();
        self.zone_session = Some(session);
        TestConnection(self.socket.clone())
    }

    pub(super) fn say_goodbye(&mut self, goodbye: Refusal) {
        let frame = Frame::from(item::Kind::Goodbye(goodbye)).encode_to_vec();
        self.socket.borrow_mut().frames.push(frame.into());
        self.ended = true;
    }

    pub(super) fn renew(&mut self, credentials: Credentials) {
        self.rejoin.set_credentials(credentials.clone());
        self.renewal = Some(credentials);
    }

    /// What has reached the gateway and goes on to the zone, each with the client's number for it.
    pub(super) fn due_inputs(&mut self, now_ms: u64) -> Vec<(Kind, u32)> {
        self.note_interruption();
        let mut socket = self.socket.borrow_mut();
        let is_queued = std::mem::take(&mut socket.queued) && self.zone_session.is_some();
        let mut logout = match std::mem::take(&mut socket.arrived) {
            true => self.rejoin.arrived(),
            false if is_queued => self.rejoin.queued(now_ms),
            false => None,
        };
        let mut inputs =
            Vec::from_iter(self.renewal.take().map(|renewal| (Kind::Credentials(renewal), 0)));
        while let Some((_, message)) = self.up.pop_front_if(|(due_ms, _)| *due_ms <= now_ms) {
            let request = message.request;
            socket.acknowledged = message.ack.map_or(socket.acknowledged, |ack| ack.tick);
            socket.interval_ms = message.pace.map_or(socket.interval_ms, |pace| pace.interval_ms);
            if self.rejoin.is_in_zone() {
                inputs.extend(message.r#move.map(|input| (Kind::Move(input), request)));
                let action = message
                    .action
                    .map(|action| TracedAction { data: action.data, ..Default::default() });
                inputs.extend(action.map(|action| (Kind::Action(action), request)));
            }
            if message.logout.is_some() && self.rejoin.log_out(request) {
                logout = Some(request);
            }
        }
        inputs.extend(logout.map(|request| (Kind::Depart(Depart { logout: true }), request)));
        inputs
    }

    fn note_interruption(&mut self) {
        if std::mem::take(&mut self.socket.borrow_mut().logout_interrupted) {
            self.rejoin.logout_interrupted();
        }
    }

    /// Tells the connection if its session is over.
    pub(super) fn check_session(&mut self, now_ms: u64) {
        if self.zone_session.is_none() || !self.socket.borrow().is_over {
            return;
        }
        self.zone_session = None;
        if std::mem::take(&mut self.socket.borrow_mut().arrived) {
            self.rejoin.arrived();
        }
        self.note_interruption();
        let end = self.socket.borrow_mut().end.take();
        if let Err(goodbye) = self.rejoin.session_ended(end, now_ms) {
            self.say_goodbye(goodbye);
        }
    }

    pub(super) fn frame(&mut self, now_ms: u64, rng: &mut fastrand::Rng) {
        self.check_session(now_ms);
        let mut socket = self.socket.borrow_mut();
        for frame in socket.frames.drain(..) {
            self.line.tap.iter_mut().for_each(|tap| tap.push(frame.clone()));
            self.down.push_back((now_ms + rng.u64(self.line.delay_ms.clone()), frame));
        }
        while let Some((_, frame)) =
            self.down.pop_front_if(|(due_ms, _)| *due_ms <= now_ms && !self.line.deaf)
        {
            self.session.receive(frame.into(), now_ms as f64);
        }
        for event in self.session.poll(now_ms as f64) {
            match event {
                Event::Placed(motion) => (self.carrier, self.motion) = (0, Some((motion, now_ms))),
                Event::PlacedAboard { carrier, motion, .. } => {
                    (self.carrier, self.motion) = (carrier, Some((motion, now_ms)))
                }
                _ => {}
            }
            self.events.push(event);
        }
        if let Some((motion, since_ms)) = self.motion {
            self.session.steer_aboard(
                self.carrier,
                motion.after((now_ms - since_ms) as f32 / 1000.0, self.session.gravity()),
                now_ms as f64,
            );
        }
        let sent = self.session.outgoing(now_ms as f64).into_iter().filter(|_| !self.line.mute);
        let sent = sent.map(|bytes| {
            ClientMessage::decode(bytes.as_slice()).expect("the client encodes its messages")
        });
        for message in sent.chain(self.line.forged.drain(..)) {
            self.up.push_back((now_ms + rng.u64(self.line.delay_ms.clone()), message));
        }
    }
}
