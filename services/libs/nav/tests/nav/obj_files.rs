//! OBJ files as exporters and editors leave them.

use throng_nav::Geometry;

use crate::samples::{load, soup, to_obj, two_floors};

const SQUARE: &str = "v 0 0 0\nv 0 0 2\nv 2 0 2\nv 2 0 0\nf 1 2 3\nf 1 3 4\n";

#[test]
fn saved_variants_read_like_the_clean_file() {
    let utf16 = format!("\u{feff}{SQUARE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 7] = [
        SQUARE.replace('\n', "\r\n").into(),
        SQUARE.replace('\n', "\r").into(),
        format!("\u{feff}{SQUARE}\n \n\n").into(),
        SQUARE.replace('\n', " # note\n").replace(' ', "\t").into(),
        SQUARE.replace("f 1 3", "f 1 \\\n 3").into(),
        [b"o Fa\xe7ade\n", SQUARE.as_bytes()].concat(),
        utf16,
    ];
    for bytes in variants {
        assert_eq!(load("Château fort.OBJ", bytes).unwrap(), load("a.obj", SQUARE).unwrap());
    }
}

#[test]
fn objects_are_welded_and_materials_ignored() {
    let text = "mtllib absent.mtl\no a\nv 0 0 0 1 1 1\nv 0 0 2\nv 2 0 2\nvn 0 1 0\nusemtl m\n\
                f 1//1 2//1 3//1\no b\nv 0 0 0.0002\nv 2 0 2\nv 2 0 0\nl 1 2\nf -3/1 -2/1 -1/1\n";
    assert_eq!(load("a.obj", text).unwrap(), load("a.obj", SQUARE).unwrap());
}

#[test]
fn written_obj_reads_back_unchanged() {
    let geometry = load("a.obj", to_obj(&soup(two_floors()))).unwrap();
    assert_eq!(geometry.polygons.len(), 4);
    assert_eq!(load("a.obj", to_obj(&geometry)).unwrap(), geometry);
}

#[test]
fn a_bad_line_is_named_with_its_cause_and_fix() {
    for (line, expected) in [
        ("v 1,5 0 0", "decimal point"),
        ("v NaN 0 0", "not a finite number"),
        ("v 1e9 0 0", "export in metres"),
        ("v 1 2", "too few numbers"),
        ("f 1 2 9", "not one of the 4 vertices"),
        ("f 0 1 2", "from 1"),
        ("f 1 2", "fewer than three"),
        (&format!("f{}", " 1".repeat(5_000)), "4096 corners"),
    ] {
        let message = load("a.obj", format!("{SQUARE}\r\n{line}\n")).unwrap_err().to_string();
        assert!(message.contains("a.obj, line 8: ") && message.contains(expected), "{message}");
    }
}

#[test]
fn missing_empty_and_unknown_files_are_refused_by_name() {
    assert!(Geometry::load("absent.obj").unwrap_err().to_string().starts_with("absent.obj: "));
    assert!(load("a.obj", "").unwrap_err().cause.contains("no faces"));
    assert!(load("a.fbx", SQUARE).unwrap_err().fix.contains("OBJ or glTF"));
}
