//! A zone's side of parties and chat: copies of its players' rosters, their requests and lines on the
//! way to the persistence service, and their rates.
//!
//! A roster is only ever replaced whole, so no zone can show a party that never was. The answer to an
//! exchange is the truth, since one is under way at most. A pushed roster waits for that answer, and
//! counts only if the zone has an older version.

mod rate;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use throng_proto::{
    Code,
    v1::{
        self, Done, Letter as PartyMessage, PartyNews, PartyRequest, PartyRequests, Roster, item,
        party_request::Kind,
    },
};

use self::rate::Rate;
use crate::{EntityId, Outcome, RecordId, Refusal, plan::WorldConstants};

/// Without pushes, a zone with players asks for news this often. With them, a zone with parties asks
/// only to mend a lost push.
const POLL_MS: u64 = 250;
const SLOW_POLL_MS: u64 = 20_000;
/// Players' health is reported this often.
const HEALTH_MS: u64 = 1000;
/// The lead passes on only in an exchange about the party. So one member is reported this often while
/// the leader is in no zone, and this often while it is said to be in another, which may have crashed.
const AWAY_LEADER_REVIEW_MS: u64 = 10_000;
const DISTANT_LEADER_REVIEW_MS: u64 = 300_000;
const MAX_WAITING_REQUESTS: usize = 2048;
/// The time that each line or request costs, and how many may come at once.
const PLAYER_RATE: (u64, u64) = (500, 10);
const ZONE_LINE_RATE: (u64, u64) = (25, 80);

pub(crate) enum Delivery {
    Item(item::Kind),
    Companions(Vec<EntityId>),
}

struct Present {
    entity: EntityId,
    health_percent: u32,
    hidden: bool,
    party: Option<u64>,
    /// Its client may hold a roster from another zone or connection, and is told if it has none.
    newly_connected: bool,
}

pub(crate) struct Social {
    zone: String,
    epoch: u64,
    constants: WorldConstants,
    present: FxHashMap<RecordId, Present>,
    rosters: BTreeMap<u64, Roster>,
    /// Characters whose coming or going, or only whose health, the service has not heard of.
    unreported: BTreeSet<RecordId>,
    hurt: BTreeSet<RecordId>,
    waiting: Vec<PartyRequest>,
    in_flight: Option<Vec<PartyRequest>>,
    /// Party chat, which needs no database and so does not wait for an exchange.
    waiting_lines: Vec<PartyRequest>,
    lines_in_flight: Option<Vec<PartyRequest>>,
    /// The newest of each party, until no exchange is under way.
    pushed_rosters: BTreeMap<u64, Roster>,
    has_pushes: bool,
    /// Something may wait in SQL for this zone.
    must_collect: bool,
    last_exchange_failed: bool,
    /// Exchanges and batches of lines so far.
    calls: u64,
    exchanged_tick: u32,
    health_tick: u32,
    lines: Rate,
    /// Also of those who have left, until theirs has refilled.
    player_rates: FxHashMap<RecordId, Rate>,
    deliveries: Vec<(EntityId, Delivery)>,
}

impl Social {
    pub(crate) fn new(zone: &str, epoch: u64, constants: WorldConstants) -> Self {
        Self {
            zone: zone.to_owned(),
            epoch,
            constants,
            present: FxHashMap::default(),
            rosters: BTreeMap::new(),
            unreported: BTreeSet::new(),
            hurt: BTreeSet::new(),
            waiting: Vec::new(),
            in_flight: None,
            waiting_lines: Vec::new(),
            lines_in_flight: None,
            pushed_rosters: BTreeMap::new(),
            has_pushes: false,
            must_collect: false,
            last_exchange_failed: false,
            calls: 0,
            exchanged_tick: 0,
            health_tick: 0,
            lines: Rate::default(),
            player_rates: FxHashMap::default(),
            deliveries: Vec::new(),
        }
    }

    /// Pushes may have been missed before they began.
    pub(crate) fn set_pushes(&mut self, has_pushes: bool) {
        self.must_collect |= has_pushes && !self.has_pushes && !self.present.is_empty();
        self.has_pushes = has_pushes;
    }

