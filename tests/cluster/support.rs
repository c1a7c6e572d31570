//! Shorthand for deploying a cluster and playing on it.

use prost::Message;
use throng::client::{Client, Event, Lobby, Login, NewCharacter};
use throng_sample_game::messages::{Action, Bag, Confirm, Notice, Offer, Point, action, notice};
use throng_tests::{EMPTY_WORLD, deployment::Layout, servers::eventually};

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_test-server");
pub(crate) const EMBEDDED: Layout = Layout {
    program: PROGRAM,
    real_servers: false,
    replicas: 1,
    world: EMPTY_WORLD,
    settings: &[],
};
pub(crate) const REAL: Layout = Layout { real_servers: true, ..EMBEDDED };

pub(crate) struct Player {
    pub client: Client,
    pub character: u64,
    pub bag: Bag,
    unread: std::collections::VecDeque<Event>,
}

impl Player {
    /// Enters with the account's first character, made with this name if there is none.
    pub(crate) async fn enter(login: Login, name: &str) -> Self {
        let mut lobby = Lobby::connect(login).await.unwrap();
        let character = match lobby.characters().first() {
            Some(character) => character.id,
            None => lobby.create(NewCharacter::named(name)).await.unwrap().id,
        };
        Self {
            client: lobby.enter(character),
            character,
            bag: Bag::default(),
            unread: Default::default(),
        }
    }

    /// Skips events until `pick` takes one. It panics at a disconnection that `pick` does not take.
    pub(crate) async fn next<T>(&mut self, what: &str, pick: impl Fn(&Event) -> Option<T>) -> T {
        eventually(what, async || {
            self.poll();
            std::iter::from_fn(|| self.unread.pop_front()).find_map(|event| {
                match (pick(&event), event) {
                    (None, Event::Disconnected(error)) => {
                        panic!("while waiting for {what}: {error}")
                    }
                    (picked, _) => picked,
                }
            })
        })
        .await
    }

    pub(crate) fn poll(&mut self) {
        for event in self.client.poll() {
            if let Event::OwnState { data, .. } = &event {
                self.bag = Bag::decode(data.as_slice()).unwrap();
            }
            self.unread.push_back(event);
        }
    }

    pub(crate) async fn placed(&mut self) -> throng::Vec3 {
        self.next("a placement", |event| {
            if let Event::Placed(motion) = event { Some(motion.position) } else { None }
        })
        .await
    }

    pub(crate) async fn goodbye(&mut self) -> throng::client::Error {
        self.next("a goodbye", |event| {
            if let Event::Disconnected(error) = event { Some(error.clone()) } else { None }
        })
        .await
    }

    pub(crate) async fn notice<T>(&mut self, pick: impl Fn(notice::Kind) -> Option<T>) -> T {
        self.next("a notice", |event| {
            if let Event::Message(bytes) = event {
                pick(Notice::decode(bytes.as_slice()).unwrap().kind?)
            } else {
                None
            }
        })
        .await
    }

    pub(crate) fn send(&mut self, kind: action::Kind) {
        self.client.act(Action { kind: Some(kind) }.encode_to_vec()).unwrap();
    }

    pub(crate) async fn teleport(&mut self, x: f32, z: f32) {
        self.send(action::Kind::Teleport(Point { x, y: 0.0, z }));
        while self.placed().await != throng::Vec3::new(x, 0.0, z) {}
    }

    pub(crate) fn id(&self) -> u32 {
        self.client.session().me().unwrap()
    }
}

pub(crate) async fn join(deployment: &throng_tests::deployment::Deployment, name: &str) -> Player {
    let mut player = Player::enter(deployment.login(name), name).await;
    player.placed().await;
    player
}

/// Gives coins through a trade, and returns when it is durable.
pub(crate) async fn give(giver: &mut Player, taker: &mut Player, coins: u64) {
    giver.send(action::Kind::Offer(Offer { partner: taker.id(), items: vec![], coins }));
    taker.send(action::Kind::Offer(Offer { partner: giver.id(), items: vec![], coins: 0 }));
    for player in [&mut *giver, &mut *taker] {
        let offer = player
            .notice(|notice| {
                if let notice::Kind::Offered(offered) = notice { Some(offered.offer) } else { None }
            })
            .await;
        player.send(action::Kind::Confirm(Confirm { offer }));
    }
    for player in [giver, taker] {
        assert!(
            player
                .notice(|notice| if let notice::Kind::Settled(settled) = notice {
                    Some(settled.durable)
                } else {
                    None
                })
                .await
        );
    }
}

/// The value of one series of a service's metrics, or 0.
pub(crate) async fn metric(service: &throng_loadtest::engine::ServiceProcess, series: &str) -> f64 {
    service.scraper().read().await.unwrap().get(series).copied().unwrap_or(0.0)
}
