//! The searchable mesh: flat convex polygons, the seams and links between them, and their indexes.

mod buckets;
mod dead_ends;
mod error;
mod faces;
mod footprints;
mod grid;
mod islands;
mod locate;
mod polygon;
mod seams;

use std::fmt;
use std::ops::Range;

use glam::{Vec2, Vec3, Vec3Swizzles};

use self::buckets::Buckets;
use self::error::Effort;
pub use self::error::MeshError;
use self::faces::Faces;
use self::footprints::Footprints;
use self::grid::Grid;
use self::islands::Islands;
pub(crate) use self::locate::Spot;
use self::polygon::Polygon;
use self::seams::Seam;
use crate::geometry::at_most;
use crate::limits::{MAX_GAP_M, MAX_LINKS, MAX_OBSTACLES};
use crate::plan::{Rect, extent};
use crate::{Cuboid, Geometry};

/// A way between two points that does not follow the surface: a jump, a ladder, a lift.
/// It costs a search the distance between its ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OffMeshLink {
    pub from: Vec3,
    pub to: Vec3,
    pub both_ways: bool,
}

/// A walkable surface, indexed for queries. It never changes, so threads can share it.
pub struct NavMesh {
    corners: Buckets<Vec3>,
    polygons: Vec<Polygon>,
    grid: Grid,
    seams: Vec<Seam>,
    exits: Buckets<Exit>,
    jumps: Buckets<Jump>,
    /// Each polygon's number in the terms of [`Exit::serves`].
    addresses: Vec<u32>,
    islands: Islands,
    footprints: Footprints,
    upright_faces: usize,
    bounds: (Vec3, Vec3),
}

/// One direction through a seam. Left and right are the walker's.
#[derive(Clone, Debug)]
pub(crate) struct Exit {
    pub left: Vec2,
    pub right: Vec2,
    pub to: u32,
    pub seam: u32,
    /// Whether the left and the right end are on the border of the mesh.
    pub walled: [bool; 2],
    /// The addresses of the goals for which this exit can be of use.
    pub serves: Range<u32>,
}

/// One direction of a link, with both ends on the surface.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Jump {
    pub from: Spot,
    pub to: Spot,
    /// Numbered on from the seams, so that a search can keep one table for both.
    pub passage: u32,
}

impl NavMesh {
    /// Welds, splits and joins the faces, and indexes the result. Faces that cover no ground, seen
    /// from above, and repeated faces are left out.
    pub fn new(geometry: &Geometry, links: &[OffMeshLink]) -> Result<Self, MeshError> {
        Self::with_obstacles(geometry, links, &[])
    }

    /// The same, with boxes in which a search can be told not to set foot.
    pub fn with_obstacles(
        geometry: &Geometry,
        links: &[OffMeshLink],
        obstacles: &[Cuboid],
    ) -> Result<Self, MeshError> {
        at_most(links.len(), MAX_LINKS, "links")?;
        at_most(obstacles.len(), MAX_OBSTACLES, "obstacles")?;
        let mut effort = Effort::for_mesh(geometry);
        let mut faces = faces::flat_convex(geometry, &mut effort)?;
        let upright_faces = faces.upright;
        if !obstacles.is_empty() {
            faces = faces::flat_convex(&footprints::cut(&faces, obstacles), &mut effort)?;
        }
        let Faces { vertices, outlines, .. } = faces;
        let seams = seams::find(&vertices, &outlines, &mut effort)?;
        let corners = outlines.map(|&index| vertices[index as usize]);
        let count = corners.len();
        let mut mesh = Self {
            polygons: corners.iter().map(Polygon::new).collect(),
            grid: Grid::new(corners.iter().map(|c| Rect::around(c, MAX_GAP_M)).collect()),
            bounds: extent(corners.items()),
            exits: Buckets::group(count, exits(&seams)),
            islands: Islands::new(count, &seams),
            jumps: Buckets::default(),
            addresses: Vec::new(),
            footprints: Footprints::default(),
            upright_faces,
            corners,
            seams,
        };
        let jumps = mesh.place_links(links)?;
        mesh.islands.connect(&jumps)?;
        mesh.footprints = Footprints::new(&mesh, &jumps, obstacles);
        mesh.addresses = dead_ends::mark(&mut mesh.exits, &jumps);
        mesh.jumps = Buckets::group(count, jumps.iter().map(|&jump| (jump.from.polygon, jump)));
        Ok(mesh)
    }

