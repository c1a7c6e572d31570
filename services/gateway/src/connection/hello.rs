//! A connection's first message, and the welcome that answers it.

use std::time::Duration;

use throng_proto::{
    Code, PROTOCOL, capability,
    v1::{ClientMessage, Hello, Refusal, Welcome, item::Kind},
};
use tokio::time::{Instant, timeout_at};
use tracing::info_span;

use super::Connection;

const HELLO_WITHIN: Duration = Duration::from_secs(5);

impl Connection {
    /// Returns the rest of the message that held the hello.
    pub(super) async fn greet(&mut self, opened: Instant) -> Result<ClientMessage, Refusal> {
        let late = |_| {
            Code::TIMED_OUT.because(format!(
                "a hello must come within {} s of connecting",
                HELLO_WITHIN.as_secs()
            ))
        };
        let mut message = ClientMessage::default();
        // A WebSocket ping arrives as an empty message.
        while message == ClientMessage::default() {
            message =
                timeout_at(opened + HELLO_WITHIN, self.inbound.next()).await.map_err(late)??;
        }
        let hello = message
            .hello
            .take()
            .ok_or_else(|| Code::UNEXPECTED_MESSAGE.because("the first message must be a hello"))?;
        self.welcome(hello).await?;
        Ok(message)
    }

    async fn welcome(&mut self, hello: Hello) -> Result<(), Refusal> {
        self.span = info_span!("hello", otel.kind = "server");
        let gateway = self.gateway.clone();
        let config = &gateway.config;
        if hello.protocol != PROTOCOL {
            return Err(Code::PROTOCOL_MISMATCH
                .because(format!("the server speaks version {PROTOCOL}, not {}", hello.protocol)));
        }
        if !config.build.is_empty() && hello.build != config.build {
            return Err(
                Code::BUILD_MISMATCH.because(format!("the server runs build {}", config.build))
            );
        }
        self.token = gateway.verifier.verify(&hello.token).await?;
        let known = capability::OF_CLIENTS.into_iter().map(str::to_owned);
        self.capabilities = known.filter(|name| hello.capabilities.contains(name)).collect();
        self.frames.meter.account.get_or_init(|| self.token.identity.account.clone());
        // Before the listing, so that a ban which the listing misses finds the connection.
        self.take_place()?;
        let listed = self.list_characters(self.has_capability(capability::SUMMARIES)).await?;
        self.send(Kind::Welcome(Welcome {
            protocol: PROTOCOL,
            account: self.account().to_owned(),
            game_master: self.token.identity.game_master,
            characters: self.to_shown(listed).characters,
            ..config.welcome.clone()
        }))
    }
}