    /// A player has arrived, or has a new connection.
    pub(crate) fn connect(&mut self, character: RecordId, entity: EntityId) {
        let present = self.present.entry(character).or_insert(Present {
            entity,
            health_percent: 100,
            hidden: false,
            party: None,
            newly_connected: true,
        });
        present.newly_connected = true;
        let roster = present.party.and_then(|party| self.rosters.get(&party));
        self.deliveries.extend(
            roster.map(|roster| (entity, Delivery::Item(item::Kind::Roster(roster.clone())))),
        );
        self.unreported.insert(character);
    }

    pub(crate) fn leave(&mut self, character: RecordId) {
        self.present.remove(&character);
        self.unreported.insert(character);
    }

    pub(crate) fn set_health(&mut self, character: RecordId, percent: u32) {
        if let Some(present) =
            self.present.get_mut(&character).filter(|present| present.health_percent != percent)
        {
            present.health_percent = percent;
            self.hurt.extend(present.party.map(|_| character));
        }
    }

    pub(crate) fn set_hidden(&mut self, character: RecordId, hidden: bool) {
        if let Some(present) =
            self.present.get_mut(&character).filter(|present| present.hidden != hidden)
        {
            present.hidden = hidden;
            self.unreported.insert(character);
        }
    }

    pub(crate) fn roster_of(&self, character: RecordId) -> Option<&Roster> {
        self.rosters.get(&self.present.get(&character)?.party?)
    }

    pub(crate) fn companions(&self, character: RecordId) -> Vec<EntityId> {
        let others = self
            .roster_of(character)
            .into_iter()
            .flat_map(|roster| &roster.members)
            .filter(|member| member.character != character.0);
        others
            .filter_map(|member| Some(self.present.get(&RecordId(member.character))?.entity))
            .collect()
    }

    /// For a line that is not a party's, or a topic's message. The rules' own have no speaker.
    pub(crate) fn allow_line(&mut self, speaker: Option<RecordId>, tick: u32) -> Outcome {
        speaker.map_or(Ok(()), |character| self.spend(character, tick))?;
        self.lines.spend(
            u64::from(tick) * u64::from(self.constants.tick_ms),
            ZONE_LINE_RATE,
            "the zone's chat",
        )
    }

    pub(crate) fn request(&mut self, request: PartyRequest, tick: u32) -> Outcome {
        let character = RecordId(request.character);
        if self.waiting.len() + self.waiting_lines.len() >= MAX_WAITING_REQUESTS {
            return Err(Refusal::with_code(
                Code::BUSY,
                format!("{MAX_WAITING_REQUESTS} party requests wait already"),
            ));
        }
        self.spend(character, tick)?;
        let is_line = matches!(request.kind, Some(Kind::Say(_)));
        if is_line && self.has_pushes && self.knows_party_of(character) {
            self.waiting_lines.push(request);
        } else {
            self.waiting.push(request);
        }
        Ok(())
    }

    /// The next exchange, if one is due and none is under way.
    pub(crate) fn take_requests(&mut self, tick: u32) -> Option<PartyRequests> {
        if tick - self.health_tick >= self.constants.ticks(HEALTH_MS) && !self.hurt.is_empty() {
            self.health_tick = tick;
            let now_ms = u64::from(tick) * u64::from(self.constants.tick_ms);
            self.player_rates.retain(|_, rate| !rate.is_full(now_ms));
            self.unreported.append(&mut self.hurt);
        }
        self.review_leaders(tick);
        if self.in_flight.is_some() || !self.is_exchange_due(tick) {
            return None;
        }
        self.exchanged_tick = tick;
        let report = |character: RecordId| {
            let present = self.present.get(&character);
            let kind = present
                .map_or(Kind::Absent(Done {}), |present| Kind::Present(present.health_percent));
            let hidden = present.is_some_and(|present| present.hidden);
            PartyRequest { character: character.0, kind: Some(kind), hidden, ..Default::default() }
        };
        // Reports come last, so that they also apply to a party that has just been joined.
        let mut requests = std::mem::take(&mut self.waiting);
        let joiners = requests
            .iter()
            .filter(|request| matches!(request.kind, Some(Kind::Invite(_) | Kind::Accept(_))));
        self.unreported.extend(joiners.map(|request| RecordId(request.character)));
        requests.extend(std::mem::take(&mut self.unreported).into_iter().map(report));
        self.in_flight = Some(requests.clone());
        let versions =
            self.rosters.iter().map(|(party, roster)| (*party, roster.version)).collect();
        let skip_letters = !std::mem::take(&mut self.must_collect) && self.has_pushes;
        Some(PartyRequests { requests, versions, skip_letters, ..self.next_call() })
    }