    /// The number of polygons, after concave and bent faces were split.
    pub fn polygon_count(&self) -> usize {
        self.polygons.len()
    }

    /// The number of separate pieces of surface. Links do not merge them.
    pub fn island_count(&self) -> usize {
        self.islands.count()
    }

    /// The faces that were left out for standing upright. A baked mesh has next to none.
    pub fn upright_face_count(&self) -> usize {
        self.upright_faces
    }

    /// Each polygon's corners, and its island's number.
    pub fn polygons(&self) -> impl Iterator<Item = (&[Vec3], usize)> {
        (0..).zip(self.corners.iter()).map(|(polygon, corners)| (corners, self.islands.of(polygon)))
    }

    /// Each island's number and its area in square metres, seen from above. The largest comes first.
    pub fn islands_by_area(&self) -> Vec<(usize, f32)> {
        let mut islands: Vec<_> =
            (0..self.island_count()).map(|island| (island, 0.0_f32)).collect();
        for (corners, island) in self.polygons() {
            islands[island].1 += polygon::area_normal(corners).y.abs() / 2.0;
        }
        islands.sort_by(|a, b| b.1.total_cmp(&a.1));
        islands
    }

    /// The least and the greatest coordinates of the surface.
    pub fn bounds(&self) -> (Vec3, Vec3) {
        self.bounds
    }

    /// The surface, for drawing.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.corners
            .iter()
            .flat_map(|corners| corners[1..].windows(2).map(|side| [corners[0], side[0], side[1]]))
    }

    fn place_links(&self, links: &[OffMeshLink]) -> Result<Vec<Jump>, MeshError> {
        let mut jumps = Vec::new();
        for (index, link) in links.iter().enumerate() {
            let place = |end| self.locate(end).ok_or(MeshError::LinkOffMesh { index, end });
            let (from, to) = (place(link.from)?, place(link.to)?);
            let passage = (self.seams.len() + jumps.len()) as u32;
            jumps.push(Jump { from, to, passage });
            if link.both_ways {
                jumps.push(Jump { from: to, to: from, passage: passage + 1 });
            }
        }
        Ok(jumps)
    }

    pub(crate) fn exits(&self, polygon: u32) -> &[Exit] {
        self.exits.get(polygon)
    }

    pub(crate) fn jumps(&self, polygon: u32) -> &[Jump] {
        self.jumps.get(polygon)
    }

    pub(crate) fn all_jumps(&self) -> &[Jump] {
        self.jumps.items()
    }

    /// The number of seams and jumps.
    pub(crate) fn passage_count(&self) -> usize {
        self.seams.len() + self.all_jumps().len()
    }

    pub(crate) fn address(&self, polygon: u32) -> u32 {
        self.addresses[polygon as usize]
    }

    pub(crate) fn connects(&self, from: Spot, to: Spot) -> bool {
        self.islands.connects(from.polygon, to.polygon)
    }

    /// The points at which a walker leaves one polygon and enters the next, `share` of the way from
    /// the exit's left to its right. They differ where the seam is a step.
    pub(crate) fn threshold(&self, exit: &Exit, share: f32) -> [Vec3; 2] {
        let Seam { polygons, edges, .. } = &self.seams[exit.seam as usize];
        let at = |[a, b]: [Vec3; 2]| if share == 1.0 { b } else { a + (b - a) * share };
        if polygons[1] == exit.to {
            [at(edges[0]), at(edges[1])]
        } else {
            [edges[1], edges[0]].map(|[left, right]| at([right, left]))
        }
    }
}

impl fmt::Debug for NavMesh {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NavMesh({} polygons, {} islands)", self.polygon_count(), self.island_count())
    }
}

/// Both directions through every seam, each with the polygon that it leaves.
fn exits(seams: &[Seam]) -> impl Iterator<Item = (u32, Exit)> + Clone {
    (0..).zip(seams).flat_map(|(seam, &Seam { polygons: [near, far], edges, walled })| {
        let exit = |left: Vec3, right: Vec3, to| Exit {
            left: left.xz(),
            right: right.xz(),
            to,
            seam,
            walled: if to == far { walled } else { [walled[1], walled[0]] },
            serves: 0..u32::MAX,
        };
        [(near, exit(edges[0][0], edges[0][1], far)), (far, exit(edges[1][1], edges[1][0], near))]
    })
}
