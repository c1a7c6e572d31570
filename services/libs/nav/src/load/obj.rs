//! The two Wavefront OBJ statements that make a mesh: `v` and `f`.
//!
//! They are read here rather than by a model loader so that every fault has a line number, and so
//! that faults in normals, colours and materials cannot refuse a usable mesh.

use glam::Vec3;

use super::{Fault, checked_vertex, number, numbered_lines, quoted};
use crate::geometry::Tally;
use crate::limits::MAX_FACE_CORNERS;
use crate::{Geometry, Import};

pub(super) fn parse(text: &str, import: Import) -> Result<Geometry, Fault> {
    let mut reader = Reader { import, ..Reader::default() };
    let mut lines = numbered_lines(text)
        .map(|(number, line)| (number, line.split('#').next().unwrap_or_default().trim_end()));
    let mut statement = String::new();
    while let Some((line_number, line)) = lines.next() {
        statement.clear();
        statement.push_str(line);
        // A name may end in a backslash without meaning to continue.
        let may_continue = matches!(line.split_whitespace().next(), Some("v" | "f"));
        while may_continue && statement.ends_with('\\') {
            statement.pop();
            statement.extend([" ", lines.next().unwrap_or_default().1]);
        }
        reader.read(&statement).map_err(|fault| fault.on_line(line_number))?;
    }
    Ok(reader.geometry)
}

#[derive(Default)]
struct Reader {
    geometry: Geometry,
    tally: Tally,
    import: Import,
}

impl Reader {
    fn read(&mut self, statement: &str) -> Result<(), Fault> {
        // Joining exported files leaves byte-order marks in the middle.
        let mut words = statement.trim_start_matches('\u{feff}').split_whitespace();
        match words.next() {
            Some("v") => {
                let short = || Fault::new("a vertex has too few numbers", "write it as `v x y z`");
                let mut next = || number(words.next().ok_or_else(short)?);
                let vertex =
                    checked_vertex(self.import.apply(Vec3::new(next()?, next()?, next()?)))?;
                self.tally.add_vertices(1)?;
                self.geometry.vertices.push(vertex);
            }
            Some("f") => {
                let corners = words.take(MAX_FACE_CORNERS + 1).map(|word| self.corner(word));
                let corners = corners.collect::<Result<Vec<_>, _>>()?;
                if corners.len() < 3 {
                    return Err(Fault::damaged("a face has fewer than three corners"));
                }
                self.tally.add_face(corners.len())?;
                self.geometry.polygons.push(corners);
            }
            _ => {}
        }
        Ok(())
    }

    /// The vertex in `v`, `v/vt` or `v/vt/vn`. Negative numbers count back from the latest.
    fn corner(&self, word: &str) -> Result<u32, Fault> {
        let count = self.geometry.vertices.len() as i64;
        let written = word.split('/').next().and_then(|index| index.parse::<i64>().ok());
        match written.map(|index| if index < 0 { count + index } else { index - 1 }) {
            Some(index) if (0..count).contains(&index) => Ok(index as u32),
            _ => Err(Fault::new(
                format!("the corner {} is not one of the {count} vertices above it", quoted(word)),
                "number vertices from 1 and put them before their faces, or export again",
            )),
        }
    }
}
