//! The part of running from place to place through the town's streets.

use std::sync::Arc;

use glam::Vec3;
use throng_client::Motion;
use throng_loadtest::{Area, Player, Walk};
use throng_nav::NavMesh;

use super::actor::{Own, Part};
use crate::{messages::notice, town};

/// Among the houses between the gate and the bridge.
const QUARTER: Area = Area::Disc { centre: Vec3::new(0.0, 0.0, -235.0), radius: 150.0 };

pub(super) fn streets() -> Arc<NavMesh> {
    Arc::new(NavMesh::new(&town::geometry(), &[]).expect("the town is a valid mesh"))
}

pub(super) struct Rambler {
    streets: Arc<NavMesh>,
    /// The next waypoint is the last.
    route: Vec<Vec3>,
}

impl Rambler {
    pub(super) fn new(streets: Arc<NavMesh>) -> Self {
        Self { streets, route: Vec::new() }
    }
}

impl Part for Rambler {
    fn place(&mut self, player: &mut Player) -> Vec3 {
        self.route.clear();
        let draw = |_| self.streets.nearest(QUARTER.random_point(|| player.random()), 0.1);
        (0..100).find_map(draw).unwrap_or(town::GATE)
    }

    fn frame(&mut self, player: &mut Player, _: &Own) {
        let (here, step) =
            (player.motion().position, Walk::SPEED * player.frame_time().as_secs_f32());
        while self.route.pop_if(|next| next.distance(here) < step).is_some() {}
        if self.route.is_empty() {
            let goal = self.place(player);
            let path = self.streets.path(here, goal).map(|path| path.waypoints).unwrap_or_default();
            self.route = path.into_iter().skip(1).rev().map(|waypoint| waypoint.position).collect();
        }
        let way = self.route.last().map_or(Vec3::ZERO, |next| (*next - here).normalize_or_zero());
        // Straight up or down, as after a late frame on a ramp, is no way to walk.
        player.set_motion(Motion::moving(here, way.with_y(way.y.clamp(-0.5, 0.5)) * Walk::SPEED));
    }

    fn notice(&mut self, player: &mut Player, _: &Own, notice: &notice::Kind) {
        if matches!(notice, notice::Kind::Caught(_)) {
            player.count("catches");
        }
    }
}
