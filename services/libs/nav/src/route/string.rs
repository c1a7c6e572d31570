//! Pulls a string tight through a corridor of polygons (the funnel algorithm).
//!
//! Where open ground is cut into many polygons, the corridor itself can bend the string round a
//! vertex with no obstacle at it. Such corners are cut by looking for a clear line past them.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::drape::drape;
use super::straight::sight_line;
use crate::mesh::{Exit, Spot};
use crate::plan::{clearly_left, side, touches};
use crate::{NavMesh, ObstacleSet};

/// A vertex that the string would miss by less than this is in line with it, and no corner.
const IN_LINE_M: f32 = 0.000_2;
/// These keep the work of cutting corners in proportion to the corridor, and so to the search.
const SHORTCUT_STEPS_PER_EXIT: usize = 8;
const SHORTCUT_ROUNDS: usize = 4;

const LEFT: usize = 0;
const RIGHT: usize = 1;

/// A point at which the string turns.
#[derive(Clone, Copy)]
struct Corner {
    spot: Spot,
    /// How many of the corridor's exits are behind it.
    passed: usize,
    is_at_wall: bool,
}

impl Corner {
    /// At the `LEFT` or `RIGHT` end of one of the corridor's exits.
    fn at(mesh: &NavMesh, corridor: &[&Exit], index: usize, end: usize) -> Self {
        let exit = corridor[index];
        let [_, position] = mesh.threshold(exit, end as f32);
        Self {
            spot: Spot { polygon: exit.to, position },
            passed: index + 1,
            is_at_wall: exit.walled[end],
        }
    }
}

/// The waypoints from `from` to `to`, both included.
pub(super) fn pull(
    mesh: &NavMesh,
    from: Spot,
    corridor: &[&Exit],
    to: Spot,
    obstacles: &ObstacleSet,
) -> Vec<Vec3> {
    let mut corridor = corridor.to_vec();
    let mut corners = find_corners(mesh, from, &corridor, to);
    let mut steps = SHORTCUT_STEPS_PER_EXIT * corridor.len();
    for _ in 0..SHORTCUT_ROUNDS {
        let anchors = with_grazed_walls(mesh, &corridor, &corners);
        let Some(shorter) = cut_corners(mesh, &corridor, &anchors, obstacles, &mut steps) else {
            break;
        };
        corridor = shorter;
        corners = find_corners(mesh, from, &corridor, to);
    }
    let mut points = vec![from.position];
    let mut last = corners[0];
    for (index, &corner) in corners.iter().enumerate().skip(1) {
        // A line of sight may pass on either side of a vertex that it grazes, which is no turn.
        let [a, here] = [last, corner].map(|corner| corner.spot.position.xz());
        let grazes = |next: &Corner| touches(a, next.spot.position.xz(), here);
        if corner.is_at_wall || !corners.get(index + 1).is_some_and(grazes) {
            drape(mesh, &mut points, &corridor[last.passed..corner.passed], corner.spot.position);
            last = corner;
        }
    }
    points
}

/// The string's corners, with its two ends.
fn find_corners(mesh: &NavMesh, from: Spot, corridor: &[&Exit], to: Spot) -> Vec<Corner> {
    let start = Corner { spot: from, passed: 0, is_at_wall: false };
    let next = |&last: &Corner| next_corner(mesh, last, corridor, to.position.xz());
    let goal = Corner { spot: to, passed: corridor.len(), is_at_wall: false };
    std::iter::successors(Some(start), next).chain([goal]).collect()
}

/// Adds the wall vertices that the string runs along next to a corner in the open, since a cut has
/// to turn at them.
fn with_grazed_walls(mesh: &NavMesh, corridor: &[&Exit], corners: &[Corner]) -> Vec<Corner> {
    let mut anchors = vec![corners[0]];
    for leg in corners.windows(2) {
        if !(leg[0].is_at_wall && leg[1].is_at_wall) {
            let [a, b] = [leg[0], leg[1]].map(|corner| corner.spot.position.xz());
            anchors.extend((leg[0].passed..leg[1].passed).filter_map(|index| {
                let Exit { left, right, walled, .. } = *corridor[index];
                let is_grazed = |at: Vec2| at != a && at != b && touches(a, b, at);
                let end =
                    [LEFT, RIGHT].into_iter().find(|&e| walled[e] && is_grazed([left, right][e]));
                end.map(|end| Corner::at(mesh, corridor, index, end))
            }));
        }
        anchors.push(leg[1]);
    }
    anchors
}

/// A corridor that goes straight past the corners that stand in the open, if any can be passed.
fn cut_corners<'a>(
    mesh: &'a NavMesh,
    corridor: &[&'a Exit],
    corners: &[Corner],
    obstacles: &ObstacleSet,
    steps: &mut usize,
) -> Option<Vec<&'a Exit>> {
    let (mut shorter, mut copied) = (Vec::new(), 0);
    let mut first = 0;
    while first + 2 < corners.len() {
        let in_open = corners[first + 1..corners.len() - 1].iter().take_while(|c| !c.is_at_wall);
        // The whole run of them at once, or failing that half as many.
        let mut skips = std::iter::successors(Some(in_open.count()), |skip| Some(skip / 2))
            .take_while(|&skip| skip > 0);
        let cut = skips.find_map(|skip| {
            let (from, to) = (corners[first].spot, corners[first + skip + 1].spot);
            Some((
                skip,
                sight_line(mesh, [from, to], obstacles, steps, |polygon| polygon == to.polygon)?,
            ))
        });
        if let Some((skip, exits)) = cut {
            shorter.extend(&corridor[copied..corners[first].passed]);
            shorter.extend(exits);
            first += skip;
            copied = corners[first + 1].passed;
        }
        first += 1;
    }
    (copied > 0).then(|| [&shorter, &corridor[copied..]].concat())
}

/// `None` if the goal can be seen from `last`.
fn next_corner(mesh: &NavMesh, last: Corner, corridor: &[&Exit], goal: Vec2) -> Option<Corner> {
    let apex = last.spot.position.xz();
    // An exit that the apex lies on hides nothing, and has no left or right from there.
    let first = (last.passed..corridor.len())
        .find(|&i| !touches(corridor[i].left, corridor[i].right, apex))?;
    let (mut left, mut right) = (first, first);
    for index in first + 1..=corridor.len() {
        let (new_left, new_right) = corridor.get(index).map_or((goal, goal), |e| (e.left, e.right));
        let (left_bound, right_bound) = (corridor[left].left, corridor[right].right);
        let narrows_right = side(apex, right_bound, new_right) >= 0.0;
        let narrows_left = side(apex, left_bound, new_left) <= 0.0;
        if narrows_right && clearly_left(apex, left_bound, new_right, IN_LINE_M) {
            return Some(Corner::at(mesh, corridor, left, LEFT));
        }
        if narrows_left && clearly_left(right_bound, apex, new_left, IN_LINE_M) {
            return Some(Corner::at(mesh, corridor, right, RIGHT));
        }
        if narrows_right {
            right = index;
        }
        if narrows_left {
            left = index;
        }
    }
    None
}
