//! Game masters' commands: one grammar for chat, the console and `throng gm`.

use std::{
    convert::Infallible,
    fmt,
    ops::RangeInclusive,
    path::PathBuf,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use clap::{CommandFactory, Parser, Subcommand, ValueEnum};
use throng_platform::process::show_time;
use throng_proto::{Code, v1::Refusal};

use super::words::{Words, checked_text, quote, typed_zone};

const BAN_LENGTHS: RangeInclusive<Duration> =
    Duration::from_secs(1)..=Duration::from_secs(3_155_760_000);

#[derive(Clone, Debug, Parser, PartialEq)]
#[command(name = "", no_binary_name = true, disable_help_subcommand = true, color = clap::ColorChoice::Never)]
pub enum Command {
    /// Start, read or stop a profiler on every replica
    #[command(override_usage = "profile db|net|tick start|report|stop [--seconds N]")]
    Profile {
        #[arg(value_name = "db|net|tick")]
        profiler: Profiler,
        #[arg(value_name = "start|report|stop")]
        action: Action,
        /// How long it runs before it stops by itself
        #[arg(long, default_value_t = 300, value_parser = clap::value_parser!(u32).range(1..=3600))]
        seconds: u32,
    },
    /// List the players in the world, or in one zone
    Who {
        #[arg(value_parser = parse_zone)]
        zone: Option<String>,
    },
    /// List what a player sees, and why
    Inspect { name: String },
    /// Send a player to a place, to a zone's entrance, or to another player
    #[command(
        allow_negative_numbers = true,
        override_usage = "teleport NAME [X Y Z] [--zone ZONE] [--to NAME]"
    )]
    Teleport {
        name: String,
        #[arg(num_args = 3, value_names = ["X", "Y", "Z"], required_unless_present_any = ["zone", "to"])]
        position: Vec<f32>,
        #[arg(long, value_parser = parse_zone)]
        zone: Option<String>,
        #[arg(long, value_name = "NAME", conflicts_with_all = ["position", "zone"])]
        to: Option<String>,
    },
    /// Save a player and end the connection
    Kick {
        name: String,
        #[arg(value_parser = checked_text)]
        reason: Vec<String>,
    },
    /// Say something to every player
    Announce {
        #[arg(required = true, value_parser = checked_text)]
        text: Vec<String>,
    },
    /// End an account's connections, and keep it out
    #[command(override_usage = "ban ACCOUNT [--character] [--for TIME] [REASON]")]
    Ban {
        account: String,
        /// ACCOUNT is the name or id of one of the account's characters
        #[arg(long)]
        character: bool,
        /// How long the ban lasts, such as 12h or 7d. Without it, for good
        #[arg(long = "for", value_name = "TIME", value_parser = parse_ban_length)]
        duration: Option<Duration>,
        #[arg(value_parser = checked_text)]
        reason: Vec<String>,
    },
    /// End a ban
    #[command(override_usage = "unban ACCOUNT [--character]")]
    Unban {
        account: String,
        /// ACCOUNT is the name or id of one of the account's characters
        #[arg(long)]
        character: bool,
    },
    /// List the bans that hold now
    Bans,
    /// Export, import, move, rename, undelete or restore a character that is not in play
    #[command(subcommand)]
    Character(CharacterCommand),
    /// Count the parcels, and list some, or those for a character or for key:KEY
    Parcels { receiver: Option<String> },
    /// Look at a parcel, or deal with one that is set aside
    #[command(subcommand)]
    Parcel(ParcelCommand),
    /// List the keyed records, or those whose keys begin with PREFIX
    Keys {
        prefix: Option<String>,
        /// Go on after this key
        #[arg(long, value_name = "KEY")]
        after: Option<String>,
    },
    /// List the live copies of instanced zones
    Instances,
    /// Hand a zone to another replica: the given one, or that with the fewest zones
    MoveZone {
        #[arg(value_parser = parse_zone)]
        zone: String,
        replica: Option<String>,
    },
    /// List the replicas of every service, and the zones
    Replicas,
    /// Look up a refusal by its code or name
    Code { code: String },
    /// List these commands
    Help,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Profiler {
    Db,
    Net,
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Action {
    Start,
    Report,
    Stop,
}

/// What support staff do with a character that is not in play. CHARACTER is a name or an id, with
/// `name:` or `id:` before it where it could be either. Export, import, points and restore also take
/// `key:KEY` for a keyed record.
#[derive(Clone, Debug, PartialEq, Subcommand)]
pub enum CharacterCommand {
    /// Print a character's saved state, as JSON that import takes
    Export { character: String },
    /// Overwrite a character with an export, or with --account make a new one of that name
    Import {
        character: String,
        file: PathBuf,
        #[arg(long)]
        account: Option<String>,
    },
    /// Move a character that is not in play to a zone's entrance
    Move {
        character: String,
        #[arg(value_parser = parse_zone)]
        zone: String,
    },
    /// Give a character another name
    Rename { character: String, name: String },
    /// Bring a deleted character back, under another name if its own is taken
    Undelete { character: String, name: Option<String> },
    /// List the times that a character can be restored to
    Points { character: String },
    /// List what a character gave and took since a time, and with that list's code restore it
    Restore {
        character: String,
        /// Such as 2030-01-31T18:00:00Z, or 2h for that long ago
        #[arg(value_name = "TIME", value_parser = parse_time)]
        unix_ms: u64,
        #[arg(long, value_name = "CODE")]
        confirm: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Subcommand)]
pub enum ParcelCommand {
    /// Print a parcel, with its data as base64
    Show { id: u64 },
    /// Send a parcel that is set aside again, to its receiver or to another
    Retry {
        id: u64,
        /// A character, or key:KEY
        #[arg(long, value_name = "RECEIVER")]
        to: Option<String>,
    },
    /// Destroy a parcel that is set aside
    Discard { id: u64 },
}

fn parse_zone(text: &str) -> Result<String, Infallible> {
    Ok(typed_zone(text))
}

fn parse_time(text: &str) -> Result<u64, String> {
    let ago =
        humantime::parse_duration(text).ok().and_then(|ago| SystemTime::now().checked_sub(ago));
    let time = humantime::parse_rfc3339_weak(text).ok().or(ago);
    let since_1970 = time.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let fix = "use a time in UTC such as 2030-01-31T18:00:00Z, or one such as 2h for that long ago";
    since_1970.map(|time| time.as_millis() as u64).ok_or_else(|| fix.to_owned())
}

fn parse_ban_length(text: &str) -> Result<Duration, String> {
    let length = humantime::parse_duration(text).ok().filter(|length| BAN_LENGTHS.contains(length));
    length.ok_or_else(|| "use a time from 1s to 100years, such as 12h or 7d".to_owned())
}

/// A ban's flags, which may stand before and after its account, and then the account.
fn take_ban_arguments(words: &mut Words) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut account = None;
    loop {
        if words.take_flag("--character") {
            arguments.push("--character".to_owned());
        } else if words.take_flag("--for") {
            arguments.push(format!("--for={}", words.next().unwrap_or_default()));
        } else if words.rest.starts_with("--") {
            // Not a reason, or a mistyped length would ban for good.
            arguments.extend(words.next());
        } else if account.is_none() && !words.rest.is_empty() {
            account = words.next();
        } else {
            break;
        }
    }
    arguments.push("--".to_owned());
    arguments.extend(account);
    arguments
}

