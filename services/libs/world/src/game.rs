//! The trait that holds a game's rules.

use std::time::Duration;

use crate::{
    Account, ClientMove, CommandCall, Delivery, EntityId, FoundCharacter, GameCommand, Geometry,
    KeyedKind, LeaveCause, LobbyCharacter, Outcome, Parcel, Receipt, Receiver, RequestId, Spawn,
    TopicMessage, Zone,
};

/// Why saved or embedded data could not be read.
pub type DataError = Box<dyn std::error::Error + Send + Sync>;

/// A game's rules. Each zone starts with its own clone, and calls it on one thread.
///
/// Rules must not block. A panic in one restarts that zone from its saved state, except while a record
/// is being loaded: a panic in `upgrade`, `decode`, `may_enter`, `create` or `arrived` leaves that record out, and the
/// zone runs on with whatever the rule had changed so far. It runs on too after a panic in `received`, `took`,
/// `hears`, `published` or `retiring`.
#[allow(unused_variables)]
pub trait Game: Clone + Send + Sync + 'static {
    /// What the game keeps for each entity. For characters and persistent entities it is saved.
    type Data: Clone + Send + 'static;

    /// The version of what [`encode`](Self::encode) writes. Raise it with every change, even an
    /// added field: replicas refuse data with a higher version instead of erasing part of it.
    const SCHEMA: u32 = 1;

    /// The world file that is used when `--world` is not given.
    fn world(&self) -> &str;

    /// A navmesh that the game makes or embeds, for a name in the world file. For `None`, the name
    /// is taken as a file.
    fn navmesh(&self, name: &str) -> Result<Option<Geometry>, DataError> {
        Ok(None)
    }

    /// The same for a zone's `collision`.
    fn collision(&self, name: &str) -> Result<Option<Geometry>, DataError> {
        Ok(None)
    }

    /// If not empty, clients must name the same build.
    fn build(&self) -> &str {
        ""
    }

    /// Accepts or refuses a new character, before its name is taken. `others` are the account's
    /// characters a moment ago. This and the next two run on a gateway, on any thread.
    fn may_create(
        &self,
        account: &Account,
        name: &str,
        options: &[u8],
        others: &[LobbyCharacter<Self::Data>],
    ) -> Outcome {
        Ok(())
    }

    /// Accepts or refuses a deletion that the player has asked for.
    fn may_delete(&self, account: &Account, character: &LobbyCharacter<Self::Data>) -> Outcome {
        Ok(())
    }

    /// What a character screen shows of a character, in the game's own encoding and 1 KiB at most.
    fn summary(&self, character: &LobbyCharacter<Self::Data>) -> Vec<u8> {
        Vec::new()
    }

    /// Accepts or refuses a login, before the character has a body. A refusal ends the connection. It
    /// is not called for a player who is in the world already, as on a port or after a failover.
    fn may_enter(
        &mut self,
        zone: &mut Zone<Self>,
        account: &Account,
        character: &LobbyCharacter<Self::Data>,
    ) -> Outcome {
        Ok(())
    }

    /// Makes a character's data when it first enters the world, from the client's choices.
    /// A refusal ends the connection. The character stays as it is, until its player deletes it.
    fn create(&mut self, zone: &mut Zone<Self>, name: &str, options: &[u8]) -> Outcome<Self::Data>;

    fn encode(&self, data: &Self::Data) -> Vec<u8>;

    fn decode(&self, bytes: &[u8]) -> Result<Self::Data, DataError>;

    /// Turns data of version `schema` into data of version `schema + 1`.
    fn upgrade(&self, schema: u32, bytes: Vec<u8>) -> Result<Vec<u8>, DataError> {
        Ok(bytes)
    }

    /// The lowest schema whose build reads this data whole, and which it is saved with. A record that uses
    /// no new field can then still be loaded by the older build, during an update or after a rollback.
    fn schema_of(&self, data: &Self::Data) -> u32 {
        Self::SCHEMA
    }

    /// The kinds of [keyed records](crate::KeyedRules). They are the same at every call.
    fn keyed_records(&self) -> Vec<KeyedKind> {
        Vec::new()
    }

    /// The data as JSON, for `throng record show`.
    fn describe(&self, data: &Self::Data) -> Option<String> {
        None
    }

    /// Called at the zone's start for each spawn in the world file, `count` times.
    fn populate(&mut self, zone: &mut Zone<Self>, spawn: &Spawn) -> Outcome {
        Ok(())
    }

    /// Called once the zone's spawns and persistent entities are in, before any player.
    fn started(&mut self, zone: &mut Zone<Self>) -> Outcome {
        Ok(())
    }

    /// A character or persistent entity has been loaded. Set its public state here.
    fn arrived(&mut self, zone: &mut Zone<Self>, entity: EntityId) -> Outcome {
        Ok(())
    }

    /// A new connection has taken over a body that was in the zone, after a drop or from another client. It gets
    /// all state again, but no earlier message. Send again what it must know, or call off what it no longer
    /// shows, such as a trade.
    fn reconnected(&mut self, zone: &mut Zone<Self>, player: EntityId) -> Outcome {
        Ok(())
    }

    /// A player's token has been renewed or replaced, or its game master role has ended.
    fn account_changed(&mut self, zone: &mut Zone<Self>, player: EntityId) -> Outcome {
        Ok(())
    }

    /// How long a player's body stays in the world from now, 10 minutes at most. After a dropped
    /// connection it stays for the grace period at least. [`Zone::cancel_leaving`] interrupts it.
    fn leaving(&mut self, zone: &mut Zone<Self>, player: EntityId, cause: LeaveCause) -> Duration {
        Duration::ZERO
    }

    /// Whether a client may show this pose. If not, its move counts with the pose that it has now. It is
    /// asked for every move.
    fn allows_pose(&self, zone: &Zone<Self>, player: EntityId, pose: u32) -> bool {
        true
    }

    /// A client's move has passed the engine's checks, and is about to be applied. A refusal goes to the player,
    /// who is put back. If the rule moves the player itself, the move is dropped. It is called for every move,
    /// so keep it short.
    fn moving(&mut self, zone: &mut Zone<Self>, player: EntityId, step: &ClientMove) -> Outcome {
        Ok(())
    }

    /// The game's own commands for game masters. They are the same at every call.
    fn commands(&self) -> Vec<GameCommand> {
        Vec::new()
    }

    /// Carries out one of those. The game master gets the text or the refusal.
    fn command(&mut self, zone: &mut Zone<Self>, call: &CommandCall) -> Outcome<String> {
        Ok(String::new())
    }

    /// A player is about to log out or leave the zone. Changes made here are saved. It is not
    /// called for a character that is reloaded after a refused commit.
    fn departing(&mut self, zone: &mut Zone<Self>, player: EntityId) -> Outcome {
        Ok(())
    }

    /// A player has sent an action. The bytes are the client's, so trust nothing in them.
    fn action(&mut self, zone: &mut Zone<Self>, player: EntityId, action: &[u8]) -> Outcome {
        Ok(())
    }

    /// Called every tick, after input and timers.
    fn tick(&mut self, zone: &mut Zone<Self>) -> Outcome {
        Ok(())
    }

    /// A timer set with [`Zone::after`] is due.
    fn timer(&mut self, zone: &mut Zone<Self>, entity: EntityId, tag: u64) -> Outcome {
        Ok(())
    }

    /// A player has come within the radius given to [`Zone::watch`].
    fn entered(&mut self, zone: &mut Zone<Self>, watcher: EntityId, player: EntityId) -> Outcome {
        Ok(())
    }

    /// A player that had entered is out of the radius, hidden or gone.
    fn exited(&mut self, zone: &mut Zone<Self>, watcher: EntityId, player: EntityId) -> Outcome {
        Ok(())
    }

    /// An NPC has come within reach of what it chases.
    fn caught(&mut self, zone: &mut Zone<Self>, npc: EntityId, target: EntityId) -> Outcome {
        Ok(())
    }

    /// An NPC has broken off a chase and is going home: it is past its leash, or the target is gone,
    /// hidden or cannot be reached.
    fn gave_up(&mut self, zone: &mut Zone<Self>, npc: EntityId, target: EntityId) -> Outcome {
        Ok(())
    }

    /// A character or persistent entity is offered a parcel. Unless it takes that, all that was done through
    /// `receiver` is undone. An error or a panic restarts nothing: the parcel is offered again, and after the
    /// third it is set aside for an operator.
    fn received(
        &self,
        zone: &Zone<Self>,
        entity: EntityId,
        receiver: &mut Receiver<Self::Data>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError> {
        Ok(Delivery::Wait)
    }

    /// The entity has taken a parcel, and [`settled`](Self::settled) will get this receipt. The parcel stays
    /// taken whatever happens here, even after a panic.
    fn took(
        &mut self,
        zone: &mut Zone<Self>,
        entity: EntityId,
        parcel: &Parcel,
        receipt: Receipt,
    ) -> Outcome {
        Ok(())
    }

    /// Whether a player who is subscribed to a topic gets this message, as it would not from someone whom
    /// it ignores.
    fn hears(&self, zone: &Zone<Self>, player: EntityId, message: &TopicMessage) -> bool {
        true
    }

    /// A message has come on a topic given to [`Zone::subscribe_zone`], from any zone or keyed record.
    fn published(&mut self, zone: &mut Zone<Self>, message: &TopicMessage) -> Outcome {
        Ok(())
    }

    /// Answers [`Zone::find_character`] and [`Zone::find_characters`]. It is `None` if the database did not.
    fn found(
        &mut self,
        zone: &mut Zone<Self>,
        request: RequestId,
        characters: Option<Vec<FoundCharacter>>,
    ) -> Outcome {
        Ok(())
    }

    /// This copy of an instanced zone is empty, and is about to end. What is done here is committed with
    /// that, such as sending corpses' items to their owners. Persistent entities that are left go to the
    /// exit. If a player turns out to be on the way, none of it is saved, and those entities arrive again.
    fn retiring(&mut self, zone: &mut Zone<Self>) -> Outcome {
        Ok(())
    }

    /// Work given to [`Zone::request`] has ended, or a keyed record has answered [`Zone::ask`]. There is no
    /// answer if it panicked or took too long.
    fn answered(
        &mut self,
        zone: &mut Zone<Self>,
        request: RequestId,
        answer: Option<Vec<u8>>,
    ) -> Outcome {
        Ok(())
    }

    /// The database has answered for a transfer, a commit or a parcel. If it is `durable`, tell the players now.
    /// If not, none of it was saved: the saved entities involved are gone, and will arrive again.
    /// Their players can still be told.
    fn settled(&mut self, zone: &mut Zone<Self>, receipt: Receipt, durable: bool) -> Outcome {
        Ok(())
    }
}
