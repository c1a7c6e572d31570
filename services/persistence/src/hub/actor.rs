//! The hub's actor. What it hears for the first time, from a subscriber, a caller or another
//! persistence replica, it passes to every subscriber that it concerns. Persistence replicas subscribe
//! to one another, so a push reaches the whole cluster from any of them.

use std::{collections::BTreeMap, time::Duration};

use actix::{Actor, ActorContext, AsyncContext, Context, StreamHandler};
use throng_cluster::{Members, RecentIds, service};
use throng_platform::process::uptime_ms;
use throng_proto::v1::{
    Heartbeat, Push, ReplicaReport, ZoneNews, push::Kind, replica_report::State,
};
use tokio::sync::{mpsc, oneshot, watch};
use tonic::Status;

use super::questions::Listener;

const HEARTBEAT_EVERY: Duration = Duration::from_millis(500);

pub(super) type Pushes = mpsc::Sender<Result<Push, Status>>;

pub(super) enum Input {
    /// With a number for the stream.
    Subscribe(u64, Pushes),
    /// From a subscriber's stream.
    Reported(u64, ReplicaReport),
    Unsubscribe(u64),
    /// This replica's own report, or one from another persistence replica.
    Relayed(ReplicaReport),
    /// Answered with the news for zones that no live replica reports.
    News(Vec<ZoneNews>, oneshot::Sender<Vec<ZoneNews>>),
    DatabaseUsable(bool),
    DirectoryFingerprint(u64),
    /// With whether it is of release 0.1.
    Listen(Listener, bool),
    /// Answered with `None` if the question with this number has been asked already.
    Ask(u64, oneshot::Sender<Option<Vec<Listener>>>),
    /// Sends subscribers and listeners to other replicas.
    Close,
}

struct Subscriber {
    pushes: Pushes,
    /// The last report that came up its stream.
    report: Option<ReplicaReport>,
}

pub(super) struct HubActor {
    subscribers: BTreeMap<u64, Subscriber>,
    listeners: Vec<Listener>,
    /// Those of them that are of release 0.1, and whether there are any.
    old_listeners: Vec<Listener>,
    has_old_listener: watch::Sender<bool>,
    members: Members,
    /// Of news and of questions. A replica with two addresses gets each question twice.
    recent: RecentIds,
    heartbeat: Heartbeat,
    /// Takes each report that is news.
    on_report: Box<dyn Fn(&ReplicaReport) + Send>,
}

impl Actor for HubActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.beat(context);
    }
}

impl StreamHandler<Input> for HubActor {
    fn handle(&mut self, input: Input, context: &mut Context<Self>) {
        match input {
            Input::Subscribe(stream, pushes) => self.subscribe(stream, pushes),
            Input::Reported(stream, report) => {
                if let Some(subscriber) = self.subscribers.get_mut(&stream) {
                    subscriber.report = Some(report.clone());
                }
                self.relay(report);
            }
            Input::Unsubscribe(stream) => {
                let last =
                    self.subscribers.remove(&stream).and_then(|subscriber| subscriber.report);
                if let Some(mut report) = last.filter(|report| report.state() == State::Running) {
                    report.set_state(State::Disconnected);
                    self.relay(report);
                }
            }
            Input::Relayed(report) => self.relay(report),
            Input::News(news, unrouted) => {
                unrouted.send(news.into_iter().filter(|news| !self.publish(news)).collect()).ok();
            }
            Input::DatabaseUsable(ready) => {
                self.set_heartbeat(Heartbeat { ready, ..self.heartbeat })
            }
            Input::DirectoryFingerprint(directory) => {
                self.set_heartbeat(Heartbeat { directory, ..self.heartbeat });
            }
            Input::Listen(listener, is_old) => {
                if is_old {
                    self.old_listeners.push(listener.clone());
                    self.review_old_listeners();
                }
                self.listeners.retain(Listener::is_open);
                self.listeners.push(listener);
            }
            Input::Ask(number, asker) => {
                self.listeners.retain(Listener::is_open);
                asker.send(self.recent.insert(number).then(|| self.listeners.clone())).ok();
            }
            Input::Close => context.stop(),
        }
    }
}