    /// The lines that wait, if the last have been answered.
    pub(crate) fn take_lines(&mut self) -> Option<PartyRequests> {
        if self.lines_in_flight.is_some() || self.waiting_lines.is_empty() {
            return None;
        }
        let requests = std::mem::take(&mut self.waiting_lines);
        let parties: BTreeSet<u64> = (requests.iter())
            .filter_map(|line| self.present.get(&RecordId(line.character))?.party)
            .collect();
        self.lines_in_flight = Some(requests.clone());
        Some(PartyRequests {
            requests,
            rosters: parties.iter().filter_map(|party| self.rosters.get(party)).cloned().collect(),
            lines_only: true,
            ..self.next_call()
        })
    }

    /// After a failure, reports are sent again. Requests are not, since they may have been carried out.
    pub(crate) fn exchanged(&mut self, news: Option<PartyNews>) {
        let sent = self.in_flight.take().unwrap_or_default();
        self.last_exchange_failed = news.is_none();
        match news {
            Some(news) => self.take_answer(&sent, news),
            None => {
                self.must_collect = true;
                self.unreported.extend(sent.iter().map(|request| RecordId(request.character)));
                self.refuse_unanswered(&sent);
            }
        }
        self.apply_pushed_rosters();
    }

    pub(crate) fn lines_relayed(&mut self, news: Option<PartyNews>) {
        let sent = self.lines_in_flight.take().unwrap_or_default();
        match news {
            Some(news) => self.pushed(news, false),
            None => self.refuse_unanswered(&sent),
        }
    }

    pub(crate) fn pushed(&mut self, news: PartyNews, must_collect: bool) {
        self.must_collect |= must_collect;
        for roster in news.rosters {
            if self
                .pushed_rosters
                .get(&roster.party)
                .is_none_or(|kept| kept.version < roster.version)
            {
                self.pushed_rosters.insert(roster.party, roster);
            }
        }
        self.deliver_all(news.letters);
        if self.in_flight.is_none() {
            self.apply_pushed_rosters();
        }
    }

    pub(crate) fn take_deliveries(&mut self) -> Vec<(EntityId, Delivery)> {
        std::mem::take(&mut self.deliveries)
    }

    fn next_call(&mut self) -> PartyRequests {
        self.calls += 1;
        PartyRequests {
            zone: self.zone.clone(),
            epoch: self.epoch,
            number: self.calls,
            ..Default::default()
        }
    }

    fn review_leaders(&mut self, tick: u32) {
        let review_ticks = self.constants.ticks(AWAY_LEADER_REVIEW_MS);
        if !tick.is_multiple_of(review_ticks) {
            return;
        }
        let reviews = u64::from(tick / review_ticks);
        let reviews_all = reviews.is_multiple_of(DISTANT_LEADER_REVIEW_MS / AWAY_LEADER_REVIEW_MS);
        for roster in self.rosters.values() {
            let leader = roster.members.iter().find(|member| member.character == roster.leader);
            if leader.is_some_and(|leader| {
                leader.zone.is_empty() || (reviews_all && leader.zone != self.zone)
            }) {
                let mut members = roster.members.iter().map(|member| RecordId(member.character));
                self.unreported.extend(members.find(|member| self.present.contains_key(member)));
            }
        }
    }

    fn is_exchange_due(&self, tick: u32) -> bool {
        let has_passed = |time_ms| tick - self.exchanged_tick >= self.constants.ticks(time_ms);
        let has_business =
            self.must_collect || !self.unreported.is_empty() || !self.waiting.is_empty();
        if !self.has_pushes || self.last_exchange_failed {
            return (has_business || !self.present.is_empty()) && has_passed(POLL_MS);
        }
        has_business || (!self.rosters.is_empty() && has_passed(SLOW_POLL_MS))
    }

