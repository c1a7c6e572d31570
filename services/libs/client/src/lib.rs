//! The Rust client for a Throng server.
//!
//! ```no_run
//! use throng_client::{Event, Lobby, Login, NewCharacter};
//!
//! # async fn play() -> Result<(), throng_client::Error> {
//! let mut lobby = Lobby::connect(Login::new("http://127.0.0.1:7700", "guest:ada")).await?;
//! let ada = lobby.create(NewCharacter::named("Ada")).await?;
//! let mut client = lobby.enter(ada.id);
//! loop {
//!     // Once a frame:
//!     for event in client.poll() {
//!         match event {
//!             Event::Entered(id) => println!("{id} is at {:?}", client.scene().position(id)),
//!             Event::Disconnected(error) => return Err(error),
//!             _ => {}
//!         }
//!     }
//! #   tokio::task::yield_now().await;
//! }
//! # }
//! ```
//!
//! [`Client`] is a [`Session`] on a gRPC or WebSocket connection. A session has no I/O and no
//! clock, which is how tests run it in simulated time.

mod client;
mod error;
mod event;
mod lobby;
mod outline;
mod pipe;
mod replica;
mod scene;
mod session;
mod steering;
mod transport;

pub use client::Client;
pub use error::Error;
pub use event::{Effect, Event, Member, Party};
pub use lobby::{Character, Lobby, Login, NewCharacter};
pub use scene::{Entity, Scene};
pub use session::Session;
pub use throng_proto::{Channel, Code, Motion};

/// What Throng's load tests and simulations look at. It may change with any release.
#[doc(hidden)]
pub mod inspect {
    pub use crate::{
        replica::{Known, Replica},
        session::Arrival,
    };
}
