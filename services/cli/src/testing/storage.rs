//! A harness's database and queue: the real store on SQLite in memory, behind simulated delays and losses.

use std::time::Duration;

use throng_cluster::{DirectoryCall, DirectoryReply};
use throng_persistence::{
    directory, party_lines,
    store::{Exchanged, Store, StoreError},
    zone_calls,
};
use throng_proto::v1::{
    ClaimReply, ClaimRequest, CommitRequest, Lease, LocateReply, PartyNews, QueueWait, QueuedSave,
    Record, ZoneCall, ZoneNews, ZoneReply, zone_call,
};
use throng_world::{
    Game,
    engine::{Output, REQUEST_TIMEOUT, WorldPlan},
};
use tokio::runtime::Runtime;

/// As in a real writer and a real claim.
const WRITE_EVERY_MS: u64 = 500;
const MAX_CLAIM_WAIT_MS: u64 = 4000;

/// Chances are from 0 to 1.
#[derive(Default)]
pub struct Faults {
    pub database_delay_ms: u64,
    /// Each call takes up to this much longer.
    pub database_jitter_ms: u64,
    /// The call is carried out and its reply is lost, so it is sent again.
    pub lost_reply: f32,
    /// A copy of the call is held up in the network, and arrives seconds later.
    pub echo: f32,
    /// Just before a commit, the claim of one of its records is raised, so that its group is refused.
    pub raised_claim: f32,
    pub writers_paused: bool,
    pub queue_loss: f32,
    /// Each queued save takes up to this long, so they overtake one another.
    pub queue_jitter_ms: u64,
}

pub(super) enum Answer {
    Claimed(ClaimRequest, ClaimReply),
    Committed(Vec<u32>),
    Exchanged(Option<PartyNews>),
    LinesRelayed(Option<PartyNews>),
    Pushed(ZoneNews),
    Replied(ZoneCall, Option<ZoneReply>),
    Worked(throng_world::RequestId, Option<Vec<u8>>),
    LeaseLost,
}

#[derive(Clone)]
enum Request {
    Claim(ClaimRequest),
    Commit(CommitRequest),
}

struct Call {
    lease: Lease,
    request: Request,
    sent_ms: u64,
    due_ms: u64,
    /// Nobody waits for an echo's answer.
    awaited: bool,
}

pub(super) struct Storage {
    store: Store,
    runtime: Runtime,
    pub faults: Faults,
    calls: Vec<Call>,
    /// Each save with when it was queued, and when a writer can have it.
    queue: Vec<(u64, u64, QueuedSave)>,
    written_ms: u64,
    /// Party exchanges are done at once, and answered at the next tick.
    ready: Vec<(Lease, Answer)>,
    /// Rules' own requests, and zones' and shards' other calls, are done at once too, and answered at these times.
    worked: Vec<(u64, Lease, Answer)>,
    /// To be pushed at the end of the tick.
    pub news: Vec<ZoneNews>,
    pub request_delay: Duration,
    pub transactions: Vec<Vec<Record>>,
}

pub(super) const IN_MEMORY: &str = "a database in memory does not fail";

