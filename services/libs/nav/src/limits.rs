//! Every limit and tolerance that a caller can run into.

/// The most that one load reads, counting a glTF file's buffers.
pub const MAX_FILE_BYTES: u64 = 256 << 20;
/// Vertices in a mesh, before welding.
pub const MAX_VERTICES: usize = 6_000_000;
/// Faces in a mesh.
pub const MAX_FACES: usize = 2_000_000;
/// Corners of one face.
pub const MAX_FACE_CORNERS: usize = 4_096;
/// Corners of all faces together.
pub const MAX_CORNERS: usize = 8_000_000;
/// Distance from the origin along any axis. Up to here an `f32` resolves 4 mm.
pub const MAX_COORDINATE_M: f32 = 50_000.0;
/// Off-mesh links in a mesh.
pub const MAX_LINKS: usize = 65_536;
/// Islands that links join to other islands. Each pair of them takes one bit.
pub const MAX_LINKED_ISLANDS: usize = 4_096;
/// Obstacles in a mesh.
pub const MAX_OBSTACLES: usize = 256;
/// Triangles of a level whose centres share a cube of 10 cm. Indexing is quadratic in them.
pub const MAX_PILED_TRIANGLES: u32 = 10_000;
/// Cells that a bake covers, seen from above.
pub const MAX_BAKE_CELLS: u64 = 1 << 30;
/// From the lowest to the highest point of one tile of a bake.
pub const MAX_BAKE_HEIGHT_M: f32 = 1_600.0;
/// Requests that a planner holds, counting answers that it has not yet handed out.
pub const MAX_REQUESTS: usize = 4_096;
/// Polygons that a straight walk visits before it gives up.
pub const MAX_STRAIGHT_POLYGONS: usize = 256;

/// Vertices this close together are one.
pub const WELD_M: f32 = 0.001;
/// Open edges that run this close together, seen from above, are joined.
pub const MAX_GAP_M: f32 = 0.01;
/// The height difference that joined edges may have. Neighbouring tiles of a baked mesh disagree
/// by up to the agent's step height.
pub const MAX_STEP_M: f32 = 0.5;
/// The ends of a path or a link move onto the mesh from this far away.
pub const SNAP_M: f32 = 2.0;
/// A path stays this close to the surface.
pub const SURFACE_TOLERANCE_M: f32 = 0.05;
