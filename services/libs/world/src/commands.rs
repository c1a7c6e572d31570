//! The commands that a game adds for its game masters.

use crate::EntityId;

/// One of the game's own commands, for [`Game::commands`](crate::Game::commands). Only game masters can give
/// it: by chat, `throng gm`, the console or HTTP. Its name is one word, and hides an engine command of that name.
///
/// ```
/// # use throng_world::*;
/// # #[derive(Clone)] struct MyGame;
/// # impl Game for MyGame {
/// # type Data = Vec<String>;
/// # fn world(&self) -> &str { "" }
/// # fn create(&mut self, _: &mut Zone<Self>, _: &str, _: &[u8]) -> Outcome<Self::Data> { todo!() }
/// # fn encode(&self, _: &Self::Data) -> Vec<u8> { todo!() }
/// # fn decode(&self, _: &[u8]) -> Result<Self::Data, DataError> { todo!() }
/// fn commands(&self) -> Vec<GameCommand> {
///     vec![GameCommand::for_player("give", "Give a player an item").arguments("ITEM")]
/// }
///
/// fn command(&mut self, zone: &mut Zone<Self>, call: &CommandCall) -> Outcome<String> {
///     let (Some(player), [item]) = (call.player, &call.arguments[..]) else {
///         return Err(Refusal::with_code(Code::BAD_COMMAND, "write give NAME ITEM"));
///     };
///     zone.edit(player, Save::Now)?.push(item.clone());
///     Ok(format!("{item} is given."))
/// }
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct GameCommand {
    #[doc(hidden)]
    pub name: String,
    #[doc(hidden)]
    pub help: String,
    #[doc(hidden)]
    pub scope: CommandScope,
    #[doc(hidden)]
    pub arguments: String,
}

/// Where a command runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CommandScope {
    Player,
    Zone,
    Everywhere,
}

impl GameCommand {
    /// Its first word is a player's name, and it runs in that player's zone.
    pub fn for_player(name: &str, help: &str) -> Self {
        Self { scope: CommandScope::Player, ..Self::everywhere(name, help) }
    }

    /// Its first word is the name of the zone that it runs in.
    pub fn for_zone(name: &str, help: &str) -> Self {
        Self { scope: CommandScope::Zone, ..Self::everywhere(name, help) }
    }

    /// It runs once in every zone.
    pub fn everywhere(name: &str, help: &str) -> Self {
        Self {
            name: name.to_owned(),
            help: help.to_owned(),
            scope: CommandScope::Everywhere,
            arguments: String::new(),
        }
    }

    /// What the help shows of its further words, such as `ITEM [COUNT]`. The rule checks them.
    #[must_use]
    pub fn arguments(self, usage: &str) -> Self {
        Self { arguments: usage.to_owned(), ..self }
    }

    /// The line that the help shows.
    pub fn usage(&self) -> String {
        let target = match self.scope {
            CommandScope::Player => " NAME",
            CommandScope::Zone => " ZONE",
            CommandScope::Everywhere => "",
        };
        format!("{}{target} {}", self.name, self.arguments).trim_end().to_owned()
    }
}

/// One use of a [`GameCommand`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CommandCall {
    pub name: String,
    /// Set for a command that is for a player.
    pub player: Option<EntityId>,
    /// The words after the name, and after the player or the zone. Double quotes make one of several.
    pub arguments: Vec<String>,
    /// The game master's account.
    pub by: String,
}
