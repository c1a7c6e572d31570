//! The message hub: everything that goes between replicas without passing through SQL.

mod actor;
mod questions;

use actix::ArbiterHandle;
use throng_platform::actors;
use throng_proto::v1::{Answer, Answers, Push, Question, ReplicaReport, ZoneNews};
use tokio::sync::{mpsc, oneshot, watch};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Status, Streaming};

use self::{
    actor::{HubActor, Input},
    questions::Listener,
};

/// Past it, senders wait.
const WAITING_INPUTS: usize = 4096;
/// For one subscriber. Past it, its stream is closed, and it subscribes again and polls.
const WAITING_PUSHES: usize = 4096;

#[derive(Clone)]
pub(crate) struct Hub(mpsc::Sender<Input>);

impl Hub {
    pub(crate) fn start(
        arbiter: &ArbiterHandle,
        has_old_listener: watch::Sender<bool>,
        on_report: impl Fn(&ReplicaReport) + Send + 'static,
    ) -> Self {
        let (sender, input) = mpsc::channel(WAITING_INPUTS);
        actors::start(arbiter, input, HubActor::new(has_old_listener, on_report));
        Self(sender)
    }

    pub(crate) async fn subscribe(
        &self,
        mut reports: Streaming<ReplicaReport>,
    ) -> ReceiverStream<Result<Push, Status>> {
        let (hub, stream) = (self.clone(), fastrand::u64(..));
        let (pushes, receiver) = mpsc::channel(WAITING_PUSHES);
        self.send(Input::Subscribe(stream, pushes)).await;
        tokio::spawn(async move {
            let reading = async {
                while let Ok(Some(report)) = reports.message().await {
                    hub.send(Input::Reported(stream, report)).await;
                }
                hub.send(Input::Unsubscribe(stream)).await;
            };
            tokio::select! {
                () = reading => {}
                () = hub.0.closed() => {}
            }
        });
        ReceiverStream::new(receiver)
    }

    pub(crate) async fn relay(&self, report: ReplicaReport) {
        self.send(Input::Relayed(report)).await;
    }

    /// News without an id gets one. Returns the news for zones that no live replica reports, which may
    /// be starting, or run on release 0.1.
    pub(crate) async fn publish(&self, mut news: Vec<ZoneNews>) -> Vec<ZoneNews> {
        if news.is_empty() {
            return news;
        }
        for news in news.iter_mut().filter(|news| news.id == 0) {
            news.id = fastrand::u64(1..);
        }
        let (reply, unrouted) = oneshot::channel();
        self.send(Input::News(news, reply)).await;
        unrouted.await.unwrap_or_default()
    }

    pub(crate) async fn set_database_usable(&self, is_usable: bool) {
        self.send(Input::DatabaseUsable(is_usable)).await;
    }

    pub(crate) async fn set_directory(&self, fingerprint: u64) {
        self.send(Input::DirectoryFingerprint(fingerprint)).await;
    }

    pub(crate) async fn listen(
        &self,
        answers: Streaming<Answer>,
        is_old: bool,
    ) -> ReceiverStream<Result<Question, Status>> {
        let (listener, questions) = Listener::new(answers);
        self.send(Input::Listen(listener, is_old)).await;
        questions
    }

    /// `own` gives this replica's answer.
    pub(crate) async fn broadcast(
        &self,
        question: &Question,
        own: impl FnOnce() -> Answer,
    ) -> Answers {
        let (reply, listeners) = oneshot::channel();
        self.send(Input::Ask(question.number, reply)).await;
        let Ok(Some(listeners)) = listeners.await else { return Answers::default() };
        let own = own();
        let mut answers = questions::ask(&listeners, question).await;
        answers.answers.push(own);
        answers
    }

    pub(crate) async fn close(&self) {
        self.send(Input::Close).await;
    }

    async fn send(&self, input: Input) {
        self.0.send(input).await.ok();
    }
}
