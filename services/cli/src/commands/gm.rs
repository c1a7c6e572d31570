//! `gm`: gives a game master's command to a running cluster, through a gateway's admin port.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::{ArgMatches, Args, Command, FromArgMatches};
use serde_json::{Value, json};
use throng_gateway::gm;

#[derive(Args)]
struct Arguments {
    /// The admin port of any gateway, or of dev
    #[arg(long, global = true, value_name = "URL", default_value = "http://127.0.0.1:7701")]
    admin: String,
    /// A game master's token, from the token command. dev needs none
    #[arg(
        long,
        global = true,
        value_name = "JWT",
        env = "THRONG_GM_TOKEN",
        hide_env_values = true
    )]
    token: Option<String>,
    /// Print the answer as one JSON object
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: gm::Command,
}

pub(super) fn command() -> Command {
    Arguments::augment_args(Command::new("gm"))
        .disable_help_subcommand(true)
        .about("Profile a running cluster, or give it a game master's command")
}

pub(super) fn run(matches: &ArgMatches) -> Result<()> {
    let Arguments { admin, token, json, command } = Arguments::from_arg_matches(matches)?;
    let scheme = if admin.contains("://") { "" } else { "http://" };
    let request = ureq::post(format!("{scheme}{}/api/command", admin.trim_end_matches('/')))
        .config()
        .proxy(None)
        .http_status_as_error(false)
        .timeout_global(Some(Duration::from_secs(15)))
        .build()
        .header("authorization", format!("Bearer {}", token.unwrap_or_default().trim()));
    let mut response =
        request.send_json(json!({ "command": command.to_string() })).with_context(|| {
            format!("cannot reach {admin}; give a gateway's admin port with --admin")
        })?;
    let answer: Value = response.body_mut().read_json().with_context(|| {
        format!("{admin} answered {}; is it a gateway's admin port?", response.status())
    })?;
    if !response.status().is_success() {
        let [name, code, error] =
            ["name", "code", "error"].map(|key| answer[key].as_str().unwrap_or("?"));
        let fix = if response.status() == 401 { "; give one with --token" } else { "" };
        bail!("{name} ({code}): {error}{fix}");
    }
    println!("{}", if json { answer.to_string() } else { gm::to_text(&answer, usize::MAX) });
    Ok(())
}
