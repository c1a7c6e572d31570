//! `record`: shows support staff what is saved of a character or corpse, and what it gave and took.

use anyhow::{Context, Result, anyhow};
use clap::{Arg, ArgMatches, Command, value_parser};
use serde_json::{Value, json};
use throng_persistence::store::{AuditRow, StoredRecord};
use throng_platform::process::show_time;
use throng_proto::v1::RecordKind;
use throng_world::{Game, engine::describe_record};

use super::{open_database, with_database};

pub(super) fn command() -> Command {
    let about = |name, about| {
        let record = Arg::new("record")
            .value_name("NAME_OR_ID")
            .required(true)
            .help("A character's name, or a record's id, with name: or id: before it where it could be either, or key:KEY for a keyed record");
        with_database(Command::new(name).about(about).arg(record))
    };
    let limit = Arg::new("limit")
        .long("limit")
        .value_name("N")
        .default_value("100")
        .value_parser(value_parser!(u32));
    Command::new("record").about("Look at a saved record").subcommand_required(true).subcommands([
        about("show", "Print a record as JSON"),
        about("history", "Print what a record gave and took, a line of JSON for each")
            .arg(limit.help("How many of the newest entries")),
    ])
}

pub(super) async fn run(game: &impl Game, matches: &ArgMatches) -> Result<()> {
    let (command, matches) = matches.subcommand().expect("a command is required");
    let wanted: &String = matches.get_one("record").expect("it is required");
    let store = open_database(matches).await?;
    let id = store.record_id(wanted).await?.map_err(|refusal| anyhow!(refusal.detail))?;
    if command == "show" {
        let stored = store
            .record(id)
            .await?
            .with_context(|| format!("there is no record {id}; its history may still be there"))?;
        println!("{:#}", show(game, stored));
    } else {
        for AuditRow { unix_ms, zone, giver, taker, what } in
            store.history(id, *matches.get_one("limit").expect("it has a default")).await?
        {
            let party = |(id, name): (u64, Option<String>)| {
                if id == 0 { Value::Null } else { json!({ "id": id, "name": name }) }
            };
            let time = show_time(unix_ms);
            println!(
                "{}",
                json!({ "time": time, "zone": zone, "giver": party(giver), "taker": party(taker), "what": what })
            );
        }
    }
    store.close().await;
    Ok(())
}

fn show(game: &impl Game, StoredRecord { record, zone, held, account }: StoredRecord) -> Value {
    let mut shown = json!({
        "id": record.id,
        "kind": match record.kind() {
            RecordKind::Character => "character",
            RecordKind::Keyed => "keyed record",
            _ => "entity",
        },
        "name": Some(&record.name).filter(|name| !name.is_empty()),
        "account": account,
        "zone": zone,
        "held": held,
        "claim": record.claim,
        "version": record.version,
        "schema": record.schema,
    });
    match describe_record(game, &record) {
        Ok((body, data)) => {
            shown["position"] = json!(body.position.map(|at| [at.x, at.y, at.z]));
            shown["data"] = data.map_or(Value::Null, |text| {
                serde_json::from_str(&text).unwrap_or(Value::String(text))
            });
        }
        Err(reason) => shown["unreadable"] = reason.to_string().into(),
    }
    shown
}
