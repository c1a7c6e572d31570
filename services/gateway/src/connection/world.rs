//! A connection in the world. It drives a [`Rejoin`], which says when to look the character up and
//! which replica to join, and reads the client all the while.

use std::{
    convert::Infallible,
    pin::pin,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use throng_cluster::{Rejoin, Route, Step};
use throng_platform::{
    process::{unix_ms, uptime_ms},
    rpc::PersistenceClient,
    telemetry,
};
use throng_proto::{
    Code,
    v1::{
        CharacterRequest, ClientMessage, Join, LocateReply, Refusal, Reply, TracedAction, item,
        session_input::Kind, viewer_update::End,
    },
};
use tokio::{
    sync::{oneshot, watch},
    time::sleep,
};
use tracing::{Instrument, Span, info_span};

use super::{Connection, session::Session, while_kept_alive};
use crate::{
    gm,
    outbox::{ClientProgress, SessionConnection, Waiting},
};

/// Past it, the character's last known zone is tried.
const LOCATE_TIMEOUT: Duration = Duration::from_secs(10);
const ROWS_IN_CHAT: usize = 20;

/// What lasts from one session to the next.
struct PlayState {
    character: u64,
    rejoin: Rejoin,
    progress: Arc<ClientProgress>,
    /// What the client's last logout asked for.
    returns_to_lobby: bool,
}

impl PlayState {
    fn note_interruption(&mut self) {
        if self.progress.logout_interrupted.swap(false, Relaxed) {
            self.rejoin.logout_interrupted();
        }
    }
}

/// A session whose first snapshot has been sent, and how it will end.
type Joined = (Session, oneshot::Receiver<End>);

impl Connection {
    /// It ends well only with a logout to the lobby.
    pub(super) async fn play(&mut self, character: u64) -> Result<(), Refusal> {
        let credentials = self.credentials();
        let join = Join {
            character,
            game_master: credentials.game_master,
            claims: credentials.claims,
            account: self.account().to_owned(),
            capabilities: self.capabilities.clone(),
            login_unix_ms: unix_ms(),
            ..Join::default()
        };
        let mut state = PlayState {
            character,
            rejoin: Rejoin::new(join, uptime_ms()),
            progress: Arc::default(),
            returns_to_lobby: false,
        };
        self.span = info_span!("login", otel.kind = "server", account = self.account(), character);
        let Err(goodbye) = self.run_sessions(&mut state).await;
        if state.returns_to_lobby && goodbye.code == Code::LOGGED_OUT.0 {
            Ok(())
        } else {
            Err(goodbye)
        }
    }

    async fn run_sessions(&mut self, state: &mut PlayState) -> Result<Infallible, Refusal> {
        loop {
            let (session, mut ended) =
                while_kept_alive(self.keep_alive(), self.join(state)).await?;
            self.span = Span::none();
            if let Some(request) = state.rejoin.arrived() {
                session.log_out(request).await;
            }
            let shortcut = self.inbound.open_shortcut(session.shortcut(state.progress.clone()));
            let end = loop {
                tokio::select! {
                    biased;
                    end = &mut ended => break end.ok(),
                    message = self.next_message() => self.take(message?, Some(&session), state).await?,
                }
            };
            drop(shortcut);
            state.note_interruption();
            state.rejoin.session_ended(end, uptime_ms())?;
            self.span = info_span!("rejoin", character = state.character);
        }
    }

    /// Tries until the character is in its zone.
    async fn join(&mut self, state: &mut PlayState) -> Result<Joined, Refusal> {
        let mut routes = self.gateway.router.table.clone();
        loop {
            let route = |zone: &str| {
                routes.borrow_and_update().get(zone).cloned().unwrap_or(Route::Nowhere)
            };
            match state.rejoin.next(uptime_ms(), route)? {
                Step::Locate => {
                    let locating = self.locate(state.character);
                    let reply = self.while_reading(locating, None, state).await?;
                    state.rejoin.located(reply, uptime_ms())?;
                }
                Step::Wait { until_ms } => {
                    let waiting = tokio::time::timeout(time_until(until_ms), routes.changed());
                    self.while_reading(waiting, None, state).await?.ok();
                }
                Step::Join { zone, holder, join } => {
                    let session =
                        Session::new(&self.gateway.links, &zone, &holder, self.ban.clone());
                    match self.open_session(session, join, state).await? {
                        Ok(joined) => return Ok(joined),
                        Err(end) => state.rejoin.session_ended(end, uptime_ms())?,
                    }
                }
            }
        }
    }

    fn locate(&self, character: u64) -> impl Future<Output = Option<LocateReply>> + use<> {
        let persistence = self.gateway.config.persistence.clone();
        let request = CharacterRequest {
            account: self.account().to_owned(),
            character,
            ..Default::default()
        };
        let locating = async move {
            let reply = persistence
                .call(LOCATE_TIMEOUT, &request, PersistenceClient::locate_character)
                .await;
            reply
                .inspect_err(|status| {
                    tracing::debug!(error = status.message(), "a character could not be located")
                })
                .ok()
        };
        locating.instrument(self.span.clone())
    }

    /// The inner error is how the session ended before its first snapshot, or `None` for a lost link.
    async fn open_session(
        &mut self,
        session: Session,
        join: Join,
        state: &mut PlayState,
    ) -> Result<Result<Joined, Option<End>>, Refusal> {
        let (arrived, mut arrival) = oneshot::channel();
        let (waiting, mut waiting_news) = watch::channel(Waiting::ForPlace);
        let (ended, end) = oneshot::channel();
        state.progress.acknowledged.store(0, Relaxed);
        let connection = SessionConnection {
            frames: self.frames.clone(),
            progress: state.progress.clone(),
            is_resuming: state.rejoin.is_resuming(),
            waiting,
            arrived: Some(arrived),
            ended,
        };
        if !session.attach(connection).await {
            return Ok(Err(None));
        }
        session
            .send_reliably(Kind::Join(Join {
                traceparent: telemetry::traceparent(&self.span),
                ..join
            }))
            .await;
        loop {
            let next = async {
                tokio::select! {
                    biased;
                    arrival = &mut arrival => Some(arrival),
                    Ok(()) = waiting_news.changed() => None,
                }
            };
            match self.while_reading(next, Some(&session), state).await? {
                Some(Ok(())) => return Ok(Ok((session, end))),
                Some(Err(_)) => return Ok(Err(end.await.ok())),
                None if *waiting_news.borrow() == Waiting::ForSnapshot => state.rejoin.admitted(),
                None => {
                    if let Some(request) = state.rejoin.queued(uptime_ms()) {
                        session.log_out(request).await;
                    }
                }
            }
        }
    }

    /// Waits in no zone. The client's moves and actions are for some earlier place, and are not passed on.
    async fn while_reading<T>(
        &mut self,
        wait: impl Future<Output = T>,
        session: Option<&Session>,
        state: &mut PlayState,
    ) -> Result<T, Refusal> {
        let mut wait = pin!(wait);
        loop {
            let time_left = state.rejoin.deadline_ms().map_or(Duration::MAX, time_until);
            tokio::select! {
                // A client may have answered its placement before this task wakes.
                biased;
                outcome = &mut wait => return Ok(outcome),
                () = sleep(time_left) => state.rejoin.check_deadline(uptime_ms())?,
                message = self.next_message() => self.take(message?, session, state).await?,
            }
        }
    }

    async fn take(
        &mut self,
        message: ClientMessage,
        session: Option<&Session>,
        state: &mut PlayState,
    ) -> Result<(), Refusal> {
        if let Some(credentials) = self.begin_message(&message).await? {
            state.rejoin.set_credentials(credentials.clone());
            if let Some(session) = session {
                session.send_reliably(Kind::Credentials(credentials)).await;
            }
        }
        let ClientMessage {
            hello: None,
            create: None,
            delete: None,
            enter: None,
            ack,
            r#move,
            action,
            pace,
            logout,
            command,
            pong,
            request,
            token: _,
        } = message
        else {
            return Err(Code::UNEXPECTED_MESSAGE.because(
                "the world takes ack, move, action, pace, logout, command, token and pong",
            ));
        };
        if let Some(ack) = ack {
            state.progress.acknowledged.store(ack.tick, Relaxed);
        }
        let playing = session.filter(|_| state.rejoin.is_in_zone());
        if let (Some(input), Some(session)) = (r#move, playing) {
            session.try_send(Kind::Move(input), request).or_else(|busy| self.refuse(busy))?;
        }
        match (action, playing) {
            (Some(action), Some(session)) => {
                let span = info_span!(
                    "action",
                    otel.kind = "server",
                    character = state.character,
                    bytes = action.data.len()
                );
                let action =
                    TracedAction { data: action.data, traceparent: telemetry::traceparent(&span) };
                session
                    .try_send(Kind::Action(action), request)
                    .or_else(|busy| self.refuse(busy))?;
            }
            (Some(_), None) => self.refuse(
                Code::UNAVAILABLE.because("the character is between zones; try again on arrival"),
            )?,
            (None, _) => {}
        }
        if let Some(pace) = pace {
            state.progress.wanted_interval_ms.store(pace.interval_ms, Relaxed);
        }
        if !command.is_empty() {
            self.start_command(command);
        }
        if pong != 0
            && let Some(took) = state.progress.answer(pong)
        {
            let name = "from the gateway to the client's game loop and back";
            self.gateway.profiler.record(|tables| _ = tables.row("round_trips", name).time(took));
        }
        if let Some(logout) = logout {
            state.returns_to_lobby = logout.to_lobby;
            state.note_interruption();
            if state.rejoin.log_out(request)
                && let Some(session) = session
            {
                session.log_out(request).await;
            }
        }
        Ok(())
    }

    /// In a task of its own, so that the game master plays on while the cluster is asked.
    fn start_command(&self, line: String) {
        let (gateway, who, frames) =
            (self.gateway.clone(), self.token.identity.clone(), self.frames.clone());
        let request = self.request;
        tokio::spawn(async move {
            frames.send_item(match gateway.command(&who, "chat", &line).await {
                Ok(answer) => item::Kind::Reply(Reply {
                    text: gm::to_text(&answer, ROWS_IN_CHAT),
                    json: answer.to_string(),
                }),
                Err(refusal) => item::Kind::Refusal(Refusal { request, ..refusal }),
            })
        });
    }
}

fn time_until(uptime: u64) -> Duration {
    Duration::from_millis(uptime.saturating_sub(uptime_ms()))
}
