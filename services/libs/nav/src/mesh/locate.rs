//! Point queries: which polygon a point is on, and on which floor.

use glam::{Vec3, Vec3Swizzles};

use super::NavMesh;
use super::polygon::covers;
use crate::limits::{MAX_GAP_M, MAX_STEP_M, SNAP_M};
use crate::plan::Rect;

/// Rounding may put a point on an edge this far outside it.
const EDGE_SLACK_M: f32 = 0.001;

/// A point on the surface.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spot {
    pub polygon: u32,
    pub position: Vec3,
}

impl NavMesh {
    /// The point of the surface that is nearest in three dimensions, if one is in reach.
    pub fn nearest(&self, point: Vec3, max_distance: f32) -> Option<Vec3> {
        self.nearest_spot(point, max_distance).map(|spot| spot.position)
    }

    /// The height of the floor that something at `point` stands on or would fall to. Below every
    /// floor, it is the lowest one overhead. `None` where there is no floor at any height.
    ///
    /// A floor up to [`MAX_STEP_M`] above the point counts as underfoot, so that a walker can ask
    /// with its last height while it climbs a ramp over other ground.
    pub fn height(&self, point: Vec3) -> Option<f32> {
        if !point.is_finite() {
            return None;
        }
        let rank = |floor: &Spot| {
            let rise = floor.position.y - point.y;
            (rise > MAX_STEP_M, rise.abs().to_bits())
        };
        let best = |slack| self.floors(point, slack).min_by_key(rank);
        best(EDGE_SLACK_M).or_else(|| best(MAX_GAP_M)).map(|floor| floor.position.y)
    }

    /// Whether a search between these points would find a path. It costs two look-ups.
    pub fn reachable(&self, from: Vec3, to: Vec3) -> bool {
        self.ends(from, to).is_ok()
    }

    /// Where a route that is asked to begin or end at `point` does so. Straight down or up comes
    /// first, since the nearest point of a slope is off to one side.
    pub(crate) fn locate(&self, point: Vec3) -> Option<Spot> {
        let distance = |floor: &Spot| (floor.position.y - point.y).abs();
        self.floors(point, EDGE_SLACK_M)
            .filter(|floor| distance(floor) <= MAX_STEP_M)
            .min_by_key(|floor| distance(floor).to_bits())
            .or_else(|| self.nearest_spot(point, SNAP_M))
    }

    /// Whether `spot` is on `polygon`. A spot on an edge is on more polygons than it names.
    pub(crate) fn holds(&self, polygon: u32, spot: Spot) -> bool {
        let at = spot.position.xz();
        polygon == spot.polygon
            || covers(self.corners.get(polygon), at, EDGE_SLACK_M)
                && self.nearest_on(polygon, spot.position).abs_diff_eq(spot.position, EDGE_SLACK_M)
    }

    pub(crate) fn nearest_on(&self, polygon: u32, point: Vec3) -> Vec3 {
        self.polygons[polygon as usize].nearest(self.corners.get(polygon), point)
    }

    pub(crate) fn nearest_spot(&self, point: Vec3, max_distance: f32) -> Option<Spot> {
        if !point.is_finite() || max_distance.is_nan() || max_distance < 0.0 {
            return None;
        }
        let (mut best, mut limit) = (None, max_distance);
        // Most points are on the mesh, so look in their own cell before any other.
        let mut radius = 0.0;
        loop {
            self.grid.visit(&Rect::around(&[point], radius), |polygon| {
                if self.polygons[polygon as usize].clearance(point.y) <= limit {
                    let position = self.nearest_on(polygon, point);
                    if position.distance(point) <= limit {
                        (best, limit) =
                            (Some(Spot { polygon, position }), position.distance(point));
                    }
                }
            });
            if limit <= radius + MAX_GAP_M {
                return best;
            }
            radius =
                if best.is_some() { limit } else { limit.min(2.0 * radius + self.grid.cell_m()) };
        }
    }

    /// The surface straight above and below `point`.
    #[inline]
    fn floors(&self, point: Vec3, slack: f32) -> impl Iterator<Item = Spot> {
        let at = point.xz();
        let covering = self.grid.at(at).filter(move |&p| covers(self.corners.get(p), at, slack));
        covering.map(move |polygon| Spot {
            polygon,
            position: point.with_y(self.polygons[polygon as usize].height(at)),
        })
    }
}
