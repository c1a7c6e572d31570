//! The actor that knows where this gateway sends each zone's players. It follows the directory, probes
//! the zone replicas, and closes links that the directory has superseded.

use std::{collections::HashMap, sync::Arc, time::Duration};

use actix::{Actor, ActorFutureExt, AsyncContext, Context, StreamHandler, WrapFuture};
use throng_cluster::{Holder, PROBE_TIMEOUT_MS, ProbeOutcome, Route, Routes};
use throng_platform::{
    health::{Check, Health, Impact},
    process::uptime_ms,
    replica::{self, ReplicaInfo},
    rpc::{Authorized, Persistence, PersistenceClient, Subscription},
};
use throng_proto::v1::{
    DirectoryRequest, ProbeRequest, ReplicaReport, push, zone_client::ZoneClient,
};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_stream::wrappers::ReceiverStream;

use crate::links::Links;

const TICK: Duration = Duration::from_millis(50);
const READ_TIMEOUT: Duration = Duration::from_secs(2);
/// Past it, those who ask for an overview wait.
const WAITING_INPUTS: usize = 64;

/// By zone. One that is missing runs nowhere.
pub(crate) type RouteTable = HashMap<String, Route>;

/// What this gateway knows of the cluster without asking it.
#[derive(Default)]
pub(crate) struct Overview {
    /// Each replica's last report, with its age. A listed zone replica that makes none has a bare one.
    pub replicas: Vec<ReplicaReport>,
    pub holders: HashMap<String, Holder>,
}

#[derive(Clone)]
pub(crate) struct Router {
    pub table: watch::Receiver<RouteTable>,
    pub subscription: Subscription,
    /// A replica of release 0.1 runs, or may.
    pub is_upgrading: watch::Receiver<bool>,
    overviews: mpsc::Sender<oneshot::Sender<Overview>>,
}

impl Router {
    /// Must be called on an actix system's thread, which the actor then runs on.
    pub(crate) fn start(
        me: &ReplicaInfo,
        address: String,
        persistence: Persistence,
        links: Arc<Links>,
        health: &Health,
    ) -> Self {
        let (subscription, pushes) = persistence
            .subscribe(me.report(address), health.check("persistence", Impact::Degraded));
        let (overviews, input) = mpsc::channel(WAITING_INPUTS);
        let (table, receiver) = watch::channel(RouteTable::new());
        let (upgrading, is_upgrading) = watch::channel(true);
        let actor = RouterActor {
            upgrading,
            routes: Routes::new(me.id),
            subscription: subscription.clone(),
            persistence,
            links,
            table,
            probers: HashMap::new(),
            zones: health.check("zones", Impact::Degraded),
            cut_off: health.check("cut_off", Impact::Unready),
        };
        RouterActor::create(|context| {
            context.add_stream(ReceiverStream::new(input));
            context.add_stream(ReceiverStream::new(pushes));
            actor
        });
        Self { table: receiver, subscription, is_upgrading, overviews }
    }

    pub(crate) async fn overview(&self) -> Overview {
        let (reply, overview) = oneshot::channel();
        self.overviews.send(reply).await.ok();
        overview.await.unwrap_or_default()
    }
}

struct RouterActor {
    routes: Routes,
    subscription: Subscription,
    persistence: Persistence,
    links: Arc<Links>,
    table: watch::Sender<RouteTable>,
    upgrading: watch::Sender<bool>,
    /// By replica. One is dropped when a probe fails, since its connection may be silent for good.
    probers: HashMap<u64, ZoneClient<Authorized>>,
    zones: Check,
    cut_off: Check,
}

impl Actor for RouterActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.tick(context);
    }
}

impl StreamHandler<push::Kind> for RouterActor {
    fn handle(&mut self, push: push::Kind, context: &mut Context<Self>) {
        match push {
            push::Kind::Heartbeat(heartbeat) => {
                self.routes.heartbeat(&heartbeat);
                self.read_if_due(context);
            }
            push::Kind::Report(report) => self.routes.hear(&report, uptime_ms()),
            push::Kind::News(_) => {}
        }
    }
}

impl StreamHandler<oneshot::Sender<Overview>> for RouterActor {
    fn handle(&mut self, reply: oneshot::Sender<Overview>, _: &mut Context<Self>) {
        let members = self.routes.members();
        let mut replicas = members.to_reports(uptime_ms());
        for (replica, address) in
            self.routes.replicas().filter(|(id, _)| members.get(*id).is_none())
        {
            let (service, address) = (replica::ZONE.to_owned(), address.to_owned());
            replicas.push(ReplicaReport { replica, service, address, ..ReplicaReport::default() });
        }
        let holder = |zone: &str| Some((zone.to_owned(), self.routes.holder(zone)?.clone()));
        reply
            .send(Overview { replicas, holders: self.routes.zones().filter_map(holder).collect() })
            .ok();
    }
}