    /// Not before its arrival is answered, nor while a request of its own may change that.
    pub(crate) fn knows_party_of(&self, character: RecordId) -> bool {
        let mut pending = self.waiting.iter().chain(self.in_flight.iter().flatten());
        let has_arrived = (self.present.get(&character))
            .is_some_and(|present| !present.newly_connected || present.party.is_some());
        has_arrived
            && !pending.any(|request| request.character == character.0 && !is_report(request))
    }

    fn take_answer(&mut self, sent: &[PartyRequest], news: PartyNews) {
        news.rosters.into_iter().for_each(|roster| self.replace(roster));
        for report in sent.iter().filter(|request| matches!(request.kind, Some(Kind::Present(_)))) {
            if let Some(present) = self.present.get_mut(&RecordId(report.character))
                && std::mem::take(&mut present.newly_connected)
                && present.party.is_none()
            {
                self.deliver(report.character, item::Kind::Roster(Roster::default()));
            }
        }
        self.deliver_all(news.letters);
    }

    fn apply_pushed_rosters(&mut self) {
        for (party, roster) in std::mem::take(&mut self.pushed_rosters) {
            if self.rosters.get(&party).is_some_and(|held| held.version < roster.version) {
                self.replace(roster);
            }
        }
        let present = &self.present;
        self.rosters.retain(|_, roster| {
            roster.members.iter().any(|member| present.contains_key(&RecordId(member.character)))
        });
    }

    fn refuse_unanswered(&mut self, sent: &[PartyRequest]) {
        for request in sent.iter().filter(|request| !is_report(request)) {
            let refusal = Code::UNAVAILABLE.because("the party service did not answer");
            let refusal = v1::Refusal { request: request.request, ..refusal };
            self.deliver(request.character, item::Kind::Refusal(refusal));
        }
    }

    fn deliver_all(&mut self, messages: Vec<PartyMessage>) {
        for PartyMessage { character, item } in messages {
            if let Some(kind) = item.and_then(|item| item.kind) {
                self.deliver(character, kind);
            }
        }
    }

    fn replace(&mut self, roster: Roster) {
        let party = roster.party;
        let old = self.rosters.insert(party, roster.clone());
        let is_member =
            |character: u64| roster.members.iter().any(|member| member.character == character);
        for gone in
            old.iter().flat_map(|old| &old.members).filter(|member| !is_member(member.character))
        {
            if let Some(present) = self
                .present
                .get_mut(&RecordId(gone.character))
                .filter(|present| present.party == Some(party))
            {
                present.party = None;
                self.deliveries.push((present.entity, Delivery::Companions(Vec::new())));
                self.deliver(gone.character, item::Kind::Roster(Roster::default()));
            }
        }
        for member in &roster.members {
            let character = RecordId(member.character);
            let Some(present) = self.present.get_mut(&character) else {
                // Its last zone crashed before it could say that the member had gone.
                if member.zone == self.zone {
                    self.unreported.insert(character);
                }
                continue;
            };
            let (entity, is_news) = (
                present.entity,
                present.party.replace(party) != Some(party) || old.as_ref() != Some(&roster),
            );
            if present.health_percent != member.health_percent {
                self.hurt.insert(character);
            }
            self.deliveries.push((entity, Delivery::Companions(self.companions(character))));
            if is_news {
                self.deliver(member.character, item::Kind::Roster(roster.clone()));
            }
        }
    }

    fn deliver(&mut self, character: u64, item: item::Kind) {
        self.deliveries.extend(
            self.present
                .get(&RecordId(character))
                .map(|present| (present.entity, Delivery::Item(item))),
        );
    }

    fn spend(&mut self, character: RecordId, tick: u32) -> Outcome {
        let now_ms = u64::from(tick) * u64::from(self.constants.tick_ms);
        self.player_rates.entry(character).or_default().spend(now_ms, PLAYER_RATE, "a player")
    }
}

fn is_report(request: &PartyRequest) -> bool {
    matches!(request.kind, Some(Kind::Present(_) | Kind::Absent(_)))
}
