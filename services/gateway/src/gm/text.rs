//! A command's answer as text: its plain values, and then its tables.

use std::fmt::Write;

use comfy_table::{CellAlignment, Table, presets};
use serde_json::Value;

/// Tables are cut off after `max_rows`.
pub fn to_text(answer: &Value, max_rows: usize) -> String {
    let mut text = String::new();
    for (key, value) in answer.as_object().into_iter().flatten() {
        let written = match value {
            Value::Array(rows) if rows.is_empty() => writeln!(text, "\n{key}: none"),
            Value::Array(rows) => writeln!(text, "\n{key}\n{}", table(rows, max_rows)),
            _ if key == "done" => writeln!(text, "{}", plain(value)),
            _ => writeln!(text, "{key}: {}", plain(value)),
        };
        written.expect("a String takes any text");
    }
    text.trim().to_owned()
}

fn table(rows: &[Value], max_rows: usize) -> String {
    let columns = |row: &Value| row.as_object().cloned().unwrap_or_default();
    let (mut table, first) = (Table::new(), columns(&rows[0]));
    table.load_preset(presets::NOTHING).set_header(first.keys());
    table.add_rows(
        rows.iter().take(max_rows).map(|row| columns(row).values().map(plain).collect::<Vec<_>>()),
    );
    for (column, _) in table.column_iter_mut().zip(first.values()).filter(|pair| pair.1.is_number())
    {
        column.set_cell_alignment(CellAlignment::Right);
    }
    match rows.len().saturating_sub(max_rows) {
        0 => table.trim_fmt(),
        more => format!("{}\n and {more} more", table.trim_fmt()),
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
