//! The actor that drives one shard of keyed records. It runs when something arrives or falls due.

use std::time::Duration;

use actix::{Actor, ActorContext, AsyncContext, Context, SpawnHandle, StreamHandler};
use throng_cluster::Ending;
use throng_platform::{health::Heartbeat, process::unix_ms};
use throng_world::engine::{Contact, Shard, ShardOutput};
use tokio::sync::{oneshot, watch};

use crate::{
    caller::{Caller, Calls},
    inbox::Event,
    metrics::{Share, ZoneMetrics},
    notices,
};

/// For the sake of its heartbeat.
const LONGEST_SLEEP_MS: u64 = 2500;

pub(crate) struct ShardActor {
    pub name: String,
    pub shard: Shard,
    pub caller: actix::Addr<Caller>,
    pub contact: watch::Receiver<Contact>,
    pub metrics: ZoneMetrics,
    pub loaded: Share,
    pub heartbeat: Heartbeat,
    pub alarm: Option<SpawnHandle>,
    pub ended: Option<oneshot::Sender<Ending>>,
}

impl Actor for ShardActor {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.advance(context);
    }
}

impl StreamHandler<Event> for ShardActor {
    fn handle(&mut self, event: Event, context: &mut Context<Self>) {
        match event {
            Event::Pushed(news) => self.shard.pushed(*news, unix_ms()),
            Event::Replied(call, reply) => self.shard.replied(&call, reply, unix_ms()),
            Event::Committed { refused } => self.shard.committed(&refused, unix_ms()),
            Event::Close => self.shard.close(),
            Event::LeaseLost => return self.end(Ending::LeaseLost, context),
            _ => {}
        }
        self.advance(context);
    }
}

impl ShardActor {
    fn advance(&mut self, context: &mut Context<Self>) {
        let is_upgrading = self.contact.borrow().is_upgrading;
        let ShardOutput { commit, calls, notices } = self.shard.poll(unix_ms(), is_upgrading);
        if commit.is_some() || !calls.is_empty() {
            self.caller.do_send(Calls { commit, calls, ..Calls::default() });
        }
        notices.into_iter().for_each(|notice| notices::log(&self.name, notice, &self.metrics));
        self.loaded.set(self.shard.loaded_count());
        self.heartbeat.beat();
        if self.shard.is_closed() {
            return self.end(Ending::Closed, context);
        }
        let sleep_ms = self.shard.wake_unix_ms().unwrap_or(u64::MAX).saturating_sub(unix_ms());
        let alarm =
            context.run_later(Duration::from_millis(sleep_ms.min(LONGEST_SLEEP_MS)), Self::advance);
        if let Some(earlier) = self.alarm.replace(alarm) {
            context.cancel_future(earlier);
        }
    }

    fn end(&mut self, ending: Ending, context: &mut Context<Self>) {
        self.ended.take().map(|ended| ended.send(ending));
        context.stop();
    }
}