/// Taken as part of a reason, one would make a ban last for good, or hit another account.
fn has_ban_flag(reason: &str) -> bool {
    let words: Vec<&str> =
        reason.split(|letter: char| letter.is_whitespace() || letter == '=').collect();
    let is_length = |pair: &[&str]| {
        pair[0] == "--for" && pair[1].starts_with(|first: char| first.is_ascii_digit())
    };
    words.contains(&"--character") || words.windows(2).any(is_length)
}

impl Command {
    /// A reason or an announcement is the rest of the line, as it stands.
    pub(crate) fn from_line(line: &str) -> Result<Self, Refusal> {
        let mut rest = Words::new(line);
        let verb = rest.next().unwrap_or_default();
        let mut words = vec![verb.clone()];
        match verb.as_str() {
            "announce" => words.push("--".to_owned()),
            "kick" => words.extend(["--".to_owned()].into_iter().chain(rest.next())),
            "ban" | "unban" => words.extend(take_ban_arguments(&mut rest)),
            _ => words.extend(&mut rest),
        }
        if verb == "ban" && has_ban_flag(rest.rest) {
            return Err(Code::BAD_COMMAND.because("write --for and --character before the reason"));
        }
        if !rest.rest.is_empty() {
            words.push(rest.rest.to_owned());
        }
        Self::try_parse_from(words).map_err(|error| {
            let text = error.to_string();
            let cause = text.split("\n\nFor more information").next().unwrap_or_default();
            Code::BAD_COMMAND.because(cause.trim_start_matches("error: ").trim_end())
        })
    }

