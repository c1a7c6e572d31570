//! A session on a connection and the system's clock. If the gateway goes, it connects again.

use std::time::{Duration, Instant};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use prost::Message;
use throng_proto::{
    Code, Motion,
    v1::{ClientMessage, Enter, Logout, Welcome},
};
use tokio::runtime::Handle;

use crate::{
    Error, Event, Lobby, Login, Scene, Session, pipe::Pipe, replica::Replica, session::Arrival,
};

/// A player in the world. No method waits, so a game can call them from its own loop and thread.
pub struct Client {
    session: Session,
    pipe: Option<Pipe>,
    login: Login,
    welcome: Welcome,
    character: u64,
    runtime: Handle,
    started: Instant,
    received_bytes: u64,
    resume_within: Duration,
    /// While it is reconnecting: the delays that are left, and since when.
    resuming: Option<(ExponentialBackoff, Instant)>,
    /// What a new connection must be told again.
    interval_ms: u32,
    logout: Option<Logout>,
}

impl Client {
    pub(crate) fn new(
        welcome: Welcome,
        pipe: Pipe,
        login: Login,
        character: u64,
        runtime: Handle,
    ) -> Self {
        Self {
            session: Session::new(welcome.tick_ms, welcome.gravity),
            welcome,
            pipe: Some(pipe),
            login,
            character,
            runtime,
            started: Instant::now(),
            received_bytes: 0,
            resume_within: Duration::from_secs(30),
            resuming: None,
            interval_ms: 0,
            logout: None,
        }
    }

    /// See [`Session::blind`].
    #[must_use]
    pub fn blind(self) -> Self {
        Self { session: self.session.blind(), ..self }
    }

    /// For how long a broken connection is tried again: 30 s by default, and never if zero.
    #[must_use]
    pub fn resume_within(self, limit: Duration) -> Self {
        Self { resume_within: limit, ..self }
    }

    /// Gives the client a fresh token to reconnect with, since the first one soon expires.
    pub fn set_token(&mut self, token: &str) {
        token.clone_into(&mut self.login.token);
    }

