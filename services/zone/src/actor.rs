//! The actor that steps one zone's world. Nothing here waits: input is already in the inbox, and
//! output goes to channels and mailboxes that others drain.

use std::{
    collections::{BTreeMap, HashSet},
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
    time::Instant,
};

use actix::{
    Actor, ActorContext, ActorFutureExt, Addr, AsyncContext, Context, StreamHandler, WrapFuture,
};
use parking_lot::Mutex;
use prost::Message as _;
use throng_cluster::Ending;
use throng_platform::{
    health::Heartbeat,
    process::{unix_us, uptime_ms},
    telemetry,
};
use throng_proto::v1::{SessionInput, ZoneFigures, ZoneOrder, ZoneReport, session_input::Kind};
use throng_world::{
    Game,
    engine::{Commit, Contact, FreePlaces, LinkId, Output, Simulation, TickPhase},
};
use tokio::sync::{oneshot, watch};
use tracing::info_span;

use crate::{
    caller::{Caller, Calls},
    inbox::{Event, Events, Prompt, ResponseSender},
    metrics::{ZoneMetrics, ZoneSeries},
    notices,
    pathfinder::{Pathfinder, Searches},
    requests::RequestRunner,
    saver::{Saver, Saves},
    schedule::Schedule,
    timer::TickTimer,
    watchers::Watchers,
};

/// What placement, ports and pushes go by. The zone sets it at each tick.
#[derive(Default)]
pub(crate) struct Load {
    pub players: u32,
    pub busy_permille: u32,
    pub free_places: Option<u32>,
    pub instance_key: String,
    /// Those that have a listener.
    pub topics: HashSet<String>,
}

pub(crate) struct ZoneActor<G: Game> {
    pub name: String,
    pub epoch: u64,
    /// Boxed, since an actor must be `Unpin` and a game need not be.
    pub simulation: Box<Simulation<G>>,
    pub schedule: Schedule,
    /// `None` while the zone is idle, and waits for it.
    pub inbox: Option<Events>,
    pub saver: Addr<Saver>,
    pub caller: Addr<Caller>,
    pub requests: RequestRunner,
    pub pathfinder: Option<Addr<Pathfinder>>,
    pub links: BTreeMap<LinkId, ResponseSender<throng_proto::v1::TickBatch>>,
    pub watchers: Watchers,
    pub series: ZoneSeries,
    pub load: Arc<Mutex<Load>>,
    /// Of every zone.
    pub free_places: watch::Receiver<FreePlaces>,
    pub contact: watch::Receiver<Contact>,
    pub metrics: ZoneMetrics,
    pub timer: TickTimer,
    pub heartbeat: Heartbeat,
    pub ended: Option<oneshot::Sender<Ending>>,
}

impl<G: Game> Actor for ZoneActor<G> {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.plan_tick(context);
    }
}

impl<G: Game> StreamHandler<Prompt> for ZoneActor<G> {
    fn handle(&mut self, prompt: Prompt, context: &mut Context<Self>) {
        let started = Instant::now();
        self.guarded(context, |zone| {
            zone.take_prompt(prompt);
            None
        });
        self.timer.add_to_next_tick(TickPhase::Saving, started.elapsed());
    }
}

impl<G: Game> ZoneActor<G> {
    /// Rules that run here run as if at the start of the coming tick.
    fn take_prompt(&mut self, prompt: Prompt) {
        let is_idle = self.inbox.is_none();
        match prompt {
            Prompt::ParcelNews(news) => self.simulation.hear_of_parcels(&news),
            // The ticks that an idle zone has put off must run before any rule. Its inbox is empty.
            Prompt::Fetched(call, reply) if is_idle => {
                drop(self.requests.inbox.try_send(Event::Replied(call, reply)))
            }
            Prompt::Committed { refused } if is_idle => {
                drop(self.requests.inbox.try_send(Event::Committed { refused }))
            }
            Prompt::Fetched(call, reply) => {
                self.simulation.move_on();
                self.simulation.replied(&call, reply);
            }
            Prompt::Committed { refused } => {
                self.simulation.move_on();
                self.simulation.committed(&refused);
            }
        }
        let commit = self.simulation.take_commit();
        let calls = Vec::from_iter(self.simulation.take_fetch());
        self.send(Output { commit, calls, ..Output::default() });
    }

