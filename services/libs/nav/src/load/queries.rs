//! Tables of path queries, as a script or a spreadsheet saves them.

use std::path::Path;

use csv::StringRecord;
use glam::Vec3;

use super::{Fault, LoadError, decode, number, numbered_lines, read_file};
use crate::Query;
use crate::limits::MAX_FILE_BYTES;

const REQUIRED: [&str; 6] = ["start_x", "start_y", "start_z", "goal_x", "goal_y", "goal_z"];
const OPTIMAL: &str = "optimal_length";
const HEADER_FIX: &str = "begin with a tab-separated header that names start_x, start_y, start_z, \
                          goal_x, goal_y and goal_z once each";
/// How far down the header may be, below titles and comments.
const HEADER_LINES: usize = 100;

/// Reads a table with the columns `start_x`, `start_y`, `start_z`, `goal_x`, `goal_y`, `goal_z` and
/// optionally `optimal_length`, in any order and among any others.
///
/// Tabs, commas or semicolons separate them. Titles above the header, empty rows and rows that begin
/// with `# ` are skipped.
pub fn read_queries(path: impl AsRef<Path>) -> Result<Vec<Query>, LoadError> {
    let path = path.as_ref();
    let queries = read_file(path, MAX_FILE_BYTES).and_then(|bytes| parse(&decode(&bytes)));
    queries.map_err(|fault| fault.in_file(path))
}

fn parse(text: &str) -> Result<Vec<Query>, Fault> {
    // With one kind of line ending, an offset gives its line.
    let text: String = numbered_lines(text).flat_map(|(_, line)| [line, "\n"]).collect();
    let is_header = |(_, row): &(_, StringRecord)| {
        !is_skipped(row) && row.iter().any(|cell| REQUIRED.contains(&column_name(cell).as_str()))
    };
    let (mut rows, (header_offset, header)) = [b'\t', b';', b',']
        .into_iter()
        .find_map(|delimiter| {
            let mut rows = rows(&text, delimiter);
            let header = rows.by_ref().take(HEADER_LINES).find(is_header)?;
            Some((rows, header))
        })
        .ok_or_else(|| Fault::new("no header was found", HEADER_FIX).on_line(1))?;
    let at = |fault: Fault, offset: usize| {
        // A row's offset is that of the empty lines before it.
        let before = text.len() - text[offset..].trim_start_matches('\n').len();
        fault.on_line(1 + text[..before].matches('\n').count())
    };
    let columns = Columns::find(&header).map_err(|fault| at(fault, header_offset))?;

    let mut queries = Vec::new();
    while let Some((offset, row)) = rows.find(|(_, row)| !is_skipped(row) && *row != header) {
        queries.push(columns.query(&row).map_err(|fault| at(fault, offset))?);
    }
    if queries.is_empty() {
        return Err(Fault::new("the table has no queries", "add a row below the header"));
    }
    Ok(queries)
}

/// Each row with its offset in the text.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
    // Rows of any length from valid text in memory cannot fail.
    let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
    rows.map(|row| (row.position().map_or(0, |position| position.byte() as usize), row))
}

fn is_skipped(row: &StringRecord) -> bool {
    // A spreadsheet's `#N/A` at the start of a query is no comment.
    row.as_slice().is_empty()
        || row[0].starts_with("# ")
        || row.len() == 1 && row[0].starts_with('#')
}

fn column_name(cell: &str) -> String {
    cell.to_lowercase().replace([' ', '-'], "_")
}

struct Columns {
    required: [usize; 6],
    optimal: Option<usize>,
    count: usize,
}

impl Columns {
    fn find(header: &StringRecord) -> Result<Self, Fault> {
        let find = |name: &str| {
            let mut places = (0..header.len()).filter(|&i| column_name(&header[i]) == name);
            match (places.next(), places.next()) {
                (place, None) => Ok(place),
                _ => Err(Fault::new(format!("two columns are named {name}"), "remove one")),
            }
        };
        let mut required = [0; 6];
        for (place, name) in required.iter_mut().zip(REQUIRED) {
            let missing = || Fault::new(format!("the header has no {name}"), HEADER_FIX);
            *place = find(name)?.ok_or_else(missing)?;
        }
        Ok(Self { required, optimal: find(OPTIMAL)?, count: header.len() })
    }

    fn query(&self, row: &StringRecord) -> Result<Query, Fault> {
        if row.iter().skip(self.count).any(|cell| !cell.is_empty()) {
            let fix = "name every column, and write numbers with a decimal point";
            return Err(Fault::new("the row has more values than the header has names", fix));
        }
        let value = |place: usize, name: &str| {
            let cell = row.get(place).filter(|cell| !cell.is_empty());
            let named = |fault: Fault| Fault::new(format!("{name} {}", fault.cause), fault.fix);
            cell.map(number).transpose().map_err(named)
        };
        let mut ends = [0.0; 6];
        for ((end, place), name) in ends.iter_mut().zip(self.required).zip(REQUIRED) {
            let empty = || Fault::new(format!("{name} is empty"), "fill it in or remove the row");
            *end = value(place, name)?.ok_or_else(empty)?;
        }
        let optimal_length = self.optimal.map_or(Ok(None), |place| value(place, OPTIMAL))?;
        if optimal_length.is_some_and(|length| length < 0.0) {
            return Err(Fault::new("optimal_length is negative", "leave it empty if unknown"));
        }
        let (from, to) = (Vec3::from_slice(&ends[..3]), Vec3::from_slice(&ends[3..]));
        Ok(Query { from, to, optimal_length })
    }
}
