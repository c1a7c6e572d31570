//! Guilds. The keyed record `guild:NAME` has the members, and the topic of the same name is their chat. A
//! character notes its guild once that has admitted it.

use prost::Message;
use throng_world::{
    Address, Code, DataError, Delivery, EntityId, FoundCharacter, KeyedRecord, KeyedRules, Outcome,
    Parcel, Receiver, RecordId, Refusal, Save,
};

use super::{
    Data, Zone, parcels,
    players::tell,
    refusals,
    requests::{Step, Then},
};
use crate::messages::{
    self, Goods, Guild, GuildMember, GuildOrder, GuildRoster, guild_order, notice, parcel::Kind,
};

const MAX_MEMBERS: usize = 500;
const MAX_LISTED: usize = 100;

pub(super) fn key_of(guild: &str) -> String {
    format!("guild:{guild}")
}

pub(super) fn order(zone: &mut Zone, player: EntityId, order: GuildOrder) -> Outcome<Step> {
    let guild = zone.data(player)?.saved.guild.clone();
    Ok(match order.kind.ok_or_else(refusals::unknown_action)? {
        guild_order::Kind::Look(_) if guild.is_empty() => show_roster(zone, player, Vec::new())?,
        guild_order::Kind::Look(_) => {
            Step::Asked(zone.ask(&key_of(&guild), Vec::new())?, Then::FindMembers)
        }
        guild_order::Kind::Join(name) => {
            let name = throng_world::checked_name(&name)?.to_lowercase();
            Step::Sent(parcels::send(
                zone,
                player,
                &key_of(&name),
                &Goods::default(),
                Kind::Join(name),
            )?)
        }
        guild_order::Kind::Leave(_) if guild.is_empty() => return Err(refusals::no_guild()),
        guild_order::Kind::Leave(_) => {
            let promise = parcels::send(
                zone,
                player,
                &key_of(&guild),
                &Goods::default(),
                Kind::Leave(guild),
            )?;
            // It joins the parcel's group, so both are saved or neither.
            zone.edit(player, Save::Now)?.saved.guild.clear();
            review_chat(zone, player)?;
            Step::Sent(promise)
        }
    })
}

/// The guild's last word counts, however joining and leaving have crossed.
pub(super) fn hear(character: &mut Receiver<Data>, kind: Kind, returned: bool) -> Outcome {
    let own = character.data().saved.guild.clone();
    let to_leave = match (kind, returned) {
        // A character is in one guild, so it leaves any other.
        (Kind::Join(guild), false) if guild != own => {
            character.edit().saved.guild = guild;
            own
        }
        (Kind::Leave(guild), false) if guild == own => {
            character.edit().saved.guild.clear();
            return Ok(());
        }
        // The guild's inbox was full, so it still lists the character.
        (Kind::Leave(guild), true) if guild != own => guild,
        _ => return Ok(()),
    };
    if to_leave.is_empty() {
        return Ok(());
    }
    character.send(&Address::Key(key_of(&to_leave)), pack(Kind::Leave(to_leave)))
}

/// Subscribes a player to its guild's chat, and to no other's.
pub(super) fn review_chat(zone: &mut Zone, player: EntityId) -> Outcome {
    let Data { saved, guild_chat, .. } = zone.data(player)?;
    if saved.guild == *guild_chat {
        return Ok(());
    }
    let guild = saved.guild.clone();
    let former = std::mem::replace(&mut zone.edit(player, Save::Later)?.guild_chat, guild.clone());
    zone.unsubscribe(player, &key_of(&former));
    if guild.is_empty() { Ok(()) } else { zone.subscribe(player, &key_of(&guild)) }
}

pub(super) fn find_members(zone: &mut Zone, answer: &[u8]) -> Outcome<Step> {
    let guild =
        Guild::decode(answer).map_err(|error| Refusal::with_code(Code::UNAVAILABLE, error))?;
    let members: Vec<RecordId> = guild.members.into_iter().take(MAX_LISTED).map(RecordId).collect();
    Ok(Step::Asked(zone.find_characters(&members)?, Then::ShowRoster))
}

pub(super) fn show_roster(
    zone: &mut Zone,
    player: EntityId,
    found: Vec<FoundCharacter>,
) -> Outcome<Step> {
    let member = |found: FoundCharacter| GuildMember {
        name: found.name,
        zone: found.zone.unwrap_or_default(),
    };
    let roster = GuildRoster {
        guild: zone.data(player)?.saved.guild.clone(),
        members: found.into_iter().map(member).collect(),
    };
    tell(zone, player, notice::Kind::Roster(roster));
    Ok(Step::Done)
}

fn pack(kind: Kind) -> Vec<u8> {
    messages::Parcel { goods: None, kind: Some(kind) }.encode_to_vec()
}

pub(super) struct Guilds;

impl KeyedRules for Guilds {
    type Data = Guild;

    fn create(&self, _key: &str, _parcel: &Parcel) -> Option<Guild> {
        Some(Guild::default())
    }

    fn received(
        &self,
        guild: &mut KeyedRecord<Guild>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError> {
        let (
            Address::Record(RecordId(character)),
            (_, Some(order @ (Kind::Join(_) | Kind::Leave(_)))),
        ) = (&parcel.from, parcels::open(parcel)?)
        else {
            return Ok(Delivery::Return);
        };
        let members = &mut guild.edit().members;
        // A confirmation comes back if its character has been deleted.
        if parcel.returned || matches!(order, Kind::Leave(_)) {
            members.retain(|member| member != character);
        } else if !members.contains(character) {
            members.push(*character);
        }
        match members.len() {
            0 => guild.delete(),
            count if count > MAX_MEMBERS => return Ok(Delivery::Return),
            _ => {}
        }
        if !parcel.returned {
            guild.send(&parcel.from, pack(order))?;
        }
        Ok(Delivery::Take)
    }

    fn answer(
        &self,
        _key: &str,
        guild: Option<&Guild>,
        _question: &[u8],
    ) -> Result<Vec<u8>, DataError> {
        Ok(guild.map(Guild::encode_to_vec).unwrap_or_default())
    }

    fn encode(&self, guild: &Guild) -> Vec<u8> {
        guild.encode_to_vec()
    }

    fn decode(&self, bytes: &[u8]) -> Result<Guild, DataError> {
        Ok(Guild::decode(bytes)?)
    }

    fn describe(&self, guild: &Guild) -> Option<String> {
        serde_json::to_string(guild).ok()
    }
}
