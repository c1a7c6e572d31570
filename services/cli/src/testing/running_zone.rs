//! One running zone of a harness, with each gateway's link to it.

use std::{collections::BTreeMap, sync::Arc};

use throng_cluster::{Ending, LINK_QUIET_MS};
use throng_gateway::fanout::{Limits, ViewerTable};
use throng_nav::{NavMesh, Planner};
use throng_proto::v1::{Depart, Lease, Resync, SessionInput, session_input::Kind};
use throng_world::{
    Game,
    engine::{Contact, LinkId, Notice, Output, Simulation},
};

use super::{player::TestConnection, storage::Answer};
use crate::settings::{SEARCH_BUDGET, SNAPSHOT_BUDGET};

/// A gateway's end of a link. Dropping it tells its players' connections that it is lost.
pub(super) struct GatewayLink {
    id: LinkId,
    pub table: ViewerTable<TestConnection>,
    /// It carries nothing more, as a connection that has gone silent.
    pub is_cut: bool,
    quiet_since_ms: u64,
}

pub(super) struct RunningZone<G: Game> {
    pub lease: Lease,
    pub simulation: Simulation<G>,
    /// By gateway.
    pub links: BTreeMap<usize, GatewayLink>,
    pub is_abandoned: bool,
    /// Players' moves or actions have arrived.
    pub has_input: bool,
    pub searches: usize,
    tick_ms: u32,
    inbox: Vec<(LinkId, SessionInput)>,
    links_opened: u64,
    planner: Option<Planner>,
}

impl<G: Game> RunningZone<G> {
    pub(super) fn new(
        lease: Lease,
        simulation: Simulation<G>,
        mesh: Option<Arc<NavMesh>>,
        tick_ms: u32,
    ) -> Self {
        Self {
            lease,
            simulation,
            links: BTreeMap::new(),
            is_abandoned: false,
            has_input: false,
            searches: 0,
            tick_ms,
            inbox: Vec::new(),
            links_opened: 0,
            planner: mesh.map(Planner::new),
        }
    }

    /// The gateway's link, which is opened if there is none.
    pub(super) fn link(&mut self, gateway: usize, now_ms: u64) -> &mut GatewayLink {
        self.links.entry(gateway).or_insert_with(|| {
            let id = LinkId(self.links_opened);
            self.links_opened += 1;
            self.simulation.open_link(id);
            self.simulation.allow_broadcasts(id);
            let snapshot_bytes_per_second = 1000 * SNAPSHOT_BUDGET.default_number() as usize;
            let limits = Limits { tick_ms: self.tick_ms, snapshot_bytes_per_second };
            GatewayLink {
                id,
                table: ViewerTable::new(&self.lease.zone, limits),
                is_cut: false,
                quiet_since_ms: now_ms,
            }
        })
    }

    pub(super) fn close_link(&mut self, gateway: usize) {
        if let Some(link) = self.links.remove(&gateway) {
            self.inbox.retain(|(id, _)| *id != link.id);
            self.simulation.close_link(link.id);
        }
    }

    pub(super) fn close_quiet_links(&mut self, now_ms: u64) {
        let quiet =
            self.links.iter().filter(|(_, link)| now_ms > link.quiet_since_ms + LINK_QUIET_MS);
        for gateway in quiet.map(|(gateway, _)| *gateway).collect::<Vec<_>>() {
            self.close_link(gateway);
        }
    }

    pub(super) fn send(&mut self, gateway: usize, session: u64, inputs: Vec<(Kind, u32)>) {
        let Some(link) = self.links.get(&gateway).filter(|link| !link.is_cut) else { return };
        for (kind, request) in inputs {
            self.has_input |= matches!(kind, Kind::Move(_) | Kind::Action(_));
            self.inbox.push((link.id, SessionInput { session, kind: Some(kind), request }));
        }
    }

    pub(super) fn drop_session(&mut self, gateway: usize, session: u64) {
        self.links.entry(gateway).and_modify(|link| drop(link.table.detach(session)));
        self.send(gateway, session, vec![(Kind::Depart(Depart { logout: false }), 0)]);
    }

    /// The output of a zone that has closed has nothing more to be saved.
    pub(super) fn step(
        &mut self,
        (now_ms, unix_us): (u64, u64),
        contact: Contact,
        answers: Vec<Answer>,
    ) -> Result<Output, Ending> {
        if self.is_abandoned {
            return Err(Ending::LeaseLost);
        }
        self.simulation.begin(unix_us);
        self.simulation.set_contact(contact);
        for answer in answers {
            match answer {
                Answer::Claimed(request, reply) => self.simulation.claimed(&request, reply),
                Answer::Committed(refused) => self.simulation.committed(&refused),
                Answer::Exchanged(news) => self.simulation.exchanged(news),
                Answer::LinesRelayed(news) => self.simulation.lines_relayed(news),
                Answer::Pushed(news) => self.simulation.pushed(news),
                Answer::Replied(call, reply) => self.simulation.replied(&call, reply),
                Answer::Worked(request, answer) => self.simulation.answered(request, answer),
                Answer::LeaseLost => return Err(Ending::LeaseLost),
            }
        }
        self.inbox.drain(..).for_each(|(link, input)| self.simulation.input(link, input));
        let mut output = self.simulation.step(unix_us);
        self.search_paths(&mut output);
        for (id, batch) in output.batches.drain(..) {
            let Some(link) = self.links.values_mut().find(|link| link.id == id && !link.is_cut)
            else {
                continue;
            };
            link.quiet_since_ms = now_ms;
            link.table.serve(&batch, 1, |session| {
                self.inbox.push((
                    id,
                    SessionInput { session, kind: Some(Kind::Resync(Resync {})), request: 0 },
                ));
                true
            });
        }
        if self.simulation.is_closed() { Err(Ending::Closed) } else { Ok(output) }
    }

    fn search_paths(&mut self, output: &mut Output) {
        let Some(planner) = &mut self.planner else { return };
        self.searches += output.searches.len();
        for search in output.searches.drain(..) {
            if !search.join(planner) {
                self.simulation.found(search.key, None);
            }
        }
        for (key, path) in planner.run(SEARCH_BUDGET.default_number() as u32) {
            self.simulation.found(key, path.ok());
        }
    }
}

pub(super) fn warning(notice: Notice) -> Option<String> {
    (!matches!(notice, Notice::Refused { .. })).then(|| format!("{notice:?}"))
}
