//! Damaged and senseless messages and commands on a real gateway, over both transports.

use std::{collections::BTreeSet, process::Stdio};

use bytes::Bytes;
use fastrand::Rng;
use futures_util::{StreamExt, stream::BoxStream};
use prost::Message;
use throng::{Vec3, client::Login};
use throng_platform::process::Announcement;
use throng_proto::{
    raw::PlayClient,
    v1::{self, ClientMessage, Frame, item::Kind},
};
use throng_sample_game::messages::{Port, Stage, action};
use throng_tests::{EMPTY_WORLD, damage, mischief, seeds};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    sync::mpsc,
};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tokio_tungstenite::tungstenite;

use crate::support::{PROGRAM, Player, give};

/// Each seed connects all of these at once.
const NAMES: [&str; 6] = ["Mallory", "Eve", "Trudy", "Oscar", "Sybil", "Grace"];
const COMMANDS: [&str; 16] = [
    "/profile db start --seconds 5",
    "profile net start",
    "profile tick start --seconds 1",
    "profile db report",
    "profile net stop",
    "profile tick report",
    "who proving-ground",
    "inspect \"Eve\"",
    "teleport Eve 1.5 0 -2 --zone proving-ground",
    "teleport Trudy --to Eve",
    "kick Nobody for spam",
    "announce Hear this",
    "move-zone lair 0a0b0c0d",
    "replicas",
    "code 0x00020003",
    "help",
];

struct Wire {
    sender: mpsc::UnboundedSender<Bytes>,
    items: BoxStream<'static, Kind>,
    /// The names of refusals and goodbyes so far, and "reply".
    heard: BTreeSet<String>,
    placement: (u32, u32, Vec3),
}

impl Wire {
    async fn open(address: std::net::SocketAddr, websocket: bool) -> Self {
        let (sender, messages) = mpsc::unbounded_channel();
        let messages = UnboundedReceiverStream::new(messages);
        let frames = if websocket {
            let connecting = tokio_tungstenite::connect_async(format!("ws://{address}/play"));
            let (sink, frames) = connecting.await.unwrap().0.split();
            tokio::spawn(messages.map(tungstenite::Message::Binary).map(Ok).forward(sink));
            frames.map(|frame| frame.unwrap().into_data()).boxed()
        } else {
            let channel = Login::new(&format!("http://{address}"), "").endpoint().unwrap();
            let call = PlayClient::new(channel.connect_lazy()).connect(messages).await;
            call.unwrap().into_inner().map(Result::unwrap).boxed()
        };
        let items = frames.flat_map(|frame| {
            futures_util::stream::iter(Frame::decode(frame).unwrap().items)
                .map(|item| item.kind.unwrap())
        });
        Self { sender, items: items.boxed(), heard: BTreeSet::new(), placement: Default::default() }
    }

    fn send(&self, message: impl Into<Bytes>) {
        self.sender.send(message.into()).ok();
    }

    /// Reads until `pick` takes an item. `None` after the goodbye, without which no connection ends.
    async fn until<T>(&mut self, pick: impl Fn(&Kind) -> Option<T>) -> Option<T> {
        loop {
            let kind = self.items.next().await.expect("a goodbye comes before the end");
            match &kind {
                Kind::Refusal(refusal) | Kind::Goodbye(refusal) => {
                    _ = self.heard.insert(refusal.name.clone())
                }
                Kind::Reply(_) => _ = self.heard.insert("reply".into()),
                Kind::Placement(at) => {
                    self.placement = (at.entity, at.counter, at.position?.into())
                }
                Kind::Tick(tick) => {
                    let ack = Some(v1::Ack { tick: tick.number });
                    self.send(ClientMessage { ack, ..Default::default() }.encode_to_vec());
                }
                _ => {}
            }
            if let (Kind::Goodbye(_), _) | (_, Some(_)) = (&kind, pick(&kind)) {
                return pick(&kind);
            }
        }
    }

    /// `None` once the connection has ended.
    async fn spoil_lobby(&mut self, name: &str, rng: &mut Rng) -> Option<()> {
        let token = format!("{}:{name}", if rng.u8(..4) == 0 { "guest" } else { "gm" });
        let hello =
            Some(v1::Hello { protocol: 1, token, build: "1.0".into(), ..Default::default() });
        let hello = ClientMessage { hello, ..Default::default() }.encode_to_vec();
        self.send(if rng.u8(..6) == 0 { damage::message(&hello, rng) } else { hello });
        self.until(|kind| matches!(kind, Kind::Welcome(_)).then_some(())).await?;

        for _ in 0..5 {
            let (name, zone) = (format!("Spare {}", rng.u16(..)), "proving-ground".into());
            let create = v1::CreateCharacter { name, zone, options: vec![8, 1].into() };
            let (create, delete) =
                (extreme(&create, rng), extreme(&v1::DeleteCharacter { character: 7 }, rng));
            self.send(ClientMessage { create, delete, ..Default::default() }.encode_to_vec());
        }
        // The refusal of a command marks the end of the answers.
        self.send(ClientMessage { command: "who".into(), ..Default::default() }.encode_to_vec());
        self.until(|kind| {
            matches!(kind, Kind::Refusal(r) if r.name == "UNEXPECTED_MESSAGE").then_some(())
        })
        .await
    }

