//! Game masters' commands: one grammar for chat, the console and `throng gm`.

use std::fmt;

use clap::{CommandFactory, Parser, ValueEnum};
use throng_proto::{Code, v1::Refusal};

const MAX_TEXT_CHARS: usize = 500;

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
    Who { zone: Option<String> },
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
        #[arg(long)]
        zone: Option<String>,
        #[arg(long, value_name = "NAME", conflicts_with_all = ["position", "zone"])]
        to: Option<String>,
    },
    /// Save a player and end the connection
    Kick {
        name: String,
        #[arg(value_parser = text)]
        reason: Vec<String>,
    },
    /// Say something to every player
    Announce {
        #[arg(required = true, value_parser = text)]
        text: Vec<String>,
    },
    /// Hand a zone to another replica: the given one, or that with the fewest zones
    MoveZone { zone: String, replica: Option<String> },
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

fn text(text: &str) -> Result<String, String> {
    if text.chars().count() > MAX_TEXT_CHARS || text.contains(char::is_control) {
        return Err(format!("use one line of {MAX_TEXT_CHARS} characters at most"));
    }
    Ok(text.to_owned())
}

/// The first word, or the words in double quotes, and the rest.
fn split_word(line: &str) -> (&str, &str) {
    let (word, rest) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').unwrap_or((quoted, "")),
        None => line.split_once(char::is_whitespace).unwrap_or((line, "")),
    };
    (word, rest.trim_start())
}

impl Command {
    /// A reason or an announcement is the rest of the line, as it stands.
    pub(crate) fn from_line(line: &str) -> Result<Self, Refusal> {
        let (verb, mut rest) = split_word(line.trim().trim_start_matches('/'));
        let words_before_text = match verb {
            "announce" => Some(0),
            "kick" => Some(1),
            _ => None,
        };
        let mut words = vec![verb];
        words.extend(words_before_text.map(|_| "--"));
        while !rest.is_empty() {
            let is_text = words_before_text.is_some_and(|before| words.len() == 2 + before);
            let word;
            (word, rest) = if is_text { (rest, "") } else { split_word(rest) };
            words.push(word);
        }
        Self::try_parse_from(words).map_err(|error| {
            let text = error.to_string();
            let cause = text.split("\n\nFor more information").next().unwrap_or_default();
            Code::BAD_COMMAND.because(cause.trim_start_matches("error: ").trim_end())
        })
    }

    /// Each command's usage and purpose.
    pub(super) fn usages() -> Vec<(String, String)> {
        let mut all = Self::command();
        let describe = |command: &mut clap::Command| {
            let usage = command.render_usage().to_string().replace("Usage: ", "");
            (usage, command.get_about().map(ToString::to_string).unwrap_or_default())
        };
        all.get_subcommands_mut().map(describe).collect()
    }
}

pub(super) fn value_name(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}

/// The line that gives this command.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let optional = |flag: &str, value: &Option<String>| {
            value.as_ref().map_or(String::new(), |value| format!("{flag} \"{value}\""))
        };
        match self {
            Self::Profile { profiler, action, seconds } => {
                write!(f, "profile {} {}", value_name(*profiler), value_name(*action))?;
                if *action == Action::Start { write!(f, " --seconds {seconds}") } else { Ok(()) }
            }
            Self::Who { zone } => write!(f, "who{}", optional("", zone)),
            Self::Inspect { name } => write!(f, "inspect \"{name}\""),
            Self::Teleport { name, position, zone, to } => {
                write!(f, "teleport \"{name}\"")?;
                position.iter().try_for_each(|metres| write!(f, " {metres}"))?;
                write!(f, "{}{}", optional(" --zone", zone), optional(" --to", to))
            }
            Self::Kick { name, reason } => write!(f, "kick \"{name}\" {}", reason.join(" ")),
            Self::Announce { text } => write!(f, "announce {}", text.join(" ")),
            Self::MoveZone { zone, replica } => {
                write!(f, "move-zone \"{zone}\"{}", optional("", replica))
            }
            Self::Replicas => f.write_str("replicas"),
            Self::Code { code } => write!(f, "code \"{code}\""),
            Self::Help => f.write_str("help"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
    fn a_wrong_line_is_refused_with_its_cause() {
        let long = format!("announce {}", "é".repeat(MAX_TEXT_CHARS + 1));
        for (line, cause) in [
            ("profile disk start", "db, net, tick"),
            ("profile db start --seconds 3601", "1..=3600"),
            ("teleport Ada 1 2", "3 values"),
            ("dance", "dance"),
            (&long, "500 characters"),
        ] {
            let refusal = Command::from_line(line).unwrap_err();
            assert!(refusal.detail.contains(cause), "{refusal}");
        }
    }
}
