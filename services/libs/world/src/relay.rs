//! Messages from one zone or shard to others, on their way to the hub. They touch no table, and may be lost.

use std::collections::BTreeMap;

use throng_proto::v1::{NewsBatch, ZoneCall, ZoneNews, zone_call::Kind};

use crate::{Outcome, refusal::within_limit};

/// Publications, questions and answers that may wait for the call under way.
/// Past it, `ask` is refused and the others are dropped.
const MAX_WAITING: usize = 2048;

#[derive(Default)]
pub(crate) struct Relay {
    /// By zone or shard. The empty name stands for all zones.
    waiting: BTreeMap<String, ZoneNews>,
    count: usize,
    is_in_flight: bool,
}

impl Relay {
    /// The news to add one message to.
    pub(crate) fn to(&mut self, zone: &str) -> Outcome<&mut ZoneNews> {
        within_limit("messages that wait for other zones", self.count + 1, MAX_WAITING)?;
        self.count += 1;
        Ok(self.waiting.entry(zone.to_owned()).or_default())
    }

    /// The ids are drawn here, so that a call which is carried out twice is heard once.
    pub(crate) fn take_call(&mut self, origin: &str, rng: &mut fastrand::Rng) -> Option<ZoneCall> {
        if self.is_in_flight || self.waiting.is_empty() {
            return None;
        }
        self.is_in_flight = true;
        self.count = 0;
        let address =
            |(zone, news)| ZoneNews { id: rng.u64(1..), zone, origin: origin.to_owned(), ..news };
        let news = std::mem::take(&mut self.waiting).into_iter().map(address).collect();
        Some(ZoneCall { kind: Some(Kind::Relay(NewsBatch { news })), ..ZoneCall::default() })
    }

    pub(crate) fn answered(&mut self) {
        self.is_in_flight = false;
    }
}