impl HubActor {
    pub(super) fn new(
        has_old_listener: watch::Sender<bool>,
        on_report: impl Fn(&ReplicaReport) + Send + 'static,
    ) -> Self {
        Self {
            subscribers: BTreeMap::new(),
            listeners: Vec::new(),
            old_listeners: Vec::new(),
            has_old_listener,
            members: Members::default(),
            recent: RecentIds::default(),
            heartbeat: Heartbeat::default(),
            on_report: Box::new(on_report),
        }
    }

    fn beat(&mut self, context: &mut Context<Self>) {
        self.push(&Kind::Heartbeat(self.heartbeat), |_| true);
        self.review_old_listeners();
        context.run_later(HEARTBEAT_EVERY, Self::beat);
    }

    fn review_old_listeners(&mut self) {
        self.old_listeners.retain(Listener::is_open);
        let has_any = !self.old_listeners.is_empty();
        self.has_old_listener
            .send_if_modified(|had_any| std::mem::replace(had_any, has_any) != has_any);
    }

    fn set_heartbeat(&mut self, heartbeat: Heartbeat) {
        if std::mem::replace(&mut self.heartbeat, heartbeat) != heartbeat {
            self.push(&Kind::Heartbeat(heartbeat), |_| true);
        }
    }

    fn subscribe(&mut self, stream: u64, pushes: Pushes) {
        let reports = self.members.to_reports(uptime_ms()).into_iter().map(Kind::Report);
        for kind in [Kind::Heartbeat(self.heartbeat)].into_iter().chain(reports) {
            pushes.try_send(Ok(Push { kind: Some(kind) })).ok();
        }
        self.subscribers.insert(stream, Subscriber { pushes, report: None });
    }

    fn relay(&mut self, report: ReplicaReport) {
        if self.members.hear(&report, uptime_ms()) {
            (self.on_report)(&report);
            self.push(&Kind::Report(report), |_| true);
        }
    }

    /// Returns whether some live replica says that it runs the zone.
    fn publish(&mut self, news: &ZoneNews) -> bool {
        let runs_it = |report: &ReplicaReport| {
            report.zones.iter().any(|load| news.zone.is_empty() || load.zone == news.zone)
        };
        if self.recent.insert(news.id) {
            self.push(&Kind::News(news.clone()), |report| {
                report
                    .is_some_and(|report| report.service == service::PERSISTENCE || runs_it(report))
            });
        }
        self.members.live(service::ZONE, uptime_ms()).any(runs_it)
    }

    /// A subscriber that is too far behind is dropped. It subscribes again, and asks for what it missed.
    fn push(&mut self, kind: &Kind, concerns: impl Fn(Option<&ReplicaReport>) -> bool) {
        self.subscribers.retain(|_, subscriber| {
            if !concerns(subscriber.report.as_ref()) {
                return true;
            }
            let sent = subscriber.pushes.try_send(Ok(Push { kind: Some(kind.clone()) }));
            // One that has closed stays until its stream of reports has ended too.
            !matches!(sent, Err(mpsc::error::TrySendError::Full(_)))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subscriber_that_is_4_096_pushes_behind_is_dropped() {
        let (mut hub, (pushes, waiting)) = (
            HubActor::new(watch::Sender::default(), |_| {}),
            mpsc::channel(crate::hub::WAITING_PUSHES),
        );
        hub.subscribe(1, pushes);
        for directory in 1..=4096 {
            assert!(!waiting.is_closed());
            hub.set_heartbeat(Heartbeat { ready: true, directory });
        }
        assert!(waiting.is_closed() && waiting.len() == 4096);
    }
}
