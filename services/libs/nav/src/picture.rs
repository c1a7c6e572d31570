//! A navmesh seen from above, as SVG.

use std::io::{self, Write};

use glam::{Vec3, Vec3Swizzles};

use crate::NavMesh;

const LONGER_SIDE_PX: f32 = 1200.0;
/// Each island's hue is this far from that of the next larger one, which keeps neighbours in size apart.
const GOLDEN_ANGLE: f32 = 137.5;
const LARGEST_HUE: f32 = 205.0;

impl NavMesh {
    /// +X is to the right and +Z is down. Each island has a colour, the largest blue, and upper floors are
    /// drawn over lower ones. Pointing at an island shows its area.
    pub fn write_svg(&self, mut out: impl Write) -> io::Result<()> {
        let islands = self.islands_by_area();
        let mut ranks = vec![0; islands.len()];
        islands.iter().enumerate().for_each(|(rank, (island, _))| ranks[*island] = rank);
        let mut polygons: Vec<_> = self.polygons().collect();
        polygons.sort_by_key(|(corners, island)| (corners[0].y.round() as i32, *island));

        let (min, max) = self.bounds();
        let margin = 0.04 * (max - min).xz().max_element();
        let (corner, size) = (min.xz() - margin, (max - min).xz() + 2.0 * margin);
        let pixel = size.max_element() / LONGER_SIDE_PX;
        let view = format!("{} {} {} {}", corner.x, corner.y, size.x, size.y);
        writeln!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="{view}" width="{:.0}" height="{:.0}" style="background:white">"#,
            size.x / pixel,
            size.y / pixel,
        )?;
        for run in polygons.chunk_by(|a, b| a.1 == b.1) {
            let rank = ranks[run[0].1];
            let hue = (LARGEST_HUE + GOLDEN_ANGLE * rank as f32) % 360.0;
            write!(out, r#"<path fill="hsl({hue:.0},65%,50%)" fill-opacity="0.8" d=""#)?;
            for (corners, _) in run {
                write!(out, "M")?;
                corners.iter().try_for_each(|Vec3 { x, z, .. }| write!(out, "{x:.2} {z:.2} "))?;
                write!(out, "Z")?;
            }
            writeln!(
                out,
                r#""><title>Island {}: {:.0} m²</title></path>"#,
                rank + 1,
                islands[rank].1
            )?;
        }
        writeln!(
            out,
            r#"<text transform="translate({} {}) scale({pixel})" font-size="16" font-family="sans-serif">{} islands. x {:.1} to {:.1} rightwards, z {:.1} to {:.1} downwards</text></svg>"#,
            min.x,
            min.z - margin / 3.0,
            islands.len(),
            min.x,
            max.x,
            min.z,
            max.z,
        )?;
        out.flush()
    }
}