    /// The usage and purpose of each command whose first word `is_shown`.
    pub(super) fn usages(is_shown: impl Fn(&str) -> bool) -> Vec<(String, String)> {
        let describe = |prefix: &str, command: &mut clap::Command| {
            let usage = command.render_usage().to_string().replace("Usage: ", prefix);
            (usage, command.get_about().map(ToString::to_string).unwrap_or_default())
        };
        let mut usages = Vec::new();
        for command in
            Self::command().get_subcommands_mut().filter(|command| is_shown(command.get_name()))
        {
            if command.has_subcommands() {
                let prefix = format!("{} ", command.get_name());
                usages.extend(command.get_subcommands_mut().map(|inner| describe(&prefix, inner)));
            } else {
                usages.push(describe("", command));
            }
        }
        usages
    }
}

pub(super) fn value_name(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// The line that gives this command.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Profile { profiler, action, seconds } => {
                write!(f, "profile {} {}", value_name(*profiler), value_name(*action))?;
                if *action == Action::Start { write!(f, " --seconds {seconds}") } else { Ok(()) }
            }
            Self::Who { zone } => write!(f, "who{}", optional("", zone)),
            Self::Inspect { name } => write!(f, "inspect {}", quote(name)),
            Self::Teleport { name, position, zone, to } => {
                write!(f, "teleport {}", quote(name))?;
                position.iter().try_for_each(|metres| write!(f, " {metres}"))?;
                write!(f, "{}{}", optional(" --zone", zone), optional(" --to", to))
            }
            Self::Kick { name, reason } => write!(f, "kick {} {}", quote(name), reason.join(" ")),
            Self::Announce { text } => write!(f, "announce {}", text.join(" ")),
            Self::Ban { account, character, duration, reason } => {
                let duration =
                    duration.map(|duration| humantime::format_duration(duration).to_string());
                write!(
                    f,
                    "ban {}{} {}",
                    ban_target(account, *character),
                    optional(" --for", &duration),
                    reason.join(" ")
                )
            }
            Self::Unban { account, character } => {
                write!(f, "unban {}", ban_target(account, *character))
            }
            Self::Bans => f.write_str("bans"),
            Self::Character(command) => write!(f, "character {command}"),
            Self::Parcels { receiver } => write!(f, "parcels{}", optional("", receiver)),
            Self::Parcel(ParcelCommand::Show { id }) => write!(f, "parcel show {id}"),
            Self::Parcel(ParcelCommand::Retry { id, to }) => {
                write!(f, "parcel retry {id}{}", optional(" --to", to))
            }
            Self::Parcel(ParcelCommand::Discard { id }) => write!(f, "parcel discard {id}"),
            Self::Keys { prefix, after } => {
                write!(f, "keys{}{}", optional("", prefix), optional(" --after", after))
            }
            Self::Instances => f.write_str("instances"),
            Self::MoveZone { zone, replica } => {
                write!(f, "move-zone {}{}", quote(zone), optional("", replica))
            }
            Self::Replicas => f.write_str("replicas"),
            Self::Code { code } => write!(f, "code {}", quote(code)),
            Self::Help => f.write_str("help"),
        }
    }
}

