//! The actor that sends one zone's queued saves, off the zone's thread.

use std::time::Duration;

use actix::{
    Actor, ActorFutureExt, AsyncContext, Context, Handler, Message, ResponseActFuture, WrapFuture,
};
use throng_proto::v1::QueuedSave;

use crate::{backlog::Backlog, metrics::Share, sink::Sink};

const RETRY_SEND_AFTER: Duration = Duration::from_millis(250);
/// What an ended zone has not sent by then is lost.
const LAST_SEND_WITHIN: Duration = Duration::from_secs(1);

pub(crate) struct Saver {
    zone: String,
    sink: Sink,
    backlog: Backlog,
    unsent: Share,
    /// A send, or the pause after one, is under way.
    busy: bool,
    /// What that send holds, in case it fails or the zone ends first.
    sending: Vec<QueuedSave>,
    failing: bool,
}

/// One tick's worth. The mailbox needs no limit: the saver takes each at once, without waiting.
#[derive(Message)]
#[rtype(result = "()")]
pub(crate) struct Saves {
    pub queued: Vec<QueuedSave>,
    /// Records that a commit releases or deletes. Their unsent saves are of no more use.
    pub closing: Vec<u64>,
}

/// Makes one last try at sending the backlog and what was on its way, and stops.
#[derive(Message)]
#[rtype(result = "()")]
pub(crate) struct Finish;

impl Actor for Saver {
    type Context = Context<Self>;
}

impl Handler<Saves> for Saver {
    type Result = ();

    fn handle(&mut self, saves: Saves, context: &mut Context<Self>) {
        saves.queued.into_iter().for_each(|save| self.backlog.add(save));
        saves.closing.into_iter().for_each(|record| self.backlog.forget(record));
        self.send_backlog(context);
    }
}

impl Handler<Finish> for Saver {
    type Result = ResponseActFuture<Self, ()>;

    fn handle(&mut self, _: Finish, _: &mut Context<Self>) -> Self::Result {
        self.sending.drain(..).for_each(|save| self.backlog.add(save));
        let (sink, saves) = (self.sink.clone(), self.backlog.take_all());
        let last_send = async move {
            if !saves.is_empty()
                && !matches!(
                    tokio::time::timeout(LAST_SEND_WITHIN, sink.send(&saves)).await,
                    Ok(Ok(()))
                )
            {
                tracing::warn!(
                    saves = saves.len(),
                    "a zone ended with saves that could not be queued"
                );
            }
        };
        Box::pin(
            last_send.into_actor(self).map(|(), _, context| actix::ActorContext::stop(context)),
        )
    }
}

impl Saver {
    pub(crate) fn new(zone: String, sink: Sink, unsent: Share) -> Self {
        Self {
            zone,
            sink,
            backlog: Backlog::default(),
            unsent,
            busy: false,
            sending: Vec::new(),
            failing: false,
        }
    }

    fn send_backlog(&mut self, context: &mut Context<Self>) {
        self.unsent.set(if self.failing { self.backlog.len() + self.sending.len() } else { 0 });
        if self.busy || self.backlog.len() == 0 {
            return;
        }
        self.busy = true;
        let (sink, saves) = (self.sink.clone(), self.backlog.take_next());
        self.sending.clone_from(&saves);
        let sending = async move { sink.send(&saves).await }.into_actor(self);
        context.spawn(sending.map(|outcome, saver, context| {
            let zone = &saver.zone;
            match (&outcome, std::mem::replace(&mut saver.failing, outcome.is_err())) {
                (Err(error), false) => {
                    tracing::warn!(zone, %error, "saves cannot be queued, and wait in memory")
                }
                (Ok(()), true) => tracing::info!(zone, "saves are being queued again"),
                _ => {}
            }
            let saves = std::mem::take(&mut saver.sending);
            if saver.failing {
                saves.into_iter().for_each(|save| saver.backlog.add(save));
            }
            context.run_later(
                if saver.failing { RETRY_SEND_AFTER } else { saver.sink.spacing() },
                |saver, context| {
                    saver.busy = false;
                    saver.send_backlog(context);
                },
            );
        }));
    }
}