    /// The same, and the server and the game's rules get it too; see [`Session::renew_token`].
    pub fn renew_token(&mut self, token: &str) -> Result<(), Error> {
        self.session.renew_token(token)?;
        self.set_token(token);
        self.flush();
        Ok(())
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The entities in view, as they are drawn at the last [`Client::poll`].
    pub fn scene(&self) -> &Scene {
        self.session.scene()
    }

    /// The bytes of all frames so far.
    pub fn received_bytes(&self) -> u64 {
        self.received_bytes
    }

    /// Call it once a frame. A client that is not polled stops acknowledging, and is skipped.
    pub fn poll(&mut self) -> Vec<Event> {
        self.poll_watched(&mut |_, _, _| {})
    }

    #[doc(hidden)]
    pub fn poll_watched(
        &mut self,
        watch: &mut dyn FnMut(Arrival, Instant, &Replica),
    ) -> Vec<Event> {
        while self.session.lobby.is_none()
            && let Some(received) =
                self.pipe.as_mut().and_then(|pipe| pipe.incoming.try_recv().ok())
        {
            match received {
                Ok((frame, arrived)) => {
                    self.received_bytes += frame.len() as u64;
                    self.session.receive_watched(
                        frame,
                        self.millis(arrived),
                        &mut |arrival, replica| {
                            self.resuming = None;
                            watch(arrival, arrived, replica);
                        },
                    );
                }
                Err(error) => self.session.end(error),
            }
        }
        self.flush();
        let mut events = self.session.poll(self.millis(Instant::now()));
        events.iter().for_each(|event| self.note(event));
        if let Some(Event::Disconnected(reason)) =
            events.pop_if(|event| matches!(event, Event::Disconnected(_)))
        {
            let was_resuming = self.resuming.is_some();
            self.pipe = self.reconnect(&reason);
            match self.pipe {
                None => events.push(Event::Disconnected(reason)),
                Some(_) if was_resuming => {}
                Some(_) => events.push(Event::Reconnecting(reason)),
            }
        }
        events
    }

    /// See [`Session::steer`].
    pub fn steer(&mut self, motion: Motion) {
        self.session.steer(motion, self.millis(Instant::now()));
        self.flush();
    }

    /// See [`Session::steer_aboard`].
    pub fn steer_aboard(&mut self, carrier: u32, motion: Motion) {
        self.session.steer_aboard(carrier, motion, self.millis(Instant::now()));
        self.flush();
    }

    /// See [`Session::act`].
    pub fn act(&mut self, data: Vec<u8>) -> Result<(), Error> {
        self.session.act(data)?;
        self.flush();
        Ok(())
    }

    /// See [`Session::command`].
    pub fn command(&mut self, line: &str) -> Result<(), Error> {
        self.session.command(line)?;
        self.flush();
        Ok(())
    }

    /// See [`Session::pace`].
    pub fn pace(&mut self, interval_ms: u32) {
        self.interval_ms = interval_ms;
        self.session.pace(interval_ms);
        self.flush();
    }

    /// See [`Session::log_out`].
    pub fn log_out(&mut self) {
        self.send_logout(Logout { to_lobby: false });
    }

    /// Logs out, and keeps the connection. After `InLobby`, call [`Client::into_lobby`]. A server without
    /// the capability `lobby` ends the connection instead.
    pub fn return_to_lobby(&mut self) {
        self.send_logout(Logout { to_lobby: true });
    }

    /// `None` before `InLobby`.
    pub fn into_lobby(self) -> Option<Lobby> {
        let Self { session, pipe, login, welcome, runtime, .. } = self;
        Some(Lobby::resume(login, pipe?, runtime, welcome, session.lobby?))
    }

    fn send_logout(&mut self, logout: Logout) {
        self.logout = Some(logout);
        self.session.send_logout(logout);
        self.flush();
    }

    fn note(&mut self, event: &Event) {
        match event {
            Event::Queued { .. } => self.resuming = None,
            Event::Role { game_master } => self.welcome.game_master = *game_master,
            Event::Refused(error) if error.code == Code::LOGOUT_INTERRUPTED => self.logout = None,
            _ => {}
        }
    }

    fn flush(&mut self) {
        if self.session.lobby.is_some() {
            return;
        }
        let messages = self.session.outgoing(self.millis(Instant::now()));
        if let Some(Err(error)) = self
            .pipe
            .as_ref()
            .map(|pipe| messages.into_iter().try_for_each(|message| pipe.send(message)))
        {
            self.session.end(error);
        }
    }

    fn reconnect(&mut self, reason: &Error) -> Option<Pipe> {
        let broke = matches!(reason.code, Code::CONNECTION_LOST | Code::SHUTTING_DOWN);
        // The account's count may still hold the connection that broke.
        let is_not_back_yet = matches!(
            reason.code,
            Code::UNAVAILABLE | Code::SERVER_FULL | Code::TOO_MANY_CONNECTIONS
        );
        let is_passing = broke || (self.resuming.is_some() && is_not_back_yet);
        let delays = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(50))
            .with_max_delay(Duration::from_secs(1));
        let (delays, since) = self.resuming.get_or_insert_with(|| {
            (delays.with_jitter().without_max_times().build(), Instant::now())
        });
        let delay = delays.next().filter(|_| is_passing && since.elapsed() < self.resume_within)?;
        let pipe = Pipe::open(&self.login, delay, &self.runtime);
        pipe.send(
            ClientMessage {
                enter: Some(Enter { character: self.character }),
                ..self.login.hello()
            }
            .encode_to_vec(),
        )
        .ok()?;
        self.session.reopen();
        self.session.pace(self.interval_ms);
        if let Some(logout) = self.logout {
            self.session.send_logout(logout);
        }
        Some(pipe)
    }

    fn millis(&self, instant: Instant) -> f64 {
        instant.saturating_duration_since(self.started).as_secs_f64() * 1000.0
    }
}
