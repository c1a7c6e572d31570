//! A* over seams and links, which can stop after any expansion and go on later.
//!
//! Each passage keeps only its best route and is expanded at most once, so time and memory are
//! bounded by the mesh. The price is that a path may be slightly longer than the shortest.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::{Vec3, Vec3Swizzles};

use super::cone::Cone;
use super::{NoPath, Path, Waypoint, string};
use crate::mesh::Spot;
use crate::{NavMesh, ObstacleSet};

/// A search's working memory, reused from one search to the next on the same mesh.
#[derive(Default)]
pub(crate) struct Search {
    ends: [Spot; 2],
    obstacles: ObstacleSet,
    /// The first is the start.
    nodes: Vec<Node>,
    /// Each passage's place in `nodes`, or 0 if it has not been reached.
    node_of_passage: Vec<u32>,
    /// An estimate's bits above a node's place, inverted so that ties go to the newest node.
    open: BinaryHeap<Reverse<u64>>,
}

#[derive(Clone, Copy)]
struct Node {
    cone: Cone,
    estimate: f32,
    polygon: u32,
    parent: u32,
    passage: u32,
    is_expanded: bool,
}

impl Search {
    pub(crate) fn complete(
        &mut self,
        mesh: &NavMesh,
        from: Vec3,
        to: Vec3,
    ) -> Result<Path, NoPath> {
        self.begin(mesh, mesh.ends(from, to)?, ObstacleSet::default());
        let mut budget = u32::MAX;
        self.advance(mesh, &mut budget).unwrap_or(Err(NoPath::Unreachable))
    }

    pub(crate) fn begin(&mut self, mesh: &NavMesh, ends: [Spot; 2], obstacles: ObstacleSet) {
        if self.node_of_passage.is_empty() {
            self.node_of_passage = vec![0; mesh.passage_count()];
        }
        for node in self.nodes.drain(..).skip(1) {
            self.node_of_passage[node.passage as usize] = 0;
        }
        self.ends = ends;
        self.obstacles = obstacles;
        self.nodes.push(Node {
            cone: Cone::open(ends[0].position.xz(), 0.0),
            estimate: 0.0,
            polygon: ends[0].polygon,
            parent: 0,
            passage: u32::MAX,
            is_expanded: false,
        });
        self.open.clear();
        self.enqueue(0.0, 0);
    }

    /// Takes one from `budget` for each expansion. Returns `None` if that ran out first.
    pub(crate) fn advance(
        &mut self,
        mesh: &NavMesh,
        budget: &mut u32,
    ) -> Option<Result<Path, NoPath>> {
        while *budget > 0 {
            let Some(Reverse(entry)) = self.open.pop() else {
                return Some(Err(NoPath::Unreachable));
            };
            let index = !(entry as u32);
            let node = &mut self.nodes[index as usize];
            if std::mem::replace(&mut node.is_expanded, true) {
                continue;
            }
            *budget -= 1;
            if node.polygon == self.ends[1].polygon {
                return Some(Ok(self.path_to(mesh, index)));
            }
            self.expand(mesh, index);
        }
        None
    }

    fn expand(&mut self, mesh: &NavMesh, parent: u32) {
        let Node { cone, polygon, .. } = self.nodes[parent as usize];
        let (goal, address) = (self.ends[1].position.xz(), mesh.address(self.ends[1].polygon));
        for exit in mesh.exits(polygon) {
            if exit.serves.contains(&address)
                && !self.is_settled(exit.seam)
                && mesh.is_open(exit.to, &self.obstacles)
            {
                let cone = cone.through(exit);
                self.offer(parent, exit.seam, exit.to, cone, cone.estimate(exit, goal));
            }
        }
        for jump in mesh.jumps(polygon) {
            if mesh.connects(jump.to, self.ends[1])
                && !self.is_settled(jump.passage)
                && mesh.is_link_open(jump, &self.obstacles)
            {
                let (from, to) = (jump.from.position, jump.to.position);
                let cone = Cone::open(to.xz(), cone.cost_to(from.xz()) + from.distance(to));
                self.offer(parent, jump.passage, jump.to.polygon, cone, cone.cost_to(goal));
            }
        }
    }

    #[inline]
    fn is_settled(&self, passage: u32) -> bool {
        let index = self.node_of_passage[passage as usize];
        index != 0 && self.nodes[index as usize].is_expanded
    }

    #[inline]
    fn offer(&mut self, parent: u32, passage: u32, polygon: u32, cone: Cone, estimate: f32) {
        let node = Node { cone, estimate, polygon, parent, passage, is_expanded: false };
        let index = &mut self.node_of_passage[passage as usize];
        if *index == 0 {
            *index = self.nodes.len() as u32;
            self.nodes.push(node);
        } else if estimate < self.nodes[*index as usize].estimate {
            self.nodes[*index as usize] = node;
        } else {
            return;
        }
        let index = *index;
        self.enqueue(estimate, index);
    }

    #[inline]
    fn enqueue(&mut self, estimate: f32, index: u32) {
        // Floats that are not negative sort as their bits do.
        self.open.push(Reverse(u64::from(estimate.to_bits()) << 32 | u64::from(!index)));
    }

    fn path_to(&self, mesh: &NavMesh, last: u32) -> Path {
        let parent = |&index: &u32| (index != 0).then(|| self.nodes[index as usize].parent);
        let mut chain: Vec<_> = std::iter::successors(Some(last), parent).collect();
        chain.reverse();

        let mut waypoints = Vec::new();
        let mut walk = |from: Spot, corridor: &[_], to: Spot| {
            let is_after_link = !waypoints.is_empty();
            let points =
                string::pull(mesh, from, corridor, to, &self.obstacles).into_iter().enumerate();
            waypoints.extend(
                points.map(|(i, position)| Waypoint { position, by_link: is_after_link && i == 0 }),
            );
        };
        let (mut from, mut corridor) = (self.ends[0], Vec::with_capacity(chain.len()));
        for pair in chain.windows(2) {
            let polygon = self.nodes[pair[0] as usize].polygon;
            let passage = self.nodes[pair[1] as usize].passage;
            if let Some(exit) = mesh.exits(polygon).iter().find(|exit| exit.seam == passage) {
                corridor.push(exit);
            } else if let Some(jump) = mesh.jumps(polygon).iter().find(|j| j.passage == passage) {
                walk(from, &corridor, jump.from);
                corridor.clear();
                from = jump.to;
            }
        }
        walk(from, &corridor, self.ends[1]);
        Path { waypoints }
    }
}
