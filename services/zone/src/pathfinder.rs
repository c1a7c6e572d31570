//! The actor that searches one zone's paths, off the zone's thread. It spends a fixed budget for each
//! tick, so a flood of searches makes answers late and nothing else.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use actix::{Actor, AsyncContext, Context, Handler, Message};
use throng_nav::{NavMesh, Path, Planner};
use throng_platform::{
    metrics::{Counter, Labelled},
    profiler::Profiler,
};
use throng_world::engine::Search;

use crate::inbox::{Event, Inbox};

pub(crate) struct Pathfinder {
    planner: Planner,
    /// Polygons that may be looked at in each `interval`.
    budget: u32,
    interval: Duration,
    /// A round has spent this interval's budget.
    resting: bool,
    inbox: Inbox,
    outcomes: Labelled<Counter>,
    profiler: Profiler,
}

/// One tick's worth. The planner refuses what is past its own limit, which bounds the work that waits.
#[derive(Message)]
#[rtype(result = "()")]
pub(crate) struct Searches(pub Vec<Search>);

impl Actor for Pathfinder {
    type Context = Context<Self>;
}

impl Handler<Searches> for Pathfinder {
    type Result = ();

    fn handle(&mut self, Searches(searches): Searches, context: &mut Context<Self>) {
        let refused = searches.into_iter().filter(|search| !search.join(&mut self.planner));
        let refused: Vec<_> = refused.map(|search| (search.key, None)).collect();
        self.answer(refused, |_| "refused");
        if !self.resting {
            self.round(context);
        }
    }
}

impl Pathfinder {
    pub(crate) fn new(
        mesh: Arc<NavMesh>,
        budget: u32,
        interval: Duration,
        inbox: Inbox,
        outcomes: Labelled<Counter>,
        profiler: Profiler,
    ) -> Self {
        Self {
            planner: Planner::new(mesh),
            budget,
            interval,
            resting: false,
            inbox,
            outcomes,
            profiler,
        }
    }

    fn round(&mut self, context: &mut Context<Self>) {
        self.resting = !self.planner.is_idle() && !self.inbox.is_closed();
        if self.resting {
            let start = Instant::now();
            let answers = self
                .planner
                .run(self.budget)
                .into_iter()
                .map(|(key, path)| (key, path.ok()))
                .collect();
            self.profiler.record(|tables| {
                _ = tables.row("off_the_tick", "path search").time(start.elapsed())
            });
            self.answer(answers, |found| if found { "found" } else { "no_path" });
            context.run_later(self.interval, Self::round);
        }
    }

    fn answer(&self, answers: Vec<(u64, Option<Path>)>, outcome: fn(bool) -> &'static str) {
        if answers.is_empty() {
            return;
        }
        for (_, path) in &answers {
            self.outcomes.with(outcome(path.is_some())).inc();
        }
        let inbox = self.inbox.clone();
        actix::spawn(async move { inbox.send(Event::Found(answers)).await.ok() });
    }
}
