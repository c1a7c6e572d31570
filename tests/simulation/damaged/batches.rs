//! The gateway's fan-out, given damaged batches, and clients that acknowledge and ask for anything.

use prost::Message;
use throng::{Class, Effect, Motion};
use throng_gateway::fanout::{Limits, ViewerTable};
use throng_proto::v1::{TickBatch, item};
use throng_tests::mischief::often_damaged;
use throng_world::engine::{LinkId, Space, ViewerId, WorldConstants};

use super::trial;
use crate::{outlet::Recorder, seeds, stage::at};

#[test]
fn damaged_batches_and_wild_acknowledgements_give_frames_of_bounded_size() {
    let mut frames = 0;
    for seed in seeds(60) {
        trial(seed, 4, |rng| {
            let (mut space, link) = (Space::new(WorldConstants::default()), LinkId(0));
            let limits = Limits { tick_ms: 50, snapshot_bytes_per_second: 100_000 };
            let mut table = ViewerTable::new("field", limits);
            space.open_link(link);
            let clients: Vec<_> = (0..6)
                .map(|session| {
                    let body = space.spawn(0, Class::Player, Motion::default());
                    let (viewer, client) = (ViewerId { link, session }, Recorder::default());
                    table.attach(session, client.clone());
                    space.attach(viewer, body, Default::default());
                    (viewer, body, client)
                })
                .collect();
            for number in 1..150 {
                for (viewer, body, client) in &clients {
                    let place = at(rng.f32() * 300.0, rng.f32() * 90.0);
                    match rng.u8(..12) {
                        0 => space.teleport(*body, Motion::moving(place, at(5.0, 1.0))),
                        1 => space.set_hidden(*body, rng.bool()),
                        2 => space.add_effect(Effect::new(1).source(*body)),
                        3 => space.send_item(*viewer, item::Kind::Announcement("Hear this".into())),
                        4 => client.state().interval_ms = rng.u32(..) >> rng.u8(..32),
                        5 => client.state().acknowledged = rng.u32(..) >> rng.u8(..32),
                        _ if viewer.session < 4 => client.state().acknowledged = number - 1,
                        _ => {}
                    }
                }
                let encoded = often_damaged(&space.publish(1, 1).remove(0).1, rng);
                let Ok(mut batch) = TickBatch::decode(encoded.as_slice()) else { continue };
                batch.number = number;
                table.serve(&batch, rng.u32(1..4), |session| {
                    space.request_snapshot(ViewerId { link, session });
                    true
                });
            }
            for (.., client) in clients {
                assert!(client.state().frames.iter().all(|frame| frame.len() < 64 << 10));
                frames += client.state().frames.len();
            }
        });
    }
    assert!(frames > 1000, "only {frames} frames were sent");
}
