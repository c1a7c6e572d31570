//! The Rust client's puppet, as `tests/clients/README.md` describes one.

#![allow(clippy::print_stdout, reason = "a test reads it")]

use std::time::{Duration, Instant};

use glam::{Vec3, vec3};
use serde_json::json;
use throng_client::{Error, Event, Lobby, Login, Motion, NewCharacter, inspect::Replica};

const LIFETIME: Duration = Duration::from_secs(300);
/// It goes round at a radian a second.
const RADIUS: f32 = 3.0;

#[tokio::main]
pub(crate) async fn play() -> Result<(), Error> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [url, token, name] = &arguments[..] else { panic!("usage: puppet URL TOKEN NAME") };
    let mut lobby = Lobby::connect(Login::new(url, token)).await?;
    let character = match lobby.characters().iter().find(|character| character.name == *name) {
        Some(character) => character.id,
        None => lobby.create(NewCharacter::named(name)).await?.id,
    };
    let (mut client, started) = (lobby.enter(character), Instant::now());
    let (tick_ms, gravity) = (client.session().tick_ms(), client.session().gravity());
    // Its entity, and where and when it was placed. That holds in one zone and epoch.
    let mut placed: Option<(u32, Vec3, Instant)> = None;
    let mut zone_and_epoch = (String::new(), 0);
    while started.elapsed() < LIFETIME {
        let events = client.poll_watched(&mut |arrival, _, replica: &Replica| {
            let here = (arrival.zone.to_owned(), arrival.epoch);
            if std::mem::replace(&mut zone_and_epoch, here.clone()) != here {
                placed = None;
            }
            let Some((me, ..)) = placed.filter(|_| arrival.tick.is_multiple_of(5)) else { return };
            let row = |(id, known): (u32, _)| {
                let at = replica.motion(known, arrival.tick, tick_ms, gravity)?.position;
                Some((id, at.x, at.y, at.z))
            };
            let entities = Vec::from_iter(replica.entities().filter_map(row));
            let (zone, epoch, tick) = (arrival.zone, arrival.epoch, arrival.tick);
            println!("{}", json!({ "event": "view", "zone": zone, "epoch": epoch, "tick": tick, "me": me, "entities": entities }));
        });
        for event in events {
            let line = match event {
                Event::Arrived { zone, .. } => json!({ "event": "arrived", "zone": zone }),
                Event::Placed(motion) => {
                    placed = client.session().me().map(|me| (me, motion.position, Instant::now()));
                    json!({ "event": "placed" })
                }
                Event::Reconnecting(_) => json!({ "event": "reconnecting" }),
                Event::Refused(error) => json!({ "event": "refused", "name": error.name }),
                Event::Disconnected(error) => return Err(error),
                _ => continue,
            };
            println!("{line}");
        }
        if let Some((_, start, since)) = placed {
            let (sin, cos) = since.elapsed().as_secs_f32().sin_cos();
            client.steer(Motion::moving(
                start + RADIUS * vec3(sin, 0.0, 1.0 - cos),
                RADIUS * vec3(cos, 0.0, sin),
            ));
        }
        tokio::time::sleep(Duration::from_millis(16)).await;
    }
    Ok(())
}
