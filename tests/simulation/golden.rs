//! The golden frames, which the other clients pass too. `golden/README.md` gives their format.

use std::{collections::BTreeMap, fs, path::Path};

use glam::vec3;
use serde_json::{Value, json};
use throng_client::{Effect, Event, Motion, Scene, Session};
use throng_proto::v1::Trajectory;

const TOLERANCE: f64 = 0.002;

#[test]
fn the_golden_frames_give_the_recorded_events_and_positions() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("golden");
    let files: Vec<_> = (fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()))
        .filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
        .collect();
    assert!(!files.is_empty());
    let failures: Vec<_> = files.iter().filter_map(|file| check(file).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// If the client differs from the file, a copy with what it did is left in the target folder.
pub(crate) fn check(file: &Path) -> Result<(), String> {
    let (mut session, mut copy, mut first_difference) = (None, String::new(), None);
    for (index, line) in fs::read_to_string(file).unwrap().lines().enumerate() {
        let step: Value = serde_json::from_str(line).unwrap();
        if step["holds"].is_object() {
            compare_with_zone(session.as_ref().unwrap(), &step)
                .map_err(|fault| format!("{}:{}: {fault}", file.display(), index + 1))?;
            copy += &format!("{line}\n");
            continue;
        }
        match take_step(&mut session, &step).filter(|actual| !is_close(actual, &step["poll"])) {
            Some(actual) => {
                copy += &format!("{}\n", json!({ "at": step["at"], "poll": actual }));
                first_difference.get_or_insert((index + 1, actual));
            }
            None => copy += &format!("{line}\n"),
        }
    }
    let Some((line, actual)) = first_difference else { return Ok(()) };
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(file.file_name().unwrap());
    fs::write(&path, copy).unwrap();
    Err(format!("{}:{line}: the client gave {actual}; see {}", file.display(), path.display()))
}

fn compare_with_zone(session: &Session, step: &Value) -> Result<(), String> {
    let (replica, tick) = (session.replica(), step["tick"].as_u64().unwrap() as u32);
    let (metres, degrees): (f32, f32) = serde_json::from_value(step["within"].clone()).unwrap();
    if step["count"] != replica.entities().len() {
        return Err(format!("the client holds {} entities", replica.entities().len()));
    }
    for (id, expected) in step["holds"].as_object().unwrap() {
        let known = replica.get(id.parse().unwrap()).ok_or(format!("the client lacks {id}"))?;
        let held = whole_numbers(&known.trajectory);
        let (x, y, z, heading) = serde_json::from_value(step["truth"][id].clone()).unwrap();
        let motion = replica.motion(known, tick, session.tick_ms(), session.gravity()).unwrap();
        let is_near = motion.position.distance(vec3(x, y, z)) <= metres + TOLERANCE as f32
            && Motion::turn(motion.heading, heading).abs() <= degrees + TOLERANCE as f32;
        if held != *expected || !is_near {
            return Err(format!("the client holds {held} for {id}, which gives {motion:?}"));
        }
    }
    Ok(())
}

pub(crate) fn whole_numbers(trajectory: &Trajectory) -> Value {
    let Trajectory { start_tick, x, y, z, vx, vy, vz, heading, pose, fall, teleports, .. } =
        *trajectory;
    json!([start_tick, x, y, z, vx, vy, vz, heading, pose, fall, teleports])
}

/// Returns what the session gave, if the step is a poll.
fn take_step(session: &mut Option<Session>, step: &Value) -> Option<Value> {
    let number = |key: &str| step[key].as_f64().unwrap();
    if step["start"].is_string() {
        *session = Some(Session::new(number("tick_ms") as u32, number("gravity") as f32));
        return None;
    }
    let session = session.as_mut().expect("a file begins with a start");
    if let Some(frame) = step["frame"].as_str() {
        let byte = |at| u8::from_str_radix(&frame[at..at + 2], 16).unwrap();
        session.receive((0..frame.len()).step_by(2).map(byte).collect(), number("at"));
    } else if step["steer"].is_array() {
        let (x, y, z, vx, vy, vz, heading, pose, floor) =
            serde_json::from_value(step["steer"].clone()).unwrap();
        let mut motion = Motion::at(vec3(x, y, z), heading);
        (motion.velocity, motion.pose, motion.floor) = (vec3(vx, vy, vz), pose, floor);
        match step["carrier"].as_u64() {
            Some(carrier) => session.steer_aboard(carrier as u32, motion, number("at")),
            None => session.steer(motion, number("at")),
        }
    } else {
        return Some(poll(session, number("at")));
    }
    None
}

fn poll(session: &mut Session, now_ms: f64) -> Value {
    let events = session.poll(now_ms);
    let sent: Vec<_> = session.outgoing(now_ms).iter().map(|message| hex(message)).collect();
    let scene = session.scene();
    let mut events: Vec<_> = events.iter().map(|event| describe(event, scene)).collect();
    // A snapshot's enters, changes and leaves come in no order.
    let is_of_entity =
        |event: &Value| ["entered", "changed", "left"].iter().any(|t| event[0] == *t);
    for run in events.chunk_by_mut(|a, b| a[0] == b[0] && is_of_entity(a)) {
        run.sort_by_key(|event| event[1].as_u64());
    }
    let drawn: BTreeMap<_, _> =
        scene.entities().map(|(id, _)| (id, scene.motion(id).map(row))).collect();
    json!({
        "events": events,
        "time_ms": rounded(scene.time_ms()),
        "interval_ms": rounded(scene.interval_ms()),
        "drawn": drawn,
        "sent": sent,
    })
}

fn describe(event: &Event, scene: &Scene) -> Value {
    let slot = |id: u32, slot| hex(scene.entity(id).map_or(&[], |entity| entity.slot(slot)));
    match event {
        Event::Arrived { zone, .. } => json!(["arrived", zone]),
        Event::Placed(motion) => json!(["placed", row(*motion)]),
        Event::PlacedAboard { carrier, motion, .. } => {
            json!(["placedAboard", carrier, row(*motion)])
        }
        Event::Mobility { speed, jump_speed, flying, .. } => {
            json!(["mobility", speed, jump_speed, flying])
        }
        Event::Entered(id) => {
            let (entity, slots) = (scene.entity(*id), [0, 1, 2, 3].map(|index| slot(*id, index)));
            json!(["entered", id, entity.map(|e| e.kind()), entity.map(|e| e.is_inert()), slots])
        }
        Event::Changed { id, slot: index, .. } => json!(["changed", id, index, slot(*id, *index)]),
        Event::Left(id) => json!(["left", id]),
        Event::Effect(Effect { kind, urgent, data, source, target, amount, .. }) => {
            json!(["effect", kind, urgent, hex(data), source, target, amount])
        }
        Event::Message(data) => json!(["message", hex(data)]),
        Event::OwnState { slot, data, .. } => json!(["ownState", slot, hex(data)]),
        Event::Party(None) => json!(["party"]),
        Event::Party(Some(party)) => {
            let members: Vec<_> = (party.members.iter())
                .map(|m| json!([m.character.to_string(), m.name, m.zone, m.health_percent]))
                .collect();
            let [id, version, leader] =
                [party.id, party.version, party.leader].map(|number| number.to_string());
            json!(["party", id, version, leader, members])
        }
        Event::Invited { party, from, .. } => json!(["invited", party.to_string(), from]),
        Event::Chat { channel, from, text, .. } => {
            json!(["chat", format!("{channel:?}").to_lowercase(), from, text])
        }
        Event::Announcement(text) => json!(["announcement", text]),
        Event::Reply { text, json, .. } => json!(["reply", text, json]),
        Event::Refused(error) => json!(["refused", error.code.to_string(), error.name]),
        Event::Disconnected(error) => json!(["disconnected", error.code.to_string(), error.name]),
        other => panic!("the golden format has no form for {other:?}"),
    }
}

fn row(Motion { position, velocity, heading, pose, floor, .. }: Motion) -> Value {
    let numbers = [position.to_array(), velocity.to_array()].into_iter().flatten();
    let numbers = numbers.chain([heading, pose as f32]).map(Some).chain([floor]);
    numbers.map(|number| number.map_or(Value::Null, |number| rounded(number.into()))).collect()
}

/// To three places, without a fraction if it is whole, and null if it is not finite.
pub(crate) fn rounded(number: f64) -> Value {
    let number = (number * 1000.0).round() / 1000.0;
    if number.fract() == 0.0 { json!(number as i64) } else { json!(number) }
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn is_close(actual: &Value, expected: &Value) -> bool {
    match (actual, expected) {
        (Value::Number(_), Value::Number(_)) => {
            actual.as_f64().zip(expected.as_f64()).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE)
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_close(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(k, a)| b.get(k).is_some_and(|b| is_close(a, b)))
        }
        _ => actual == expected,
    }
}
