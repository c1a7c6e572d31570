//! A connection before it enters the world: the hello, and the account's characters.

use std::time::Duration;

use prost::Message;
use throng_proto::{
    Code, PROTOCOL, capability,
    v1::{
        self, ClientMessage, CreateCharacter, DeleteCharacter, Enter, Frame, Hello, Welcome,
        item::Kind,
    },
};
use tokio::runtime::Handle;

use crate::{Client, Error, pipe::Pipe, replica::violation};

const ANSWER_WITHIN: Duration = Duration::from_secs(30);
/// It tells refusals in the lobby from late ones of the world's requests.
pub(crate) const LOBBY_REQUEST: u32 = u32::MAX;

/// Where to connect, and as whom.
#[derive(Clone)]
pub struct Login {
    pub(crate) url: String,
    pub(crate) token: String,
    build: String,
    waits_in_queue: bool,
    takes_packed: bool,
    pub(crate) trusted: Option<Vec<u8>>,
}

impl Login {
    /// `url` is a gateway's, with `http://` or `https://` for gRPC, or `ws://` or `wss://` for WebSocket.
    pub fn new(url: &str, token: &str) -> Self {
        Self {
            url: url.to_owned(),
            token: token.to_owned(),
            build: String::new(),
            waits_in_queue: false,
            takes_packed: true,
            trusted: None,
        }
    }

    /// The game's build, for servers that check it.
    #[must_use]
    pub fn build(self, build: &str) -> Self {
        Self { build: build.to_owned(), ..self }
    }

    /// Trusts these PEM certificates instead of the system's roots.
    #[must_use]
    pub fn trust(self, pem: &[u8]) -> Self {
        Self { trusted: Some(pem.to_vec()), ..self }
    }

    /// A login to a full zone waits, with `Queued` events, instead of ending with `ZONE_FULL`.
    #[must_use]
    pub fn wait_in_queue(self) -> Self {
        Self { waits_in_queue: true, ..self }
    }

    /// Asks for movement as plain columns, which takes several times the bytes of the packed encoding.
    #[must_use]
    pub fn plain_encoding(self) -> Self {
        Self { takes_packed: false, ..self }
    }

    pub(crate) fn hello(&self) -> ClientMessage {
        let named = capability::OF_CLIENTS
            .into_iter()
            .filter(|name| self.waits_in_queue || *name != capability::QUEUE)
            .filter(|name| self.takes_packed || *name != capability::PACKED);
        let capabilities = named.map(str::to_owned).collect();
        let hello = Hello {
            protocol: PROTOCOL,
            token: self.token.clone(),
            build: self.build.clone(),
            capabilities,
        };
        ClientMessage { hello: Some(hello), ..Default::default() }
    }
}

/// One of an account's characters, as the lobby lists it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Character {
    pub id: u64,
    pub name: String,
    pub zone: String,
    /// What the game shows of it, in the game's own encoding.
    pub summary: Vec<u8>,
}

impl Character {
    #[doc(hidden)]
    pub fn from_wire(v1::Character { id, name, zone, summary }: v1::Character) -> Self {
        Self { id, name, zone, summary: summary.into() }
    }
}

/// What [`Lobby::create`] asks for.
#[derive(Clone, Debug)]
pub struct NewCharacter(CreateCharacter);

impl NewCharacter {
    pub fn named(name: &str) -> Self {
        Self(CreateCharacter { name: name.to_owned(), ..Default::default() })
    }

    /// One of the world's starting zones, instead of the first.
    #[must_use]
    pub fn in_zone(self, zone: &str) -> Self {
        Self(CreateCharacter { zone: zone.to_owned(), ..self.0 })
    }

    /// The game's own creation choices.
    #[must_use]
    pub fn options(self, options: Vec<u8>) -> Self {
        Self(CreateCharacter { options: options.into(), ..self.0 })
    }

    #[doc(hidden)]
    pub fn into_wire(self) -> CreateCharacter {
        self.0
    }
}

/// A connection that is in no zone: it lists, creates and deletes the account's characters, and enters with one.
pub struct Lobby {
    login: Login,
    pipe: Pipe,
    runtime: Handle,
    welcome: Welcome,
    characters: Vec<Character>,
}