    fn run_tick(&mut self, context: &mut Context<Self>) {
        let skipped = self.schedule.skip_if_behind(Instant::now());
        if skipped > 0 {
            self.metrics.skipped_ticks.inc_by(skipped.into());
            self.simulation.skipped(skipped);
        }
        self.guarded(context, Self::tick);
        self.schedule.advance();
        let is_watched = !self.links.is_empty() || !self.watchers.is_empty();
        match self.simulation.idle_ticks() {
            _ if self.ended.is_none() => {}
            ticks if ticks > 0 && !is_watched => self.idle(ticks, context),
            _ => self.plan_tick(context),
        }
    }

    fn plan_tick(&self, context: &mut Context<Self>) {
        context.run_later(
            self.schedule.planned.saturating_duration_since(Instant::now()),
            Self::run_tick,
        );
    }

    /// Puts ticks off until the last of them is due or something arrives. Waking a thread costs an empty
    /// zone far more than its tick does.
    fn idle(&mut self, ticks: u32, context: &mut Context<Self>) {
        let (Some(mut inbox), until) = (self.inbox.take(), self.schedule.after(ticks)) else {
            return;
        };
        let waiting = async move {
            tokio::time::timeout_at(until.into(), inbox.wait()).await.ok();
            inbox
        };
        context.spawn(waiting.into_actor(self).map(move |inbox, zone, context| {
            // What has arrived belongs to the present, so the ticks of the past run without it.
            let now = Instant::now().min(until);
            while zone.schedule.after(1) <= now {
                zone.guarded(context, Self::tick);
                zone.schedule.advance();
            }
            zone.inbox = Some(inbox);
            zone.plan_tick(context);
        }));
    }

    /// After a panic the world may be half changed, so nothing more of it is used.
    fn guarded(
        &mut self,
        context: &mut Context<Self>,
        work: impl FnOnce(&mut Self) -> Option<Ending>,
    ) {
        if self.ended.is_none() {
            return;
        }
        if let Some(ending) =
            catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or(Some(Ending::Panicked))
        {
            self.ended.take().map(|ended| ended.send(ending));
            context.stop();
        }
    }

    fn tick(&mut self) -> Option<Ending> {
        let start = self.timer.start();
        let planned_us =
            unix_us() - start.saturating_duration_since(self.schedule.planned).as_micros() as u64;
        let number = self.simulation.space().tick();
        self.simulation.begin(planned_us);
        self.simulation.set_contact(*self.contact.borrow());
        if self.free_places.has_changed().unwrap_or(false) {
            self.simulation.set_free_places(&self.free_places.borrow_and_update());
        }
        while let Some(event) = self.inbox.as_mut().and_then(Events::next_in_tick) {
            let phase = match event {
                Event::Claimed(..) | Event::Committed { .. } => TickPhase::Saving,
                Event::Found(_) => TickPhase::Navigation,
                Event::Exchanged(_)
                | Event::LinesRelayed(_)
                | Event::Pushed(_)
                | Event::Replied(..)
                | Event::Answered(..) => TickPhase::Rules,
                _ => TickPhase::Input,
            };
            match event {
                Event::LinkOpened(link, sender) => {
                    self.links.insert(link, sender);
                    self.simulation.open_link(link);
                }
                Event::Input(link, uplink) if self.links.contains_key(&link) => {
                    self.simulation.link_heard(link, uplink.inputs.is_empty());
                    uplink.inputs.into_iter().for_each(|input| self.take_input(link, input));
                }
                Event::Input(..) => {}
                Event::LinkClosed(link) => self.close_link(link),
                Event::Watch { every_ticks, sender } => self.watchers.add(every_ticks, sender),
                Event::Claimed(request, reply) => self.simulation.claimed(&request, reply),
                Event::Committed { refused } => self.simulation.committed(&refused),
                Event::Exchanged(news) => self.simulation.exchanged(news),
                Event::LinesRelayed(news) => self.simulation.lines_relayed(news),
                Event::Pushed(news) => self.simulation.pushed(*news),
                Event::Replied(call, reply) => self.simulation.replied(&call, reply),
                Event::Close => self.simulation.close(),
                Event::Found(answers) => answers
                    .into_iter()
                    .for_each(|(search, path)| self.simulation.found(search, path)),
                Event::Answered(request, answer) => self.simulation.answered(request, answer),
                // An order that its asker has given up on is not carried out.
                Event::Order(_, deadline_ms, asker)
                    if asker.is_closed() || uptime_ms() > deadline_ms => {}
                Event::Order(order, _, asker) => drop(asker.send(self.execute_order(&order))),
                Event::LeaseLost => return Some(Ending::LeaseLost),
            }
            self.timer.lap(phase);
        }
        let output = self.simulation.step_timed(planned_us, &mut |phase| self.timer.lap(phase));
        let stalled_links = self.send(output);
        self.timer.lap(TickPhase::Handover);
        let took = self.timer.finish(number, self.simulation.player_count());
        self.heartbeat.beat();
        self.update_load();
        self.series.record_tick(took, &self.simulation);
        self.watchers.send(self.epoch, number, took, self.simulation.space());
        stalled_links.into_iter().for_each(|link| self.close_link(link));
        self.simulation.is_closed().then_some(Ending::Closed)
    }