impl Storage {
    pub(super) fn new(world: &WorldPlan, game: &impl Game) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .expect("the system gives a runtime");
        let url = "sqlite::memory:".parse().expect("the URL is valid");
        let store = runtime
            .block_on(async {
                crate::database::prepare(Store::connect(&url).await?, world, game).await
            })
            .expect(IN_MEMORY);
        Self {
            store,
            runtime,
            faults: Faults::default(),
            calls: Vec::new(),
            queue: Vec::new(),
            written_ms: 0,
            ready: Vec::new(),
            worked: Vec::new(),
            news: Vec::new(),
            request_delay: Duration::ZERO,
            transactions: Vec::new(),
        }
    }

    pub(super) fn block_on<T>(&self, work: impl AsyncFnOnce(&Store) -> T) -> T {
        self.runtime.block_on(work(&self.store))
    }

    pub(super) fn locate(&self, account: &str, character: u64) -> LocateReply {
        self.block_on(async |store| store.locate_character(account, character).await)
            .expect(IN_MEMORY)
    }

    pub(super) fn records(&self) -> Vec<Record> {
        self.block_on(async |store| futures_util::TryStreamExt::try_collect(store.export()).await)
            .expect(IN_MEMORY)
    }

    pub(super) fn everything(&self) -> Vec<Record> {
        self.block_on(async |store| {
            futures_util::TryStreamExt::try_collect(store.export_with(true)).await
        })
        .expect(IN_MEMORY)
    }

    pub(super) fn call_directory(&self, call: DirectoryCall) -> DirectoryReply {
        self.block_on(async |store| directory::carry_out(store, call).await).expect(IN_MEMORY)
    }

    /// As persistence's monitor does: reminds zones of their letters, and returns deleted receivers' parcels.
    pub(super) fn monitor(&mut self) {
        let overview = self.block_on(async |store| store.overview().await).expect(IN_MEMORY);
        let reminder = |zone| ZoneNews { zone, letters_wait: true, ..ZoneNews::default() };
        self.news.extend(overview.zones_with_messages.into_iter().map(reminder));
        if overview.has_orphans {
            let returned = self.block_on(async |store| store.return_orphans().await);
            self.news.extend(returned.expect(IN_MEMORY).unwrap_or_default());
        }
    }

    /// Takes a tick's party requests and lines, which fail if the zone is cut off.
    pub(super) fn take_parties(
        &mut self,
        lease: &Lease,
        output: &Output,
        is_cut_off: bool,
        unix_ms: u64,
    ) {
        let mut pushes = Vec::new();
        let mut answer = |exchanged: Exchanged| {
            pushes.extend(exchanged.pushes);
            exchanged.news
        };
        if let Some(requests) = &output.parties {
            let exchange = async |store: &Store| {
                store.exchange_parties(requests, unix_ms, |refusal| refusal).await
            };
            let news = (!is_cut_off).then(|| answer(self.block_on(exchange).expect(IN_MEMORY)));
            self.ready.push((lease.clone(), Answer::Exchanged(news)));
        }
        if let Some(lines) = &output.party_lines {
            let news = (!is_cut_off).then(|| answer(party_lines::route(lines, |refusal| refusal)));
            self.ready.push((lease.clone(), Answer::LinesRelayed(news)));
        }
        self.news.append(&mut pushes);
    }

    /// Carries out a tick's other calls, which fail if the caller is cut off. Their replies can be late, be
    /// lost, or come twice.
    pub(super) fn take_calls(
        &mut self,
        lease: &Lease,
        output: &mut Output,
        is_cut_off: bool,
        now_ms: u64,
        rng: &mut fastrand::Rng,
    ) {
        for call in output.calls.drain(..) {
            let call = ZoneCall { lease: Some(lease.clone()), ..call };
            let mut reply = None;
            if !is_cut_off {
                let (answer, news) = self
                    .block_on(async |store| zone_calls::carry_out(store, call.clone()).await)
                    .expect(IN_MEMORY);
                self.news.extend(news);
                reply = Some(answer).filter(|_| rng.f32() >= self.faults.lost_reply / 4.0);
            }
            let uses_database = !matches!(call.kind, Some(zone_call::Kind::Relay(_)));
            let delay_ms = if uses_database { self.faults.database_delay_ms } else { 0 };
            let due_ms = now_ms + delay_ms + rng.u64(..=self.faults.database_jitter_ms);
            if call.number != 0 && rng.f32() < self.faults.echo {
                self.worked.push((
                    due_ms + rng.u64(..2000),
                    lease.clone(),
                    Answer::Replied(call.clone(), reply.clone()),
                ));
            }
            self.worked.push((due_ms, lease.clone(), Answer::Replied(call, reply)));
        }
    }

    /// Takes what a zone's tick has for the database and the queue.
    pub(super) fn take(
        &mut self,
        lease: Lease,
        output: Output,
        now_ms: u64,
        rng: &mut fastrand::Rng,
    ) {
        for (request, work) in output.requests {
            let answer = self.runtime.block_on(
                self.runtime.spawn(async { tokio::time::timeout(REQUEST_TIMEOUT, work).await }),
            );
            let answer =
                answer.ok().and_then(Result::ok).filter(|_| self.request_delay <= REQUEST_TIMEOUT);
            let due_ms = now_ms + self.request_delay.min(REQUEST_TIMEOUT).as_millis() as u64;
            self.worked.push((due_ms, lease.clone(), Answer::Worked(request, answer)));
        }
        for save in output.queued {
            if rng.f32() >= self.faults.queue_loss {
                self.queue.push((now_ms, now_ms + rng.u64(..=self.faults.queue_jitter_ms), save));
            }
        }
        let commit = output.commit.map(|commit| CommitRequest {
            lease: Some(lease.clone()),
            number: commit.number,
            groups: commit.groups,
        });
        let claims = output
            .claims
            .into_iter()
            .map(|(request, _)| ClaimRequest { lease: Some(lease.clone()), ..request });
        for request in claims.map(Request::Claim).chain(commit.map(Request::Commit)) {
            let due_ms = now_ms + rng.u64(..=self.faults.database_jitter_ms);
            if rng.f32() < self.faults.echo {
                let due_ms = due_ms + rng.u64(..5000);
                self.calls.push(Call {
                    lease: lease.clone(),
                    request: request.clone(),
                    sent_ms: now_ms,
                    due_ms,
                    awaited: false,
                });
            }
            self.calls.push(Call {
                lease: lease.clone(),
                request,
                sent_ms: now_ms,
                due_ms,
                awaited: true,
            });
        }
    }

    /// Carries out what is due, and returns the answers that get through. The calls of a lease that
    /// `is_cut_off` wait.
    pub(super) fn run(
        &mut self,
        now_ms: u64,
        is_cut_off: impl Fn(&Lease) -> bool,
        rng: &mut fastrand::Rng,
    ) -> Vec<(Lease, Answer)> {
        if !self.faults.writers_paused && now_ms >= self.written_ms + WRITE_EVERY_MS {
            self.write_queue(now_ms);
        }
        let mut answers = std::mem::take(&mut self.ready);
        let worked = self.worked.extract_if(.., |(due_ms, ..)| *due_ms <= now_ms);
        answers.extend(worked.map(|(_, lease, answer)| (lease, answer)));
        for mut call in std::mem::take(&mut self.calls) {
            if now_ms < call.due_ms + self.faults.database_delay_ms || is_cut_off(&call.lease) {
                self.calls.push(call);
                continue;
            }
            let Some(queue_wait) = self.wait_for_queue(&call, now_ms) else {
                self.calls.push(call);
                continue;
            };
            if let Request::Commit(commit) = &call.request
                && rng.f32() < self.faults.raised_claim
            {
                self.raise_a_claim(commit, rng);
            }
            let answer = self.carry_out(&call.request, queue_wait).filter(|_| call.awaited);
            if call.awaited && rng.f32() < self.faults.lost_reply {
                call.due_ms = now_ms + rng.u64(..500);
                self.calls.push(call);
            } else {
                answers.extend(answer.map(|answer| (call.lease, answer)));
            }
        }
        answers
    }

    fn raise_a_claim(&self, commit: &CommitRequest, rng: &mut fastrand::Rng) {
        let writes = commit.groups.iter().flat_map(|group| &group.writes);
        let Some(record) = rng.choice(writes.flat_map(|write| &write.record).collect::<Vec<_>>())
        else {
            return;
        };
        let (records, spoilt) = (vec![record.id], [(record.id, record.claim)].into());
        let request = ClaimRequest {
            lease: commit.lease.clone(),
            records,
            spoilt,
            entities_after: None,
            ..Default::default()
        };
        self.block_on(async |store| store.claim(&request).await).expect(IN_MEMORY);
    }

    fn write_queue(&mut self, now_ms: u64) {
        let saves: Vec<QueuedSave> = self
            .queue
            .extract_if(.., |(_, due_ms, _)| *due_ms <= now_ms)
            .map(|(.., save)| save)
            .collect();
        if !saves.is_empty() {
            self.block_on(async |store| store.write_saves(&saves).await).expect(IN_MEMORY);
            self.transactions.push(saves.into_iter().filter_map(|save| save.record).collect());
            self.written_ms = now_ms;
        }
    }

    /// `None` while a claim waits for the saves that were queued before it.
    fn wait_for_queue(&self, call: &Call, now_ms: u64) -> Option<QueueWait> {
        let Request::Claim(request) = &call.request else { return Some(QueueWait::None) };
        if request.skip_queue_wait
            || !self
                .block_on(async |store| store.claims_unreleased(request).await)
                .expect(IN_MEMORY)
        {
            return Some(QueueWait::None);
        }
        if self.queue.iter().all(|(queued_ms, ..)| *queued_ms > call.sent_ms) {
            return Some(QueueWait::Drained);
        }
        let gives_up_ms = call.due_ms + self.faults.database_delay_ms + MAX_CLAIM_WAIT_MS;
        (now_ms >= gives_up_ms).then_some(QueueWait::GaveUp)
    }

    /// `None` for the echo of an old commit, which the store ignores.
    fn carry_out(&mut self, request: &Request, queue_wait: QueueWait) -> Option<Answer> {
        let (lease_lost, answer) = match request {
            Request::Claim(request) => {
                let mut reply =
                    self.block_on(async |store| store.claim(request).await).expect(IN_MEMORY);
                reply.set_queue_wait(queue_wait);
                (reply.lease_lost, Answer::Claimed(request.clone(), reply))
            }
            Request::Commit(request) => {
                let (reply, news) =
                    match self.block_on(async |store| store.commit_with_news(request).await) {
                        Err(StoreError::OldCommit(_)) => return None,
                        reply => reply.expect(IN_MEMORY),
                    };
                self.news.extend(news);
                let writes = request.groups.iter().flat_map(|group| &group.writes);
                self.transactions.push(writes.filter_map(|write| write.record.clone()).collect());
                (reply.lease_lost, Answer::Committed(reply.refused))
            }
        };
        Some(if lease_lost { Answer::LeaseLost } else { answer })
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        self.block_on(async |store| store.close().await);
    }
}
