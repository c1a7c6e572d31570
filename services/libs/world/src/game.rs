//! The trait that holds a game's rules.

use std::time::Duration;

use crate::{
    Account, ClientMove, CommandCall, Delivery, EntityId, FoundCharacter, GameCommand, Geometry,
    KeyedKind, LeaveCause, LobbyCharacter, Outcome, Parcel, Receipt, Receiver, RequestId, Spawn,
    TopicMessage, Zone,
};

/// Why saved or embedded data could not be read.
pub type DataError = Box<dyn std::error::Error + Send + Sync>;

/// A game's rules. Each zone starts with its own clone, whose fields are not saved, and calls it on one thread.
///
/// [`Data`](Self::Data), [`world`](Self::world), [`create`](Self::create), [`encode`](Self::encode) and
/// [`decode`](Self::decode) are required. Callbacks act through [`Zone`], and say no with a
/// [`Refusal`](crate::Refusal).
///
/// # A zone's life
///
/// 1. [`arrived`](Self::arrived) for each persistent entity, [`populate`](Self::populate) for each spawn, and
///    then [`started`](Self::started).
/// 2. In each tick: clients' moves and [`action`](Self::action)s, [`timer`](Self::timer)s, NPCs, and then
///    [`tick`](Self::tick).
/// 3. For each player: [`may_enter`](Self::may_enter) at a login, [`create`](Self::create) the first time, and
///    [`arrived`](Self::arrived). Then [`reconnected`](Self::reconnected) for each new connection to its body,
///    and in the end [`departing`](Self::departing).
///
/// # Blocking and panics
///
/// Rules run within the tick, on a thread that the zone shares with others, and must not block. Give I/O to
/// [`Zone::request`].
///
/// A panic restarts that zone from its saves. Its players stay connected, but lose what was not yet saved.
/// Other zones go on. These restart nothing:
///
/// - A panic in `upgrade`, `decode`, `may_enter`, `create` or `arrived` leaves that one record out, as it is
///   stored. The zone runs on with whatever the rule had changed so far.
/// - The zone runs on too after a panic in `received`, `took`, `hears`, `published` or `retiring`.
/// - A panic in `may_create` or `may_delete` is a refusal, and one in `summary` leaves that empty.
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

    /// Accepts or refuses a new character, before its name is taken. `options` are the client's choices.
    ///
    /// `others` are the account's characters a moment ago: two connections that create at once do not see each
    /// other's. This, [`may_delete`](Self::may_delete) and [`summary`](Self::summary) run on a gateway, on any
    /// thread and without a zone.
    ///
    /// ```
    /// # use throng_world::*;
    /// # #[derive(Clone)] struct MyGame;
    /// # impl Game for MyGame {
    /// # type Data = u32;
    /// # fn world(&self) -> &str { "" }
    /// # fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Self::Data> { todo!() }
    /// # fn encode(&self, _: &Self::Data) -> Vec<u8> { todo!() }
    /// # fn decode(&self, _: &[u8]) -> Result<Self::Data, DataError> { todo!() }
    /// fn may_create(&self, account: &Account, _: &str, class: &[u8], _: &[LobbyCharacter<u32>]) -> Outcome {
    ///     if class == b"bard" && !account.has_claim("plans", "gold") {
    ///         return Err(Refusal::new(1, "NO_PLAN", "bards need the gold plan"));
    ///     }
    ///     Ok(())
    /// }
    /// # }
    /// ```
    fn may_create(
        &self,
        account: &Account,
        name: &str,
        options: &[u8],
        others: &[LobbyCharacter<Self::Data>],
    ) -> Outcome {
        Ok(())
    }

    /// Accepts or refuses a deletion that the player has asked for. It sees the character's last save.
    fn may_delete(&self, account: &Account, character: &LobbyCharacter<Self::Data>) -> Outcome {
        Ok(())
    }

    /// What a character screen shows of a character, in the game's own encoding. One over 1 KiB is left empty.
    fn summary(&self, character: &LobbyCharacter<Self::Data>) -> Vec<u8> {
        Vec::new()
    }

    /// Accepts or refuses a login, before the character has a body. A refusal ends the connection. It is not
    /// called for a player who is in the world already: on a port, a reconnection to a body, or a failover.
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

    /// The bytes that are saved. The database refuses a record of over 256 KiB.
    fn encode(&self, data: &Self::Data) -> Vec<u8>;

    /// Reads what [`encode`](Self::encode) wrote. After an error the record is left as it is stored: its player
    /// gets `RECORD_UNREADABLE`, and an entity is [left out](Zone::unreadable_entities).
    fn decode(&self, bytes: &[u8]) -> Result<Self::Data, DataError>;

    /// Turns data of version `schema` into data of version `schema + 1`. It is called once for each step, before
    /// [`decode`](Self::decode). Records are upgraded only when they are loaded, so keep every step.
    ///
    /// ```
    /// # use throng_world::*;
    /// # #[derive(Clone)] struct MyGame;
    /// # impl Game for MyGame {
    /// # type Data = u64;
    /// # fn world(&self) -> &str { "" }
    /// # fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Self::Data> { todo!() }
    /// # fn encode(&self, _: &Self::Data) -> Vec<u8> { todo!() }
    /// # fn decode(&self, _: &[u8]) -> Result<Self::Data, DataError> { todo!() }
    /// const SCHEMA: u32 = 3;
    ///
    /// fn upgrade(&self, schema: u32, mut bytes: Vec<u8>) -> Result<Vec<u8>, DataError> {
    ///     // Schema 2 widened the score to 64 bits. Schema 3 only added a field that may be missing.
    ///     if schema == 1 {
    ///         bytes.resize(8, 0);
    ///     }
    ///     Ok(bytes)
    /// }
    /// # }
    /// ```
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

    /// Called at the zone's start for each spawn in the world file, `count` times, and after [`Zone::respawn`].
    /// Spawn nothing persistent here, since every start would add more. [`Routine`](crate::Routine) has an example.
    fn populate(&mut self, zone: &mut Zone<Self>, spawn: &Spawn) -> Outcome {
        Ok(())
    }

    /// Called once the zone's spawns and persistent entities are in, before any player. Look at
    /// [`Zone::unreadable_entities`] before replacing one that seems to be missing.
    fn started(&mut self, zone: &mut Zone<Self>) -> Outcome {
        Ok(())
    }

    /// A character or persistent entity has been loaded. Only its data, kind, place and heading were saved, so
    /// set its slots, mobility, timers and subscriptions here.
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

    /// How long a player's body stays in the world from now, after a logout or a dropped connection: 10 minutes
    /// at most, and after a drop the grace period at least. The player can play on meanwhile, and
    /// [`Zone::cancel_leaving`] interrupts it. A kick takes no time.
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

    /// Carries out one of [`commands`](Self::commands). The game master gets the refusal, or 16 KiB of the text.
    fn command(&mut self, zone: &mut Zone<Self>, call: &CommandCall) -> Outcome<String> {
        Ok(String::new())
    }

    /// A player is about to leave: by a logout, a port or a kick, after a lost connection, or as the zone stops
    /// or moves. Changes made here are saved. A crash skips it, as does a reload after a refused commit.
    fn departing(&mut self, zone: &mut Zone<Self>, player: EntityId) -> Outcome {
        Ok(())
    }

    /// A player has sent an action. The bytes are the client's, so trust nothing in them, and check
    /// [`Zone::sees`] on every entity that they name. A refusal goes to the player, and undoes nothing.
    ///
    /// ```
    /// # use throng_world::*;
    /// # #[derive(Clone)] struct MyGame;
    /// # impl Game for MyGame {
    /// # type Data = u32;
    /// # fn world(&self) -> &str { "" }
    /// # fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Self::Data> { todo!() }
    /// # fn encode(&self, _: &Self::Data) -> Vec<u8> { todo!() }
    /// # fn decode(&self, _: &[u8]) -> Result<Self::Data, DataError> { todo!() }
    /// // Hits an entity. An entity's data is its health.
    /// fn action(&mut self, zone: &mut Zone<Self>, player: EntityId, action: &[u8]) -> Outcome {
    ///     let no_target = || Refusal::new(1, "NO_TARGET", "there is nobody to hit");
    ///     let target = EntityId(u32::from_le_bytes(action.try_into().map_err(|_| no_target())?));
    ///     if !zone.sees(player, target) {
    ///         return Err(no_target());
    ///     }
    ///     if zone.position(player)?.distance(zone.position(target)?) > 3.0 {
    ///         return Err(Refusal::new(2, "TOO_FAR", "go nearer"));
    ///     }
    ///     let health = zone.data(target)?.saturating_sub(10);
    ///     *zone.edit(target, Save::Later)? = health;
    ///     zone.set_state(target, 0, health.to_le_bytes().to_vec())
    /// }
    /// # }
    /// ```
    fn action(&mut self, zone: &mut Zone<Self>, player: EntityId, action: &[u8]) -> Outcome {
        Ok(())
    }

    /// Called every tick, after input, timers and NPCs. An empty zone's ticks may come in bursts.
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

    /// Called each time that an NPC comes within reach of what it chases.
    fn caught(&mut self, zone: &mut Zone<Self>, npc: EntityId, target: EntityId) -> Outcome {
        Ok(())
    }

    /// An NPC has broken off a chase and is going home: it is past its leash, or the target is gone,
    /// hidden or cannot be reached.
    fn gave_up(&mut self, zone: &mut Zone<Self>, npc: EntityId, target: EntityId) -> Outcome {
        Ok(())
    }

    /// A character or persistent entity is offered a parcel, to take it, return it or leave it waiting, as it does
    /// by default. Change the zone in [`took`](Self::took). [`Zone::send`] has an example.
    ///
    /// Unless it takes the parcel, all that was done through `receiver` is undone. An error or a panic restarts
    /// nothing: the parcel is offered again, and after the third it is set aside for an operator.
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
    ///
    /// [`Zone::transfer`] has an example.
    fn settled(&mut self, zone: &mut Zone<Self>, receipt: Receipt, durable: bool) -> Outcome {
        Ok(())
    }
}