    fn update_load(&self) {
        let mut load = self.load.lock();
        load.players = self.simulation.player_count() as u32;
        load.busy_permille = self.timer.busy_permille();
        load.free_places = self.simulation.free_places();
        self.simulation.instance_key().clone_into(&mut load.instance_key);
    }

    fn execute_order(&mut self, order: &ZoneOrder) -> ZoneReport {
        let (tick_ms_mean, tick_ms_max) = self.timer.recent_ms();
        let figures = ZoneFigures {
            name: self.name.clone(),
            epoch: self.epoch,
            players: self.simulation.player_count() as u32,
            entities: self.simulation.space().entity_count() as u32,
            awake_npcs: self.simulation.awake_npc_count() as u32,
            tick_ms_mean,
            tick_ms_max,
            dropped: self.simulation.dropped_count() as u32,
            players_hash: self.simulation.players_hash(),
        };
        ZoneReport { figures: Some(figures), ..self.simulation.execute_order(order) }
    }

    /// Joins and actions get a span, which then stands as the cause of whatever they save or claim.
    fn take_input(&mut self, link: LinkId, mut input: SessionInput) {
        let (span, traceparent) = match &mut input.kind {
            Some(Kind::Join(join)) => (
                info_span!("join", zone = self.name, character = join.character),
                &mut join.traceparent,
            ),
            Some(Kind::Action(action)) => {
                (info_span!("rule", zone = self.name), &mut action.traceparent)
            }
            _ => return self.simulation.input(link, input),
        };
        let span = telemetry::caused_by(span, [traceparent.as_str()]);
        *traceparent = telemetry::traceparent(&span);
        self.timer.lap(TickPhase::Input);
        span.in_scope(|| {
            self.simulation.input(link, input);
            self.simulation
                .take_notices()
                .into_iter()
                .for_each(|notice| notices::log(&self.name, notice, &self.metrics));
        });
        self.timer.lap(TickPhase::Rules);
    }

    /// Returns the links that are too far behind to take another batch.
    fn send(
        &mut self,
        Output {
            batches,
            queued,
            commit,
            claims,
            parties,
            party_lines,
            searches,
            requests,
            calls,
            topic_changes,
            notices,
        }: Output,
    ) -> Vec<LinkId> {
        // Frames first: they are what players wait for.
        let mut stalled = Vec::new();
        for (link, batch) in batches {
            self.metrics.link_bytes.inc_by(batch.encoded_len() as u64);
            if self.links[&link].try_send(Ok(batch)).is_err() {
                stalled.push(link);
            }
        }
        let closing: Vec<u64> = commit.iter().flat_map(Commit::closing_records).collect();
        if !queued.is_empty() || !closing.is_empty() {
            self.saver.do_send(Saves { queued, closing });
        }
        if commit.is_some()
            || !claims.is_empty()
            || parties.is_some()
            || party_lines.is_some()
            || !calls.is_empty()
        {
            self.caller.do_send(Calls { commit, claims, parties, party_lines, calls });
        }
        for (topic, has_listener) in topic_changes {
            let topics = &mut self.load.lock().topics;
            if has_listener {
                topics.insert(topic);
            } else {
                topics.remove(&topic);
            }
        }
        for (request, work) in requests {
            self.requests.start(request, work);
        }
        if let Some(pathfinder) = self.pathfinder.as_ref().filter(|_| !searches.is_empty()) {
            pathfinder.do_send(Searches(searches));
        }
        notices.into_iter().for_each(|notice| notices::log(&self.name, notice, &self.metrics));
        stalled
    }

    fn close_link(&mut self, link: LinkId) {
        self.links.remove(&link);
        self.simulation.close_link(link);
    }
}
