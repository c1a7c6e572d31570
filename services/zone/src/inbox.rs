//! What reaches a zone between ticks. It waits in a bounded channel that only the tick reads, so
//! input wakes no thread unless the zone is idle, and a sender that is too fast waits instead of growing a mailbox.

use throng_proto::v1::{
    ClaimReply, ClaimRequest, PartyNews, TickBatch, Truth, Uplink, ZoneCall, ZoneNews, ZoneOrder,
    ZoneReply, ZoneReport, zone_call,
};
use throng_world::engine::LinkId;
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

/// Events that may wait.
const CAPACITY: usize = 16_384;
/// Players' inputs that one tick takes. The rest wait for the next.
const INPUTS_PER_TICK: usize = 32_768;

pub(crate) type Inbox = mpsc::Sender<Event>;
pub(crate) type ResponseSender<T> = mpsc::Sender<Result<T, Status>>;

/// The zone's end of its inbox.
pub(crate) struct Events {
    waiting: mpsc::Receiver<Event>,
    /// The one that has ended a wait.
    first: Option<Event>,
    taken: usize,
}

pub(crate) fn open() -> (Inbox, Events) {
    let (inbox, waiting) = mpsc::channel(CAPACITY);
    (inbox, Events { waiting, first: None, taken: 0 })
}

impl Events {
    pub(crate) fn into_stream(self) -> ReceiverStream<Event> {
        ReceiverStream::new(self.waiting)
    }

    /// Returns once there is an event, and leaves that to the next tick.
    pub(crate) async fn wait(&mut self) {
        if self.first.is_none() {
            self.first = self.waiting.recv().await;
        }
    }

    /// `None` ends a tick's share, and the next call begins another's.
    pub(crate) fn next_in_tick(&mut self) -> Option<Event> {
        let event = (self.taken < INPUTS_PER_TICK)
            .then(|| self.first.take().or_else(|| self.waiting.try_recv().ok()))
            .flatten();
        self.taken = match &event {
            Some(Event::Input(_, uplink)) => self.taken + uplink.inputs.len().max(1),
            Some(_) => self.taken + 1,
            None => 0,
        };
        event
    }
}

/// What a zone takes between its ticks, since each wait for a tick would hold a parcel up.
pub(crate) enum Prompt {
    ParcelNews(Box<ZoneNews>),
    Fetched(Box<ZoneCall>, Option<ZoneReply>),
    Committed { refused: Vec<u32> },
}

/// Where the answers to a zone's or a shard's calls go.
#[derive(Clone)]
pub(crate) struct Answers {
    pub inbox: Inbox,
    /// A shard has no ticks, and so none of these.
    pub prompts: Option<mpsc::Sender<Prompt>>,
}

impl Answers {
    pub(crate) async fn send(&self, event: Event) {
        match (&self.prompts, event) {
            (Some(prompts), Event::Committed { refused }) => {
                drop(prompts.send(Prompt::Committed { refused }).await)
            }
            (Some(prompts), Event::Replied(call, reply))
                if matches!(call.kind, Some(zone_call::Kind::Fetch(_))) =>
            {
                drop(prompts.send(Prompt::Fetched(call, reply)).await)
            }
            (_, event) => drop(self.inbox.send(event).await),
        }
    }
}

pub(crate) enum Event {
    LinkOpened(LinkId, ResponseSender<TickBatch>),
    Input(LinkId, Uplink),
    LinkClosed(LinkId),
    Watch {
        every_ticks: u32,
        sender: ResponseSender<Truth>,
    },
    Claimed(Box<ClaimRequest>, ClaimReply),
    Committed {
        refused: Vec<u32>,
    },
    Exchanged(Option<PartyNews>),
    LinesRelayed(Option<PartyNews>),
    Pushed(Box<ZoneNews>),
    Replied(Box<ZoneCall>, Option<ZoneReply>),
    Found(Vec<(u64, Option<throng_nav::Path>)>),
    Answered(throng_world::RequestId, Option<Vec<u8>>),
    /// With the uptime after which it is not to be carried out.
    Order(Box<ZoneOrder>, u64, oneshot::Sender<ZoneReport>),
    /// Save and release everything, and then end.
    Close,
    LeaseLost,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_inbox_holds_16_384_events_and_a_tick_takes_32_768_inputs() {
        let (inbox, mut events) = open();
        let four = || Event::Input(LinkId(0), Uplink { inputs: vec![Default::default(); 4] });
        assert_eq!((0..20_000).take_while(|_| inbox.try_send(four()).is_ok()).count(), 16_384);
        let mut tick = || std::iter::from_fn(|| events.next_in_tick()).count();
        assert_eq!([tick(), tick(), tick()], [8192, 8192, 0]);
    }
}
