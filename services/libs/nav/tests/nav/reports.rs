//! Query tables, and the report made from them.

use glam::vec3;
use serde_json::json;
use throng_nav::{LoadError, Query, measure, read_queries};

use crate::samples::{floor, mesh, with_file};

pub(crate) const TABLE: &str = "start_x\tstart_y\tstart_z\tgoal_x\tgoal_y\tgoal_z\toptimal_length\n\
                                0\t0\t0\t3\t0\t4\t4\n\
                                1.5\t0\t1\t21\t0\t1\t\n";

fn read(text: &str) -> Result<Vec<Query>, LoadError> {
    with_file("Requêtes 1.TSV", text, |path| read_queries(path))
}

#[test]
fn columns_are_found_by_name() {
    let queries =
        read("goal_z\tnote\tGoal X\tgoal_y\tstart_z\tstart_y\tstart_x\n6\ta\t4\t5\t3\t2\t1");
    let expected = Query { from: vec3(1., 2., 3.), to: vec3(4., 5., 6.), optimal_length: None };
    assert_eq!(queries.unwrap(), [expected]);
}

#[test]
fn saved_variants_read_like_the_clean_table() {
    for text in [
        format!("\u{feff}{}\r\n\t\t\r\n", TABLE.replace('\n', "\r\n")),
        format!("Harbour routes\n\n# start_x\n{TABLE}"),
        TABLE.replace('\t', ";"),
        TABLE.replace('\t', " , "),
        TABLE.replace("1.5", "\"1.5\""),
    ] {
        assert_eq!(read(&text).unwrap(), read(TABLE).unwrap(), "{text}");
    }
}

#[test]
fn a_bad_table_is_refused_with_its_line_and_fix() {
    for (text, line, expected) in [
        (TABLE.replace("1.5", "\r\n\r\n1,5"), 5, "decimal point"),
        (TABLE.replace("\t21\t0\t1\t", ""), 3, "goal_x is empty"),
        (TABLE.replace("1.5", "#N/A"), 3, "start_x \"#N/A\""),
        (TABLE.replace("goal_y", "y"), 1, "no goal_y"),
        (TABLE.replace("optimal_length", "goal_y"), 1, "two columns"),
        (TABLE.replace("\t4\n", "\t4\t4\n"), 2, "more values"),
        ("1\t2\t3\n".into(), 1, "no header"),
    ] {
        let error = read(&text).unwrap_err();
        assert!(error.line == Some(line) && error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn the_report_counts_failures_and_compares_lengths() {
    let mesh = mesh([floor([0., 9.], [0., 9.], 0.), floor([20., 29.], [0., 9.], 0.)]);
    let report = measure(&mesh, &read(TABLE).unwrap());
    let json = serde_json::to_value(&report).unwrap();
    for (key, value) in [("queries", 2), ("failed", 1), ("unreachable", 1), ("off_mesh", 0)] {
        assert_eq!(json[key], json!(value));
    }
    assert_eq!(json["length_over_optimal_mean"], json!(1.25));
    assert!(json["query_us"]["p99"].is_number() && json["unreachable_us"]["p50"].is_number());
    assert!(report.to_string().contains("mean 1.2500"));

    let json = serde_json::to_value(measure(&mesh, &[])).unwrap();
    assert_eq!(json.get("length_over_optimal_mean"), Some(&json!(null)));
    assert_eq!(json.get("unreachable_us"), None);
}
