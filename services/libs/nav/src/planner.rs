//! The queue of path requests, and how a budget is shared among them.
//!
//! Requests wait in three lanes, which take turns. Each lane runs one search at a time, in order of
//! arrival, and passes it to the next lane if it proves too long. So a short search waits only for
//! the first moments of others, a long one always gets a share, and working memory is that of three
//! searches however many requests wait.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;

use crate::limits::MAX_REQUESTS;
use crate::mesh::Spot;
use crate::route::Search;
use crate::{NavMesh, NoPath, ObstacleSet, Path};

/// The expansions that a search may have had in all when it leaves each lane.
const LANE_EXPANSIONS: [u32; 3] = [128, 2_048, u32::MAX];
/// Expansions in a lane's turn.
const TURN: u32 = 64;

/// The planner already holds [`MAX_REQUESTS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{MAX_REQUESTS} path requests are already waiting; ask again later")]
pub struct QueueFull;

/// Runs path searches a bounded amount at a time. It has no clock and no thread: its owner calls
/// [`run`](Self::run) until it [`is_idle`](Self::is_idle).
pub struct Planner {
    mesh: Arc<NavMesh>,
    /// The ticket of each key that is owed an answer. Tickets rise in order of arrival.
    tickets: FxHashMap<u64, u64>,
    next_ticket: u64,
    refused: BTreeMap<u64, (u64, NoPath)>,
    lanes: [Lane; 3],
    /// Kept between runs, so that small budgets are shared as fairly as large ones.
    turn: usize,
    turn_left: u32,
}

#[derive(Default)]
struct Lane {
    waiting: BTreeMap<u64, Request>,
    /// The ticket whose progress `search` holds. Its request stays in `waiting` until it is done.
    running: Option<u64>,
    search: Search,
    expansions: u32,
}

#[derive(Clone, Copy)]
struct Request {
    key: u64,
    ends: [Spot; 2],
    obstacles: ObstacleSet,
}

impl Planner {
    pub fn new(mesh: Arc<NavMesh>) -> Self {
        Self {
            mesh,
            tickets: FxHashMap::default(),
            next_ticket: 0,
            refused: BTreeMap::new(),
            lanes: Default::default(),
            turn: 0,
            turn_left: TURN,
        }
    }

    /// Asks for a path, which a later [`run`](Self::run) returns under `key`. An unanswered request
    /// with the same key is dropped with its progress, and this one joins the back of the queue.
    pub fn request(&mut self, key: u64, from: Vec3, to: Vec3) -> Result<(), QueueFull> {
        self.request_avoiding(key, from, to, ObstacleSet::default())
    }

    /// The same, for a path that enters none of these obstacles.
    pub fn request_avoiding(
        &mut self,
        key: u64,
        from: Vec3,
        to: Vec3,
        obstacles: ObstacleSet,
    ) -> Result<(), QueueFull> {
        self.cancel(key);
        if self.tickets.len() >= MAX_REQUESTS {
            return Err(QueueFull);
        }
        let ticket = self.next_ticket;
        self.next_ticket += 1;
        self.tickets.insert(key, ticket);
        match self.mesh.ends(from, to) {
            Ok(ends) => _ = self.lanes[0].waiting.insert(ticket, Request { key, ends, obstacles }),
            Err(reason) => _ = self.refused.insert(ticket, (key, reason)),
        }
        Ok(())
    }

    /// Drops the request under `key`, if there is one. It gets no answer.
    pub fn cancel(&mut self, key: u64) {
        if let Some(ticket) = self.tickets.remove(&key) {
            self.refused.remove(&ticket);
            for lane in &mut self.lanes {
                lane.waiting.remove(&ticket);
            }
        }
    }

    /// Whether every request has been answered or cancelled.
    pub fn is_idle(&self) -> bool {
        self.tickets.is_empty()
    }

    /// Searches for at most `budget` expansions, and returns the answers that are ready. A
    /// [`NoPath`] is ready at once, even with a budget of 0, unless obstacles are its cause.
    pub fn run(&mut self, mut budget: u32) -> Vec<(u64, Result<Path, NoPath>)> {
        let refused = std::mem::take(&mut self.refused).into_values();
        let mut answers: Vec<_> = refused.map(|(key, reason)| (key, Err(reason))).collect();
        while budget > 0 && self.lanes.iter().any(|lane| !lane.waiting.is_empty()) {
            if self.turn_left == 0 || self.lanes[self.turn].waiting.is_empty() {
                (self.turn, self.turn_left) = ((self.turn + 1) % self.lanes.len(), TURN);
                continue;
            }
            let spent = self.serve(budget.min(self.turn_left), &mut answers);
            budget -= spent;
            self.turn_left -= spent;
        }
        for (key, _) in &answers {
            self.tickets.remove(key);
        }
        answers
    }

    /// Advances the search of the lane whose turn it is, and returns the expansions spent.
    fn serve(&mut self, allowance: u32, answers: &mut Vec<(u64, Result<Path, NoPath>)>) -> u32 {
        let [lane, slower @ ..] = &mut self.lanes[self.turn..] else { return 0 };
        let Some((&ticket, &request)) = lane.waiting.first_key_value() else { return 0 };
        if lane.running != Some(ticket) {
            lane.search.begin(&self.mesh, request.ends, request.obstacles);
            (lane.running, lane.expansions) = (Some(ticket), 0);
        }
        let allowance = allowance.min(LANE_EXPANSIONS[self.turn] - lane.expansions);
        let mut left = allowance;
        let answer = lane.search.advance(&self.mesh, &mut left);
        lane.expansions += allowance - left;

        if let Some(answer) = answer {
            lane.waiting.remove(&ticket);
            answers.push((request.key, answer));
        } else if lane.expansions == LANE_EXPANSIONS[self.turn]
            && let Some(next) = slower.first_mut()
        {
            // Behind others it must start again, which is what keeps waiting requests small.
            if next.waiting.is_empty() {
                std::mem::swap(&mut lane.search, &mut next.search);
                (next.running, next.expansions) = (Some(ticket), lane.expansions);
            }
            lane.waiting.remove(&ticket);
            next.waiting.insert(ticket, request);
        }
        allowance - left
    }
}
