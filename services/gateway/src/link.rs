//! The actor for one link to a zone. It keeps that zone's viewers, and stops when the link breaks, goes
//! quiet or is superseded, which tells each of their connections to join again.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use actix::{Actor, ActorContext, AsyncContext, Context, Handler, Message, StreamHandler};
use throng_cluster::LINK_QUIET_MS;
use throng_platform::profiler::Profiler;
use throng_proto::{
    v1::{Resync, SessionInput, TickBatch, session_input::Kind},
    zone_name,
};
use tokio::{runtime::Handle, sync::mpsc};
use tonic::Status;

use crate::{
    fanout::{Limits, Pacer, ViewerTable},
    link_profile::profile_tick,
    metrics::GatewayMetrics,
    outbox::{FrameSink, SessionConnection},
    writes,
};

/// A quiet zone is found by counting checks, not time, since the gateway itself may be what stood still.
const CHECK_EVERY: Duration = Duration::from_millis(500);
const QUIET_CHECKS: u64 = LINK_QUIET_MS / CHECK_EVERY.as_millis() as u64;
/// A link without viewers closes after this many checks.
const IDLE_CHECKS: u64 = 20;

/// A zone reads its input only at its next tick. For this share of a tick after each batch, input
/// is gathered into one write; after that, with the tick near, it goes at once.
const GATHER_SHARE: f32 = 0.7;

pub(crate) struct LinkActor {
    /// When input may next go to the zone.
    pub gather_until: Arc<parking_lot::Mutex<Instant>>,
    zone: String,
    address: String,
    table: ViewerTable<SessionConnection>,
    uplink: mpsc::Sender<SessionInput>,
    pacer: Pacer,
    tick: Duration,
    /// The runtime of the connections, and how long it took over the last tick's frames.
    connections: Handle,
    fanout_us: Arc<AtomicU32>,
    quiet_checks: u64,
    idle_checks: u64,
    metrics: GatewayMetrics,
    profiler: Profiler,
}

impl LinkActor {
    pub(crate) fn new(
        zone: &str,
        address: &str,
        limits: Limits,
        uplink: mpsc::Sender<SessionInput>,
        metrics: GatewayMetrics,
        profiler: Profiler,
    ) -> Self {
        Self {
            gather_until: Arc::new(Instant::now().into()),
            zone: zone.to_owned(),
            address: address.to_owned(),
            idle_checks: 0,
            table: ViewerTable::new(zone, limits),
            uplink,
            pacer: Pacer::new(limits.tick_ms),
            tick: Duration::from_millis(limits.tick_ms.into()),
            connections: Handle::current(),
            fanout_us: Arc::default(),
            quiet_checks: 0,
            metrics,
            profiler,
        }
    }
}

impl Actor for LinkActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.check(context);
    }

    fn stopped(&mut self, _: &mut Context<Self>) {
        self.metrics.ticks_per_write.remove(zone_name::template(&self.zone));
    }
}

impl LinkActor {
    fn check(&mut self, context: &mut Context<Self>) {
        self.quiet_checks += 1;
        self.idle_checks =
            if self.table.connections().len() == 0 { self.idle_checks + 1 } else { 0 };
        if self.quiet_checks > QUIET_CHECKS {
            tracing::warn!(zone = self.zone, address = self.address, "a zone has gone quiet");
            self.metrics.quiet_links.inc();
            context.stop();
        } else if self.idle_checks > IDLE_CHECKS {
            context.stop();
        } else {
            context.run_later(CHECK_EVERY, Self::check);
        }
    }
}

impl StreamHandler<Result<TickBatch, Status>> for LinkActor {
    fn handle(&mut self, batch: Result<TickBatch, Status>, context: &mut Context<Self>) {
        let batch = match batch {
            Ok(batch) => batch,
            Err(status) => {
                tracing::info!(
                    zone = self.zone,
                    address = self.address,
                    error = status.message(),
                    "a link to a zone broke"
                );
                return context.stop();
            }
        };
        self.quiet_checks = 0;
        let arrived = Instant::now();
        // Counted from the tick's planned start where the clocks allow, so a late batch delays no input.
        let age = Duration::from_micros(
            throng_platform::process::unix_us().saturating_sub(batch.unix_us),
        );
        *self.gather_until.lock() = arrived + self.tick.mul_f32(GATHER_SHARE).saturating_sub(age);
        let ticks_per_write =
            self.pacer.observe(self.fanout_us.load(Relaxed) as f32 / self.tick.as_micros() as f32);
        let request = |session| {
            self.uplink
                .try_send(SessionInput { session, kind: Some(Kind::Resync(Resync {})), request: 0 })
                .is_ok()
        };
        self.table.weighs_cells = self.profiler.is_on();
        let counts = self.table.serve(&batch, ticks_per_write, request);
        let lines: Vec<&dyn FrameSink> =
            self.table.connections().map(|connection| &*connection.frames.line).collect();
        writes::flush_all(&lines, counts.frames, *writes::CORES);

        // This task queues behind the connections that were just woken, so it runs when they have.
        let (fanout_us, fanout_seconds) =
            (self.fanout_us.clone(), self.metrics.fanout_seconds.clone());
        self.connections.spawn(async move {
            fanout_us.store(arrived.elapsed().as_micros() as u32, Relaxed);
            fanout_seconds.observe(arrived.elapsed().as_secs_f64());
        });
        let zone = (zone_name::template(&self.zone), self.tick.as_millis() as u32);
        profile_tick(&self.profiler, zone, batch.number, &counts, &self.table);
        self.metrics.ticks_per_write.with(zone.0).set(ticks_per_write.into());
        self.metrics.frames.inc_by(counts.frames as u64);
        self.metrics.sent_bytes.inc_by(counts.bytes as u64);
        self.metrics.snapshots.inc_by(counts.snapshots as u64);
        self.metrics.skips.inc_by(counts.skips as u64);
    }
}

/// Each connection has one of these under way at most, which bounds the mailbox.
#[derive(Message)]
#[rtype(result = "()")]
pub(crate) enum Command {
    Attach(u64, SessionConnection),
    Detach(u64),
    Close,
}

impl Handler<Command> for LinkActor {
    type Result = ();

    fn handle(&mut self, command: Command, context: &mut Context<Self>) {
        match command {
            Command::Attach(session, connection) => {
                self.idle_checks = 0;
                self.table.attach(session, connection);
            }
            Command::Detach(session) => drop(self.table.detach(session)),
            Command::Close => context.stop(),
        }
    }
}
