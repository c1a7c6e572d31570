//! One stay of a connection in one zone. However it ends, the link and the zone are told.

use std::sync::Arc;

use throng_cluster::Holder;
use throng_proto::{
    Code,
    v1::{Depart, Refusal, SessionInput, session_input::Kind},
};

use super::{inbound::Shortcut, places::BanSignal};
use crate::{
    link::Command,
    links::{LinkHandle, Links},
    outbox::{ClientProgress, SessionConnection},
};

pub(super) struct Session {
    number: u64,
    link: LinkHandle,
    /// A banned player is logged out. Any other is given time to come back.
    ban: BanSignal,
}

impl Session {
    pub(super) fn new(links: &Links, zone: &str, holder: &Holder, ban: BanSignal) -> Self {
        Self { number: links.new_session(), link: links.get(zone, holder), ban }
    }

    /// False if the link is gone already.
    pub(super) async fn attach(&self, connection: SessionConnection) -> bool {
        self.link.actor.send(Command::Attach(self.number, connection)).await.is_ok()
    }

    pub(super) fn shortcut(&self, progress: Arc<ClientProgress>) -> Shortcut {
        Shortcut { session: self.number, uplink: self.link.uplink.clone(), progress }
    }

    /// For what a client can send again.
    pub(super) fn try_send(&self, kind: Kind, request: u32) -> Result<(), Refusal> {
        let busy = |_| Code::BUSY.because("the zone is not taking input now");
        self.link.uplink.try_send(self.input(kind, request)).map_err(busy)
    }

    /// For what must not be dropped. If the link is gone, the session is about to hear of it.
    pub(super) async fn send_reliably(&self, kind: Kind) {
        self.link.uplink.send(self.input(kind, 0)).await.ok();
    }

    pub(super) async fn log_out(&self, request: u32) {
        self.link
            .uplink
            .send(self.input(Kind::Depart(Depart { logout: true }), request))
            .await
            .ok();
    }

    fn input(&self, kind: Kind, request: u32) -> SessionInput {
        SessionInput { session: self.number, kind: Some(kind), request }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.link.actor.do_send(Command::Detach(self.number));
        let depart = |logout| self.input(Kind::Depart(Depart { logout }), 0);
        let logout = self.ban.initialized().then(|| depart(true));
        let disconnect = depart(false);
        let uplink = self.link.uplink.clone();
        tokio::spawn(async move {
            for input in logout.into_iter().chain([disconnect]) {
                uplink.send(input).await.ok();
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use throng_platform::{metrics::Metrics, secret::Secret};

    use super::*;
    use crate::{fanout::Limits, metrics::GatewayMetrics};

    #[actix::test]
    async fn past_16_384_waiting_inputs_a_move_is_refused_and_a_departure_waits() {
        let limits = Limits { tick_ms: 50, snapshot_bytes_per_second: 1 };
        let metrics = GatewayMetrics::new(&Metrics::default());
        let links = Links::new(limits, 20.0, Secret::random(), metrics, Default::default());
        let _held_up = links.hold_up();
        let holder = Holder { replica: 1, address: "127.0.0.1:0".into(), epoch: 1 };
        let session = Session::new(&links, "field", &holder, Default::default());
        let try_send = || session.try_send(Kind::Move(Default::default()), 0);
        (0..16_384).for_each(|_| try_send().unwrap());
        assert_eq!(try_send().unwrap_err().name, "BUSY");
        assert!(session.log_out(0).now_or_never().is_none());
    }
}
