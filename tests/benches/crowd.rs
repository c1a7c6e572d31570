//! Players who only move and take their frames, for benchmarks that watch what the cluster does to them.

use std::time::{Duration, Instant};

use throng::{Motion, Vec3, client::Event};
use throng_tests::{
    deployment::Deployment,
    player::{Player, join},
};

pub(crate) struct Member {
    pub player: Player,
    place: Vec3,
    /// The epoch of its last tick, and when the first tick of that epoch arrived.
    pub epoch: (u64, Instant),
}

pub(crate) struct Crowd(pub Vec<Member>);

impl Crowd {
    /// Each is given its zone and the centre of a 30 m square by its index.
    pub(crate) async fn enter(
        deployment: &Deployment,
        count: usize,
        place_of: impl Fn(usize) -> (String, Vec3),
    ) -> Self {
        let mut crowd = Self(Vec::new());
        for first in (0..count).step_by(50) {
            let enter = async |index: usize| {
                let (mut player, (zone, centre)) =
                    (join(deployment, &format!("Member {index}")).await, place_of(index));
                if player.client.session().zone() != Some(&zone) {
                    player.port(&zone).await;
                }
                let place = centre
                    + Vec3::new((index % 30) as f32 - 15.0, 0.0, (index / 30 % 30) as f32 - 15.0);
                player.teleport(place.x, place.z).await;
                player.client = player.client.blind();
                Member { player, place, epoch: (0, Instant::now()) }
            };
            let entering =
                futures_util::future::join_all((first..count.min(first + 50)).map(enter));
            let entered = crowd.during(false, entering).await;
            crowd.0.extend(entered);
        }
        crowd
    }

    pub(crate) fn add(&mut self, mut player: Player, place: Vec3) {
        player.client = player.client.blind();
        self.0.push(Member { player, place, epoch: (0, Instant::now()) });
    }

    /// Takes frames, and with `moves` paces about, until the wait ends.
    pub(crate) async fn during<T>(&mut self, moves: bool, wait: impl Future<Output = T>) -> T {
        let playing = async {
            loop {
                self.frame(moves);
                tokio::time::sleep(Duration::from_millis(20)).await;
            }
        };
        tokio::select! {
            outcome = wait => outcome,
            () = playing => unreachable!("it never ends"),
        }
    }

    pub(crate) fn frame(&mut self, moves: bool) {
        let seconds = (throng_platform::process::uptime_ms() % 4000) as f32 / 1000.0;
        for Member { player, place, epoch } in &mut self.0 {
            let events = player.client.poll_watched(&mut |arrival, arrived, _| {
                if arrival.epoch != epoch.0 {
                    *epoch = (arrival.epoch, arrived);
                }
            });
            for event in events {
                assert!(
                    !matches!(event, Event::Reconnecting(_) | Event::Disconnected(_)),
                    "{event:?}"
                );
            }
            if moves {
                let (offset, speed) =
                    if seconds < 2.0 { (seconds, 1.0) } else { (4.0 - seconds, -1.0) };
                player.client.steer(Motion::moving(*place + Vec3::X * offset, Vec3::X * speed));
            }
        }
    }
}
