//! What reaches a zone between ticks. It waits in a bounded channel that only the tick reads, so
//! input wakes no thread, and a sender that is too fast waits instead of growing a mailbox.

use throng_proto::v1::{
    ClaimRequest, PartyNews, Record, TickBatch, Truth, Uplink, ZoneOrder, ZoneReport,
};
use throng_world::engine::LinkId;
use tokio::sync::{mpsc, oneshot};
use tonic::Status;

/// Events that may wait.
pub(crate) const CAPACITY: usize = 16_384;
/// Players' inputs that one tick takes. The rest wait for the next.
pub(crate) const INPUTS_PER_TICK: usize = 32_768;

pub(crate) type Inbox = mpsc::Sender<Event>;
pub(crate) type Outlet<T> = mpsc::Sender<Result<T, Status>>;

pub(crate) enum Event {
    LinkOpened(LinkId, Outlet<TickBatch>),
    Input(LinkId, Uplink),
    LinkClosed(LinkId),
    Watch { every_ticks: u32, outlet: Outlet<Truth> },
    Claimed(ClaimRequest, Vec<Record>),
    Committed { refused: Vec<u32> },
    Exchanged(Option<PartyNews>),
    Found(Vec<(u64, Option<throng_nav::Path>)>),
    Answered(throng_world::RequestId, Option<Vec<u8>>),
    Order(Box<ZoneOrder>, oneshot::Sender<ZoneReport>),
    LeaseLost,
}