impl RouterActor {
    fn tick(&mut self, context: &mut Context<Self>) {
        let is_mixed = self.subscription.has_replica_without_pushes();
        let has_pushes = self.subscription.has_pushes() && !is_mixed;
        self.upgrading.send_replace(is_mixed || self.routes.members().has_old_replica(uptime_ms()));
        self.routes.set_contact(has_pushes, self.subscription.is_isolated());
        self.read_if_due(context);
        for (replica, address) in self.routes.poll_probes(uptime_ms()) {
            self.probe(replica, &address, context);
        }
        self.follow_routes();
        self.subscription.update_report(|report| self.routes.describe(report));
        self.check_health();
        context.run_later(TICK, Self::tick);
    }

    fn read_if_due(&mut self, context: &mut Context<Self>) {
        if !self.routes.poll_read(uptime_ms()) {
            return;
        }
        let persistence = self.persistence.clone();
        let reading = async move {
            persistence
                .call(READ_TIMEOUT, &DirectoryRequest::default(), PersistenceClient::read_directory)
                .await
        };
        context.spawn(reading.into_actor(self).map(|directory, router, context| {
            router.routes.directory_read(directory.as_ref().ok(), uptime_ms());
            router
                .probers
                .retain(|id, _| router.routes.replicas().any(|(listed, _)| listed == *id));
            router.follow_routes();
            router.read_if_due(context);
        }));
    }

    fn probe(&mut self, replica: u64, address: &str, context: &mut Context<Self>) {
        let client = self.probers.remove(&replica).or_else(|| self.links.client(address).ok());
        let Some(client) = client else {
            return self.routes.probed(replica, ProbeOutcome::Failed, uptime_ms());
        };
        let probing = probe(client.clone(), self.links.request(ProbeRequest::default()));
        context.spawn(probing.into_actor(self).map(move |outcome, router, _| {
            if outcome != ProbeOutcome::Failed {
                router.probers.insert(replica, client);
            }
            router.routes.probed(replica, outcome, uptime_ms());
        }));
    }

    /// The table changes first, so that the players of a closed link find their new route at once.
    fn follow_routes(&mut self) {
        let now_ms = uptime_ms();
        let route = |zone: &str| (zone.to_owned(), self.routes.route(zone, now_ms));
        let table: RouteTable = self.routes.zones().map(route).collect();
        self.table.send_if_modified(|old| std::mem::replace(old, table) != *old);
        for (address, lease) in
            self.links.close_superseded(|zone, replica| self.routes.superseding(zone, replica))
        {
            tracing::info!(
                zone = lease.zone,
                address,
                "another replica has taken a zone, so its link is closed"
            );
            // That replica may be cut off from persistence, and have no other way to learn of it.
            if let Ok(client) = self.links.client(&address) {
                actix::spawn(probe(
                    client,
                    self.links.request(ProbeRequest { superseding: Some(lease) }),
                ));
            }
        }
    }

    fn check_health(&self) {
        let problems = self.routes.problems();
        self.zones.set((!problems.is_empty()).then(|| problems.join("; ")));
        self.cut_off.set(if self.subscription.is_isolated() {
            Some("this gateway reaches no persistence replica".to_owned())
        } else if self.routes.is_cut_off_alone(uptime_ms()) {
            Some("this gateway is cut off from zones that another reaches".to_owned())
        } else {
            None
        });
    }
}

async fn probe(
    mut client: ZoneClient<Authorized>,
    request: tonic::Request<ProbeRequest>,
) -> ProbeOutcome {
    match tokio::time::timeout(Duration::from_millis(PROBE_TIMEOUT_MS), client.probe(request)).await
    {
        Ok(Ok(_)) => ProbeOutcome::Answered,
        Ok(Err(status)) => match status.code() {
            // From a replica of release 0.1.
            tonic::Code::Unimplemented => ProbeOutcome::Answered,
            tonic::Code::FailedPrecondition => ProbeOutcome::Mismatch(status.message().to_owned()),
            _ => ProbeOutcome::Failed,
        },
        Err(_) => ProbeOutcome::Failed,
    }
}