impl Lobby {
    /// The connection lives on the tokio runtime that this is called on.
    pub async fn connect(login: Login) -> Result<Self, Error> {
        let runtime = Handle::current();
        let pipe = Pipe::open(&login, Duration::ZERO, &runtime);
        let mut lobby =
            Self { login, pipe, runtime, welcome: Welcome::default(), characters: Vec::new() };
        lobby.ask(lobby.login.hello()).await?;
        Ok(lobby)
    }

    pub(crate) fn resume(
        login: Login,
        pipe: Pipe,
        runtime: Handle,
        welcome: Welcome,
        listed: Vec<v1::Character>,
    ) -> Self {
        Self {
            login,
            pipe,
            runtime,
            welcome,
            characters: listed.into_iter().map(Character::from_wire).collect(),
        }
    }

    /// Replaces the connection's token with a fresh one of the same account.
    pub async fn renew_token(&mut self, token: &str) -> Result<(), Error> {
        if self.has_capability("renewal") {
            self.ask(ClientMessage { token: token.to_owned(), ..Default::default() }).await?;
        }
        token.clone_into(&mut self.login.token);
        Ok(())
    }

    pub fn characters(&self) -> &[Character] {
        &self.characters
    }

    pub fn is_game_master(&self) -> bool {
        self.welcome.game_master
    }

    /// Whether the server has an optional feature.
    pub fn has_capability(&self, name: &str) -> bool {
        self.welcome.capabilities.iter().any(|capability| capability == name)
    }

    pub async fn create(&mut self, character: NewCharacter) -> Result<Character, Error> {
        let (before, name) = (self.characters.clone(), character.0.name.trim().to_owned());
        self.ask(ClientMessage { create: Some(character.0), ..Default::default() }).await?;
        // Another connection of the account may have made one too. The server may have normalised the name.
        let new = self
            .characters
            .iter()
            .filter(|character| before.iter().all(|old| old.id != character.id));
        let new = new.max_by_key(|character| character.name == name);
        new.cloned().ok_or_else(|| violation("the new character is not listed"))
    }

    pub async fn delete(&mut self, character: u64) -> Result<(), Error> {
        self.ask(ClientMessage {
            delete: Some(DeleteCharacter { character }),
            ..Default::default()
        })
        .await
    }

    /// The client's events say how it went: `Arrived`, or `Disconnected`.
    pub fn enter(self, character: u64) -> Client {
        // The pipe has room: the lobby waits for the answer to each message.
        self.pipe
            .send(
                ClientMessage { enter: Some(Enter { character }), ..Default::default() }
                    .encode_to_vec(),
            )
            .ok();
        Client::new(self.welcome, self.pipe, self.login, character, self.runtime)
    }

    async fn ask(&mut self, message: ClientMessage) -> Result<(), Error> {
        let is_renewal = !message.token.is_empty();
        self.pipe.send(ClientMessage { request: LOBBY_REQUEST, ..message }.encode_to_vec())?;
        let lost = |detail| Error::new(Code::CONNECTION_LOST, detail);
        // One deadline, since keep-alives come whether or not an answer does.
        let deadline = tokio::time::Instant::now() + ANSWER_WITHIN;
        loop {
            let received = tokio::time::timeout_at(deadline, self.pipe.incoming.recv()).await;
            let (frame, _) = received
                .map_err(|_| lost("the server does not answer"))?
                .ok_or_else(|| lost("the connection has ended"))??;
            for kind in Frame::decode(frame)
                .map_err(violation)?
                .items
                .into_iter()
                .filter_map(|item| item.kind)
            {
                let listed = match kind {
                    Kind::Refusal(refusal) if ![0, LOBBY_REQUEST].contains(&refusal.request) => {
                        continue;
                    }
                    Kind::Role(role) => {
                        self.welcome.game_master = role.game_master;
                        if is_renewal {
                            return Ok(());
                        }
                        continue;
                    }
                    Kind::Refusal(refusal) | Kind::Goodbye(refusal) => {
                        return Err(Error::from_wire(refusal));
                    }
                    Kind::Characters(listed) => listed.characters,
                    Kind::Welcome(welcome) => {
                        self.welcome = welcome;
                        std::mem::take(&mut self.welcome.characters)
                    }
                    _ => continue,
                };
                self.characters = listed.into_iter().map(Character::from_wire).collect();
                return Ok(());
            }
        }
    }
}