    async fn play(&mut self, name: &str, character: u64, rng: &mut Rng) -> Option<()> {
        self.spoil_lobby(name, rng).await?;
        let enter = Some(v1::Enter { character });
        self.send(ClientMessage { enter, ..Default::default() }.encode_to_vec());
        for _ in 0..20 {
            self.until(|kind| matches!(kind, Kind::Tick(_)).then_some(())).await?;
            let (me, counter, position) = self.placement;
            for round in 0..6 {
                let command = COMMANDS[rng.usize(..COMMANDS.len())];
                let data = mischief::action(&[me, me + 1, me - 1], &NAMES, rng).into();
                let message = ClientMessage {
                    r#move: extreme(&mischief::step(counter, position, rng), rng),
                    action: Some(v1::Action { data }),
                    pong: rng.u32(..),
                    command: match round {
                        0 if rng.bool() => command.to_owned(),
                        0 | 1 => damage::text(command, rng),
                        _ => String::new(),
                    },
                    ..Default::default()
                };
                self.send(message.encode_to_vec());
            }
        }
        let (ack, pace) = (Some(v1::Ack { tick: 9 }), Some(v1::Pace { interval_ms: 100 }));
        let routine = ClientMessage { ack, pace, pong: 1, ..Default::default() }.encode_to_vec();
        (0..20).for_each(|_| self.send(damage::message(&routine, rng)));
        self.send(
            ClientMessage { logout: Some(v1::Logout::default()), ..Default::default() }
                .encode_to_vec(),
        );
        self.until(|_| None).await
    }
}

/// Often damaged, but never so that it would end the connection.
fn extreme<M: Message + Default>(message: &M, rng: &mut Rng) -> Option<M> {
    M::decode(mischief::often_damaged(message, rng).as_slice()).ok()
}

#[tokio::test]
async fn after_damaged_messages_and_commands_players_still_trade_and_nothing_has_panicked() {
    let folder = tempfile::tempdir().unwrap();
    let (world, log) = (folder.path().join("world.toml"), folder.path().join("log"));
    std::fs::write(&world, EMPTY_WORLD).unwrap();
    let mut dev = tokio::process::Command::new(PROGRAM)
        .args(["dev", "--stop-with-stdin", "--listen=127.0.0.1:0", "--admin=127.0.0.1:0"])
        .args(["--bots=0", "--log=info", "--max-connections=100", "--data-dir"])
        .args([folder.path(), "--world".as_ref(), &world])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(std::fs::File::create(&log).unwrap())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let line = BufReader::new(dev.stdout.take().unwrap()).lines().next_line().await.unwrap();
    let Announcement { listen, .. } = serde_json::from_str(&line.unwrap()).unwrap();
    let join = async |name: &str| {
        let login = Login::new(&format!("http://{listen}"), &format!("gm:{name}"));
        let mut player = Player::enter(login, name).await;
        player.placed().await;
        player
    };
    // These two wait where no game master's action reaches them.
    let mut bystanders = [join("Ada").await, join("Bob").await];
    for player in &mut bystanders {
        player.send(action::Kind::Port(Port { zone: "marsh".into() }));
        player.placed().await;
    }
    let mut characters = Vec::new();
    for name in NAMES {
        characters.push(join(name).await.character);
    }

    let status = format!("/proc/{}/status", dev.id().unwrap());
    let peak_mib = || {
        let status = std::fs::read_to_string(&status).unwrap();
        let kib = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
        kib.parse::<u64>().unwrap() >> 10
    };
    let (mut heard, before_mib) = (BTreeSet::new(), peak_mib());
    for seed in seeds(4) {
        let connections = (0..NAMES.len()).map(|index| {
            let (name, character) = (NAMES[index], characters[index]);
            async move {
                let mut wire = Wire::open(listen, index % 2 == 0).await;
                wire.play(name, character, &mut Rng::with_seed(seed << 8 | index as u64)).await;
                wire.heard
            }
        });
        heard.extend(futures_util::future::join_all(connections).await.into_iter().flatten());
        bystanders.iter_mut().for_each(Player::poll);
    }
    for reached in ["reply", "BAD_COMMAND", "BAD_NAME", "MALFORMED_MESSAGE", "UNKNOWN_ACTION"] {
        assert!(heard.contains(reached), "{reached} is not in {heard:?}");
    }

    assert!(peak_mib() < before_mib + 64, "from {before_mib} to {} MiB", peak_mib());

    let [ada, bob] = &mut bystanders;
    give(ada, bob, 1).await;
    let mut stagehand = join("Cy").await;
    stagehand.send(action::Kind::Stage(Stage::default()));
    stagehand.teleport(1.0, 1.0).await;
    give(&mut join("Di").await, &mut join("Ed").await, 1).await;
    assert!(dev.wait().await.unwrap().success());
    let log = std::fs::read_to_string(log).unwrap();
    assert!(log.contains("a game master's command"), "the log is elsewhere");
    assert_eq!(log.lines().find(|line| line.contains("panic") || line.contains("ERROR")), None);
}