impl fmt::Display for CharacterCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Export { character } => write!(f, "export {}", quote(character)),
            Self::Import { character, file, account } => {
                write!(
                    f,
                    "import {} {}{}",
                    quote(character),
                    quote(&file.to_string_lossy()),
                    optional(" --account", account)
                )
            }
            Self::Move { character, zone } => {
                write!(f, "move {} {}", quote(character), quote(zone))
            }
            Self::Rename { character, name } => {
                write!(f, "rename {} {}", quote(character), quote(name))
            }
            Self::Undelete { character, name } => {
                write!(f, "undelete {}{}", quote(character), optional("", name))
            }
            Self::Points { character } => write!(f, "points {}", quote(character)),
            Self::Restore { character, unix_ms, confirm } => {
                write!(
                    f,
                    "restore {} {}{}",
                    quote(character),
                    show_time(*unix_ms),
                    optional(" --confirm", confirm)
                )
            }
        }
    }
}

fn optional(flag: &str, value: &Option<String>) -> String {
    value.as_ref().map_or(String::new(), |value| format!("{flag} {}", quote(value)))
}

fn ban_target(account: &str, is_character: bool) -> String {
    format!("{}{}", quote(account), if is_character { " --character" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::{super::words::MAX_TEXT_CHARS, *};

    #[test]
    fn a_command_reads_back_from_its_line_and_text_stays_as_typed() {
        for line in [
            "/profile db start --seconds 9",
            "who",
            "teleport \"Bot 1\" -3 0 4.5 --zone marsh",
            "teleport Ada --to \"Bot 1\"",
            "kick Ada",
            "kick \"Bot 1\" --don't \"spam",
            "move-zone lair 0a0b0c0d",
            "ban --character \"Bot 1\" --for 7d sold \"gold\" --twice",
            "ban \"--for \"\"x\"\"\"",
            "unban auth0|17",
            "parcels \"key:guild:the few\"",
            "parcel retry 17 --to \"Bot 1\"",
            "keys bank: --after bank:ada",
            "character restore id:17 2030-01-31T18:00:00.250Z --confirm 0a",
            "character undelete Ada \"Ada King\"",
        ] {
            let command = Command::from_line(line).unwrap();
            assert_eq!(Command::from_line(&command.to_string()), Ok(command), "{line}");
        }
        let text = "\"Ember\" isn't  --here";
        assert_eq!(
            Command::from_line(&format!(" /announce {text}")),
            Ok(Command::Announce { text: vec![text.to_owned()] })
        );
    }

    #[test]
    fn a_zone_may_be_typed_with_capitals_and_spaces() {
        for line in
            ["who ZONE", "teleport Ada --zone ZONE", "move-zone ZONE", "character move Ada ZONE"]
        {
            let read = |zone| Command::from_line(&line.replace("ZONE", zone)).unwrap();
            assert_eq!(read("\" Harbour \""), read("harbour"));
        }
    }

    #[test]
    fn a_wrong_line_is_refused_with_its_cause() {
        let long = format!("announce {}", "é".repeat(MAX_TEXT_CHARS + 1));
        for (line, cause) in [
            ("profile disk start", "db, net, tick"),
            ("profile db start --seconds 3601", "1..=3600"),
            ("teleport Ada 1 2", "3 values"),
            ("dance", "dance"),
            ("ban ada --for soon", "12h or 7d"),
            ("ban ada --fr 7d", "--fr"),
            ("ban ada sold gold --for 7d", "before the reason"),
            ("ban Ada cheating --character", "before the reason"),
            ("announce a\u{2028}b", "line break"),
            ("character restore Ada yesterday", "that long ago"),
            (&long, "500 characters"),
        ] {
            let refusal = Command::from_line(line).unwrap_err();
            assert!(refusal.detail.contains(cause), "{refusal}");
        }
    }
}
