//! A player of the sample game that a test steers step by step.

use std::time::{Duration, Instant};

use prost::Message;
use throng::client::{Client, Event, Lobby, Login, NewCharacter};
use throng_sample_game::messages::{
    Action, Bag, Confirm, Notice, Offer, PartyOrder, Point, Port, Say, action, notice, party_order,
    say,
};

use crate::{deployment::Deployment, servers::eventually};

pub struct Player {
    pub client: Client,
    pub character: u64,
    pub bag: Bag,
    pub reconnections: u32,
    /// The longest time between two ticks, and when the last came.
    pub longest_gap: Duration,
    last_tick: Option<Instant>,
    unread: std::collections::VecDeque<Event>,
}

impl Player {
    /// Enters with the account's first character, made with this name if there is none.
    pub async fn enter(login: Login, name: &str) -> Self {
        let mut lobby = Lobby::connect(login).await.unwrap();
        let character = match lobby.characters().first() {
            Some(character) => character.id,
            None => lobby.create(NewCharacter::named(name)).await.unwrap().id,
        };
        Self {
            client: lobby.enter(character),
            character,
            bag: Bag::default(),
            reconnections: 0,
            longest_gap: Duration::ZERO,
            last_tick: None,
            unread: Default::default(),
        }
    }

    /// Skips events until `pick` takes one. It panics at a disconnection that `pick` does not take.
    pub async fn next<T>(&mut self, what: &str, pick: impl Fn(&Event) -> Option<T>) -> T {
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

    pub fn poll(&mut self) {
        let events = self.client.poll_watched(&mut |_, arrived, _| {
            let before = self.last_tick.replace(arrived).unwrap_or(arrived);
            self.longest_gap = self.longest_gap.max(arrived - before);
        });
        for event in events {
            self.reconnections += u32::from(matches!(event, Event::Reconnecting(_)));
            if let Event::OwnState { data, .. } = &event {
                self.bag = Bag::decode(data.as_slice()).unwrap();
            }
            self.unread.push_back(event);
        }
    }

    pub async fn placed(&mut self) -> throng::Vec3 {
        self.next("a placement", |event| {
            if let Event::Placed(motion) = event { Some(motion.position) } else { None }
        })
        .await
    }

    pub async fn goodbye(&mut self) -> throng::client::Error {
        self.next("a goodbye", |event| {
            if let Event::Disconnected(error) = event { Some(error.clone()) } else { None }
        })
        .await
    }

    pub async fn notice<T>(&mut self, pick: impl Fn(notice::Kind) -> Option<T>) -> T {
        self.next("a notice", |event| {
            if let Event::Message(bytes) = event {
                pick(Notice::decode(bytes.as_slice()).unwrap().kind?)
            } else {
                None
            }
        })
        .await
    }

    pub fn send(&mut self, kind: action::Kind) {
        self.client.act(Action { kind: Some(kind) }.encode_to_vec()).unwrap();
    }

    pub async fn teleport(&mut self, x: f32, z: f32) {
        self.send(action::Kind::Teleport(Point { x, y: 0.0, z }));
        while self.placed().await != throng::Vec3::new(x, 0.0, z) {}
    }

    pub async fn port(&mut self, zone: &str) {
        self.send(action::Kind::Port(Port { zone: zone.into() }));
        self.placed().await;
    }

    pub fn say_to_party(&mut self, line: &str) {
        self.send(action::Kind::Say(Say {
            channel: say::Channel::Party.into(),
            text: line.into(),
        }));
        self.poll();
    }

    pub fn id(&self) -> u32 {
        self.client.session().me().unwrap()
    }
}

pub async fn join(deployment: &Deployment, name: &str) -> Player {
    let mut player = Player::enter(deployment.login(name), name).await;
    player.placed().await;
    player
}

/// Gives coins through a trade, and returns when it is durable.
pub async fn give(giver: &mut Player, taker: &mut Player, coins: u64) {
    trade(giver, taker, Vec::new(), coins).await.unwrap();
}

/// The same, tried again while saves are stalled, as they are until a zone's next call has got through.
pub async fn give_after_outage(giver: &mut Player, taker: &mut Player, coins: u64) {
    eventually("a trade", async || trade(giver, taker, Vec::new(), coins).await.ok()).await;
}

/// The same with items, by their serials. It fails if the zone refuses because saves are stalled.
pub async fn trade(
    giver: &mut Player,
    taker: &mut Player,
    items: Vec<u64>,
    coins: u64,
) -> Result<(), throng::client::Error> {
    giver.send(action::Kind::Offer(Offer { partner: taker.id(), items, coins, continues: false }));
    taker.send(action::Kind::Offer(Offer {
        partner: giver.id(),
        items: vec![],
        coins: 0,
        continues: false,
    }));
    for player in [&mut *giver, &mut *taker] {
        let offer = player
            .notice(|notice| {
                if let notice::Kind::Offered(offered) = notice { Some(offered.offer) } else { None }
            })
            .await;
        player.send(action::Kind::Confirm(Confirm { offer, giving: None }));
    }
    tokio::try_join!(settling(giver), settling(taker)).map(drop)
}

async fn settling(player: &mut Player) -> Result<(), throng::client::Error> {
    let outcome = |event: &Event| match event {
        Event::Refused(error) if error.code == throng::Code::SAVES_STALLED => {
            Some(Err(error.clone()))
        }
        Event::Message(bytes) => match Notice::decode(bytes.as_slice()).unwrap().kind? {
            notice::Kind::Settled(settled) => Some(Ok(settled.durable)),
            _ => None,
        },
        _ => None,
    };
    assert!(player.next("the trade's outcome", outcome).await?);
    Ok(())
}

/// The leader invites the guest by its name, and both get the whole roster.
pub async fn form_party(leader: &mut Player, guest: &mut Player, guest_name: &str) {
    let order = |kind| action::Kind::Party(PartyOrder { kind: Some(kind) });
    leader.send(order(party_order::Kind::Invite(guest_name.into())));
    leader.poll();
    let invited =
        |event: &Event| if let Event::Invited { party, .. } = event { Some(*party) } else { None };
    let party = guest.next("the invitation", invited).await;
    guest.send(order(party_order::Kind::Accept(party)));
    for player in [guest, leader] {
        let is_whole =
            |event: &Event| matches!(event, Event::Party(Some(party)) if party.members.len() == 2);
        player.next("the roster", |event| is_whole(event).then_some(())).await;
    }
}

/// Says a line on the party channel, and waits until the listener has it.
pub async fn tell_party(speaker: &mut Player, listener: &mut Player, line: &str) {
    speaker.say_to_party(line);
    let is_it = |event: &Event| matches!(event, Event::Chat { text, .. } if text == line);
    listener.next(line, |event| is_it(event).then_some(())).await;
}

/// Keeps the players' clients running while something else is waited for.
pub async fn playing<T>(players: &mut [&mut Player], wait: impl Future<Output = T>) -> T {
    let poll = async {
        loop {
            players.iter_mut().for_each(|player| player.poll());
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::select! {
        outcome = wait => outcome,
        () = poll => unreachable!("it never ends"),
    }
}
