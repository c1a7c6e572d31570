//! A zone's exchange of party requests for news. It is one transaction if it has requests, and only
//! collects news if it has none. SQL holds the truth, so any replica can serve any zone.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use throng_proto::{
    RECORD_IDS,
    v1::{
        Done, Letter as PartyMessage, PartyNews, PartyRequest, PartyRequests, Refusal, Roster,
        ZoneNews, item, party_request::Kind,
    },
};

use super::{Dialect, Purpose, Result, Store, party_rules::Parties};

/// An exchange waits for a lock in short tries. Between them it has no connection and no lock, so a
/// few that wait for one party cannot hold up all the others.
const SHORT_LOCK_WAIT: &str = "SET LOCAL lock_timeout = '100ms'";
const PAUSE_BETWEEN_TRIES_MS: std::ops::Range<u64> = 50..150;
const MAX_LOCK_WAIT: Duration = Duration::from_secs(10);

#[derive(Debug, Default)]
pub struct Exchanged {
    /// For the zone that asked.
    pub news: PartyNews,
    /// For each other zone that the requests concern. Their ids are 0.
    pub pushes: Vec<ZoneNews>,
}

impl Store {
    /// `stamp` gives each refusal its trace id.
    pub async fn exchange_parties(
        &self,
        exchange: &PartyRequests,
        now_ms: u64,
        stamp: impl Fn(Refusal) -> Refusal,
    ) -> Result<Exchanged> {
        let mut exchanged = Exchanged::default();
        if !exchange.requests.is_empty() {
            exchanged = self.carry_out(exchange, now_ms, stamp).await?;
        }
        let news = &mut exchanged.news;
        let mut known: BTreeMap<u64, u64> = exchange.versions.clone().into_iter().collect();
        for roster in &news.rosters {
            known.remove(&roster.party);
        }
        if known.is_empty() && exchange.skip_letters {
            return Ok(exchanged);
        }
        let mut connection = self.connection(Purpose::Parties).await?;
        news.rosters.extend(self.changed_rosters(&mut connection, &known).await?);
        if !exchange.skip_letters {
            let stored = self.collect_messages(&mut connection, &exchange.zone, now_ms).await?;
            news.letters.splice(..0, stored);
        }
        Ok(exchanged)
    }

    /// Takes a character that has been deleted out of its party.
    pub async fn forget_member(&self, character: u64, now_ms: u64) -> Result<Exchanged> {
        let requests = vec![PartyRequest {
            character,
            kind: Some(Kind::Leave(Done {})),
            ..Default::default()
        }];
        let exchange = PartyRequests { requests, ..Default::default() };
        self.carry_out(&exchange, now_ms, |refusal| refusal).await
    }

    async fn carry_out(
        &self,
        exchange: &PartyRequests,
        now_ms: u64,
        stamp: impl Fn(Refusal) -> Refusal,
    ) -> Result<Exchanged> {
        let start = Instant::now();
        loop {
            match self.try_carry_out(exchange, now_ms, &stamp).await {
                Err(error) if error.is_lock_timeout() && start.elapsed() < MAX_LOCK_WAIT => {}
                outcome => return outcome,
            }
            tokio::time::sleep(Duration::from_millis(fastrand::u64(PAUSE_BETWEEN_TRIES_MS))).await;
        }
    }

    async fn try_carry_out(
        &self,
        exchange: &PartyRequests,
        now_ms: u64,
        stamp: &impl Fn(Refusal) -> Refusal,
    ) -> Result<Exchanged> {
        let mut transaction = self.begin(Purpose::Parties).await?;
        if self.dialect == Dialect::Postgres {
            transaction.execute(SHORT_LOCK_WAIT).await?;
        }
        let earlier_answer = self.earlier_answer(&mut transaction, exchange).await?;
        let new_requests = if earlier_answer.is_none() { &exchange.requests[..] } else { &[] };
        self.store_hiding(&mut transaction, new_requests).await?;
        let mut state = Parties { zone: exchange.zone.clone(), now_ms, ..Parties::default() };
        self.lock_for_requests(&mut transaction, &exchange.requests, &mut state).await?;
        let before = Parties { parties: state.parties.clone(), ..Parties::default() };
        for request in new_requests {
            if let Err(refusal) = state.apply(request, fastrand::u64(RECORD_IDS)) {
                let refusal = stamp(Refusal { request: request.request, ..refusal });
                state.write(&exchange.zone, request.character, item::Kind::Refusal(refusal));
            }
        }
        state.review_leaders();
        for id in &state.changed {
            state.parties.entry(*id).or_default().roster.get_or_insert_default().version += 1;
        }
        let (own, others): (Vec<_>, Vec<_>) = std::mem::take(&mut state.messages)
            .into_iter()
            .partition(|(zone, _)| *zone == state.zone);
        let own: Vec<PartyMessage> = own.into_iter().map(|(_, message)| message).collect();
        self.keep_answer(&mut transaction, exchange, &own).await?;
        self.store_parties(&mut transaction, &before, &state).await?;
        self.store_messages(&mut transaction, &others, now_ms).await?;
        self.finish(transaction).await?;

        let mut concerned = state.changed.clone();
        for request in &exchange.requests {
            concerned.extend(state.party_of(request.character));
        }
        let news = PartyNews {
            rosters: rosters(&state, &concerned),
            letters: earlier_answer.unwrap_or(own),
        };
        Ok(Exchanged { news, pushes: pushes(&before, &state, &others) })
    }
}

/// Those that ended come first, so that a player who has changed party ends up with the new one.
fn rosters(state: &Parties, ids: &BTreeSet<u64>) -> Vec<Roster> {
    let mut rosters: Vec<Roster> = ids.iter().map(|id| state.read(*id)).collect();
    rosters.sort_by_key(|roster| !roster.members.is_empty());
    rosters
}

fn pushes(before: &Parties, after: &Parties, stored: &[(String, PartyMessage)]) -> Vec<ZoneNews> {
    let with_messages: BTreeSet<&String> = stored.iter().map(|(zone, _)| zone).collect();
    let mut parties_by_zone: BTreeMap<String, BTreeSet<u64>> =
        with_messages.iter().map(|&zone| (zone.clone(), BTreeSet::new())).collect();
    for &id in &after.changed {
        for member in before.read(id).members.into_iter().chain(after.read(id).members) {
            if !member.zone.is_empty() && member.zone != after.zone {
                parties_by_zone.entry(member.zone).or_default().insert(id);
            }
        }
    }
    let push = |(zone, ids): (String, BTreeSet<u64>)| ZoneNews {
        letters_wait: with_messages.contains(&zone),
        zone,
        news: Some(PartyNews { rosters: rosters(after, &ids), letters: Vec::new() }),
        ..ZoneNews::default()
    };
    parties_by_zone.into_iter().map(push).collect()
}
