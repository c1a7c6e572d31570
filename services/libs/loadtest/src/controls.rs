//! What people do with their keys and mouse, step by step: read from a table, or made up.

use std::{path::Path, sync::Arc};

use csv::StringRecord;

/// About eighty hours.
const MAX_STEPS: usize = 10_000_000;
const MAX_FILE_BYTES: u64 = 64 << 20;
const COLUMNS: [&str; 4] = ["steps", "forward", "right", "turn_left"];
/// How far down the header may be, below titles.
const HEADER_LINES: usize = 100;
/// Half an hour.
const GENERATED_STEPS: usize = 63_000;

/// What is held for one step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Control {
    /// Each is -1, 0 or 1.
    pub forward: i8,
    pub right: i8,
    /// In 256ths of a turn.
    pub turn_left: f32,
}

/// They are played round and round, and are never empty.
#[derive(Clone)]
pub struct Controls(Arc<[Control]>);

impl Controls {
    pub const STEPS_PER_SECOND: u32 = 35;

    /// Reads a table with the columns `steps`, `forward`, `right` and `turn_left`, among any others. An error
    /// names the file.
    pub fn read(path: &Path) -> Result<Self, String> {
        if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_BYTES) {
            return Err(format!("{} is over {} MiB", path.display(), MAX_FILE_BYTES >> 20));
        }
        let (text, _) = throng_platform::text_file::read_lossily(path)?;
        Self::parse(&text).map_err(|error| format!("{}, {error}", path.display()))
    }

    /// Keys that change four times a second, and a mouse that turns in bursts, as in a fast shooter.
    pub fn generate(seed: u64) -> Self {
        const WAYS: [(i8, i8); 8] =
            [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)];
        let (mut rng, mut way, mut turn_left) = (fastrand::Rng::with_seed(seed), None, 0.0);
        let next = || {
            if rng.f32() < 0.12 {
                way = match way {
                    None if rng.bool() => Some(0),
                    None => Some(2 * rng.usize(..4)),
                    Some(_) if rng.f32() < 0.35 => None,
                    Some(way) => Some((way + if rng.bool() { 1 } else { 7 }) % 8),
                };
            }
            if rng.f32() < 0.25 {
                let rate = (-2.6 * (1.0 - rng.f32()).ln()).ceil().copysign(rng.f32() - 0.5);
                turn_left = if rng.f32() < 0.62 { 0.0 } else { rate };
            }
            let (forward, right) = way.map_or((0, 0), |way| WAYS[way]);
            Control { forward, right, turn_left }
        };
        Self(std::iter::repeat_with(next).take(GENERATED_STEPS).collect())
    }

    pub fn steps(&self) -> &[Control] {
        &self.0
    }

    fn parse(text: &str) -> Result<Self, String> {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let header_at = |delimiter| {
            let mut rows = rows(&text, delimiter);
            let as_header = |(line, row)| Some((line, find_columns(&row)?, row));
            let (line, places, header) = rows.by_ref().take(HEADER_LINES).find_map(as_header)?;
            Some((line, places, header, rows))
        };
        let (header_line, places, header, rows) =
            [b'\t', b';', b','].into_iter().find_map(header_at).ok_or_else(|| {
                format!("line 1: begin with a header that names {} once each", COLUMNS.join(", "))
            })?;
        let mut steps = Vec::new();
        for (number, row) in rows.filter(|(_, row)| *row != header) {
            let at_line = |error: String| format!("line {number}: {error}");
            let (count, control) = read_row(&row, places).map_err(at_line)?;
            if count > MAX_STEPS - steps.len() {
                return Err(at_line(format!("the table has over {MAX_STEPS} steps")));
            }
            steps.resize(steps.len() + count, control);
        }
        if steps.is_empty() {
            return Err(format!("line {header_line}: no step follows the header"));
        }
        Ok(Self(steps.into()))
    }
}

/// Each with its line. Empty ones and comments are left out.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Rows of any length from valid text in memory cannot fail.
    let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
    rows.filter(|row| !row.as_slice().is_empty() && !row[0].starts_with('#')).filter_map(|row| {
        // A row's position is that of the empty lines before it.
        let position = row.position()?;
        let rest = text[position.byte() as usize..].bytes();
        Some((position.line() + rest.take_while(|byte| *byte == b'\n').count() as u64, row))
    })
}

/// The place of each of `COLUMNS`.
fn find_columns(header: &StringRecord) -> Option<[usize; 4]> {
    let mut places = [0; 4];
    for (place, column) in places.iter_mut().zip(COLUMNS) {
        let mut found = (0..header.len())
            .filter(|at| header[*at].to_lowercase().replace([' ', '-'], "_") == column);
        *place = found.next().filter(|_| found.next().is_none())?;
    }
    Some(places)
}

fn read_row(row: &StringRecord, places: [usize; 4]) -> Result<(usize, Control), String> {
    let number = |column: usize| {
        let cell = row.get(places[column]).unwrap_or_default();
        let value = cell.parse::<f32>().ok().filter(|value| value.is_finite());
        value.ok_or_else(|| format!("{} is {cell:?}; use a number", COLUMNS[column]))
    };
    let sign = |value: f32| i8::from(value > 0.0) - i8::from(value < 0.0);
    let steps = number(0)?;
    if steps < 0.0 || steps.fract() != 0.0 {
        return Err(format!("steps is {steps}; use a whole number from 0 up"));
    }
    let (forward, right) = (sign(number(1)?), sign(number(2)?));
    Ok((steps as usize, Control { forward, right, turn_left: number(3)? % 256.0 }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: &str =
        "recording\tsteps\tforward\tright\tturn_left\n1\t2\t50\t-40\t3\n1\t1\t0\t0\t-1\n";

    #[test]
    fn a_table_reads_the_same_however_a_spreadsheet_has_saved_it() {
        let held = Control { forward: 1, right: -1, turn_left: 3.0 };
        for text in [
            TABLE.to_owned(),
            TABLE.replace('\t', ", ").replace('\n', "\r\n\r\n"),
            TABLE.replace('\t', ";").replace('\n', "\r").replace("turn_left", "\"Turn left\"")
                + ";;;;",
            format!("Ada's keys\n# On Monday\n{}", TABLE.replace("\t2\t", "\t2.0\t").trim_end()),
        ] {
            let steps = [held, held, Control { turn_left: -1.0, ..Control::default() }];
            assert_eq!(Controls::parse(&text).unwrap().steps(), steps, "{text:?}");
        }
    }

    #[test]
    fn a_bad_table_is_refused_with_its_line_and_the_cause() {
        for (old, new, error) in [
            ("right", "forward", "line 1: begin with a header"),
            ("\t50", "\tW", "line 2: forward is \"W\""),
            ("\n1\t1", "\n\n\n1\tx", "line 5: steps is \"x\""),
            ("\t-1", "", "line 3: turn_left is \"\""),
            ("\t3", "\tNaN", "line 2: turn_left is \"NaN\""),
            ("\t2\t", "\t-2\t", "line 2: steps is -2"),
            ("\t1\t", "\t1e30\t", "line 3: the table has over 10000000 steps"),
            ("\n1", "\n#", "line 1: no step follows"),
        ] {
            let found = Controls::parse(&TABLE.replace(old, new)).err().unwrap();
            assert!(found.starts_with(error), "{found}");
        }
    }
}
