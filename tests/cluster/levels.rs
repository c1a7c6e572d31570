//! `throng bake`, and what `throng check` says of levels and of the usual mistakes.

use std::{fs, path::Path};

use throng::{Cuboid, Geometry, glam::vec3};
use throng_loadtest::engine::ServiceProcess;

use crate::{
    commands::{Ran, throng},
    support::PROGRAM,
};

/// `room.obj` is a floor from x = 10 to 30 with a wall on it, in eighths of a metre and with X mirrored. Its
/// islands are the floor, the wall's top, and the floor inside the wall.
fn folder() -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("mes niveaux").tempdir().unwrap();
    let blocks =
        [(vec3(-30., -1., -10.), vec3(-10., 0., 10.)), (vec3(-21., 0., -10.), vec3(-20., 3., 5.))];
    let room = Geometry::of_cuboids(blocks.map(|(min, max)| Cuboid::new(min * 8.0, max * 8.0)));
    room.write_obj(fs::File::create(folder.path().join("room.obj")).unwrap()).unwrap();
    folder
}

fn zone(name: &str, keys: &str) -> String {
    format!(
        "[[zone]]\nname = '{name}'\nmin = [-300, -20, -300]\nmax = [300, 50, 300]\nentrance = [15, 0, 0]\n{keys}\n"
    )
}

fn zone_line(properties: &str) -> String {
    format!("[[zone.spawn]]\nkind = 'zone-line'\nat = [0, 0, 60]\nproperties = {{ {properties} }}")
}

async fn check(folder: &Path, world: &str, flags: &[&str]) -> Ran {
    let path = folder.join("world.toml");
    fs::write(&path, world).unwrap();
    throng(&[&["check", "--world", path.to_str().unwrap()], flags].concat()).await
}

#[tokio::test]
async fn a_baked_navmesh_and_its_level_make_a_sound_zone() {
    let folder = folder();
    let [level, out, picture] = ["room.obj", "room.nav.obj", "room.svg"]
        .map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let baked = throng(&[
        "bake",
        &level,
        "--out",
        &out,
        "--picture",
        &picture,
        "--scale",
        "0.125",
        "--axes",
        "unity",
    ])
    .await;
    assert!(
        baked.succeeded && baked.stdout.contains("in 3 islands"),
        "{}{}",
        baked.stdout,
        baked.stderr
    );
    assert!(fs::read_to_string(&picture).unwrap().contains("<title>Island 2:"));
    let keys = "collision = 'room.obj'\ncollision_scale = 0.125\ncollision_axes = 'unity'";
    for keys in [keys, &format!("{keys}\nnavmesh = 'room.nav.obj'")] {
        let ran = check(folder.path(), &zone("a", keys), &["--strict"]).await;
        assert!(
            ran.succeeded
                && ran.stdout.contains("a level of 24 triangles")
                && ran.stdout.contains("in 3 islands"),
            "{}{}",
            ran.stdout,
            ran.stderr
        );
    }

    for (flags, cause) in [
        (["--out", &level, "--scale", "1"], "the level itself"),
        (["--out", &picture, "--scale", "1"], "ends in .obj"),
        (["--out", &out, "--scale", "0"], "--scale is 0"),
        (["--out", &out, "--scale", "100"], "check its scale"),
        (["--out", &out, "--scale", "0.001"], "check its scale"),
        (["--out", &out, "--radius", "-1"], "radius is -1"),
    ] {
        let ran = throng(&[&["bake", &level], &flags[..]].concat()).await;
        assert!(!ran.succeeded && ran.stderr.contains(cause), "{flags:?}: {}", ran.stderr);
    }
}

#[tokio::test]
async fn check_warns_of_each_usual_mistake_and_the_world_still_starts() {
    let folder = folder();
    let mistakes = [
        (
            zone("a", "navmesh = 'room.obj'\nnavmesh_scale = 0.125\nnavmesh_axes = 'unity'"),
            "line 6: room.obj looks like an unbaked level",
        ),
        (
            zone("b", "collision = 'room.obj'\ncollision_scale = 0.125"),
            "with X mirrored, so check collision_axes",
        ),
        (
            zone("c", &zone_line("to = 'd', arrive = [0, 0, 61]"))
                + &zone("d", &zone_line("to = 'c', arrive = [1, 0, 60]")),
            "ported round in a loop",
        ),
        (
            zone("e", &zone_line("to = 'e', arive = [0, 0, 0]")),
            "arive is ignored, since a \"zone-line\" reads only arrive, radius, to",
        ),
        (
            zone("f", &zone_line("to = 'f', radius = '10'")),
            "radius = \"10\" is ignored, since a \"zone-line\" needs a number",
        ),
        (
            zone("g", &zone_line("to = 'h', arrive = [99, 0, 0]"))
                + &zone(
                    "h",
                    "collision = 'room.obj'\ncollision_scale = 0.125\ncollision_axes = 'unity'",
                ),
            "where the arrival at [99, 0, 0] is 69",
        ),
    ];
    for (world, warning) in &mistakes {
        let ran = check(folder.path(), world, &[]).await;
        assert!(
            ran.succeeded && ran.stdout.contains(warning) && !ran.stdout.contains("sound"),
            "{warning}: {}{}",
            ran.stdout,
            ran.stderr
        );
    }
    let all: String = mistakes.into_iter().map(|(world, _)| world).collect();
    assert!(!check(folder.path(), &all, &["--strict"]).await.succeeded);
    let flag = |name: &str, file: &str| format!("--{name}={}", folder.path().join(file).display());
    let flags = [
        flag("world", "world.toml"),
        flag("data-dir", "data"),
        "--bots=0".into(),
        "--log=off".into(),
    ];
    let dev = ServiceProcess::start(Path::new(PROGRAM), "dev", &flags, &[]).await.unwrap();
    assert!(dev.stop().await.unwrap().success());

    let sample = throng(&["check", "--strict"]).await;
    assert!(
        sample.succeeded && sample.stdout.contains("sound"),
        "{}{}",
        sample.stdout,
        sample.stderr
    );
}

#[tokio::test]
async fn a_level_or_a_key_that_cannot_be_used_is_named_with_its_line() {
    let folder = folder();
    fs::write(folder.path().join("line.obj"), "v 0 0 0\nv 1 1 1\nv 2 2 2\nf 1 2 3").unwrap();
    let door = "[[zone.obstacle]]\nname = 'door'\nmin = [0, 0, 0]\nmax = [1, 1, 1]\n";
    for (keys, problem) in [
        ("collision = 'rom.obj'".to_owned(), "line 6: "),
        ("collision = 'line.obj'".into(), "line 6: line.obj: every face is a line"),
        (
            "collision = 'room.obj'\ncollision_axes = 'unreal'".into(),
            "line 7: \"unreal\" names no axes",
        ),
        (
            "collision = 'room.obj'\ncollision_scale = 100".into(),
            "line 6: room.obj: the level lies between",
        ),
        (
            "collision = 'room.obj'\nagent = { radius = 0 }".into(),
            "line 7: the agent's radius is 0",
        ),
        ("collision_check = 'log'".into(), "line 6: collision_check needs the key collision"),
        (door.into(), "line 7: an obstacle needs a level"),
        (format!("collision = 'room.obj'\n{door}{door}"), "line 12: two obstacles are named"),
    ] {
        let ran = check(folder.path(), &zone("a", &keys), &[]).await;
        assert!(!ran.succeeded && ran.stderr.contains(problem), "{problem}: {}", ran.stderr);
    }
}
