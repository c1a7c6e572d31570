//! The sample game's rules. This file only routes the engine's calls to the rule that they concern.

mod abilities;
mod archers;
mod attacks;
mod bags;
mod bank;
mod camping;
mod carriers;
mod combat;
mod commands;
mod corpses;
mod creatures;
mod data;
mod doors;
mod dragons;
mod dungeons;
mod guilds;
mod lobby;
mod mail;
mod market;
mod marks;
mod parcels;
mod players;
mod refusals;
mod requests;
mod settling;
mod social;
mod stage;
mod tells;
mod timer;
mod trades;
mod travel;

use std::time::Duration;

use glam::Vec3;
use prost::Message;
use throng_world::{
    Account, Code, CommandCall, DataError, Delivery, EntityId, FoundCharacter, Game, GameCommand,
    KeyedKind, LeaveCause, LobbyCharacter, Outcome, Parcel, Receipt, Receiver, Refusal, RequestId,
    Save, Spawn, TopicMessage,
};

pub use self::data::Data;
use self::{
    data::Role,
    requests::{Answer, Requests, Step, Then},
};
use crate::messages::{Action, Saved, action::Kind};

type Zone = throng_world::Zone<SampleGame>;

#[derive(Clone, Default)]
pub struct SampleGame {
    trades: trades::Trades,
    parties: social::Parties,
    settling: settling::Settling,
    requests: Requests,
    zone_lines: Vec<EntityId>,
    shuttles: Vec<carriers::Shuttle>,
    /// What the last load test spawned, apart from corpses.
    staged: Vec<EntityId>,
    /// Only game masters may log in.
    is_gate_shut: bool,
}

impl Game for SampleGame {
    type Data = Data;

    const SCHEMA: u32 = 2;

    fn world(&self) -> &str {
        include_str!("../../world.toml")
    }

    fn navmesh(&self, name: &str) -> Result<Option<throng_world::Geometry>, DataError> {
        Ok((name == "town").then(crate::town::geometry))
    }

    fn collision(&self, name: &str) -> Result<Option<throng_world::Geometry>, DataError> {
        Ok((name == "crypt").then(crate::crypt::geometry))
    }

    fn may_create(
        &self,
        account: &Account,
        name: &str,
        _options: &[u8],
        _others: &[LobbyCharacter<Data>],
    ) -> Outcome {
        lobby::may_create(account, name)
    }

    fn may_delete(&self, _: &Account, character: &LobbyCharacter<Data>) -> Outcome {
        lobby::may_delete(character)
    }

    fn summary(&self, character: &LobbyCharacter<Data>) -> Vec<u8> {
        lobby::summary(character)
    }

    fn may_enter(
        &mut self,
        zone: &mut Zone,
        account: &Account,
        _: &LobbyCharacter<Data>,
    ) -> Outcome {
        if self.is_gate_shut && !account.is_game_master() {
            Err(refusals::gate_shut(zone.name()))
        } else {
            Ok(())
        }
    }

    fn create(&mut self, zone: &mut Zone, name: &str, _options: &[u8]) -> Outcome<Data> {
        let mut data = Data::living(name, Role::Player);
        *data.bag_mut() = bags::starting_bag(zone);
        Ok(data)
    }

    fn encode(&self, data: &Data) -> Vec<u8> {
        data.saved.encode_to_vec()
    }

    fn decode(&self, bytes: &[u8]) -> Result<Data, DataError> {
        Ok(Data::loaded(Saved::decode(bytes)?))
    }

    fn schema_of(&self, Data { saved, .. }: &Data) -> u32 {
        if saved.guild.is_empty() && saved.ignored.is_empty() && saved.owner == 0 { 1 } else { 2 }
    }

    fn keyed_records(&self) -> Vec<KeyedKind> {
        vec![
            KeyedKind::new("bank", bank::Banks),
            KeyedKind::new("mail", mail::Mailboxes),
            KeyedKind::new("guild", guilds::Guilds),
            KeyedKind::new("market", market::Markets),
        ]
    }

    fn describe(&self, data: &Data) -> Option<String> {
        serde_json::to_string(&data.saved).ok()
    }

    fn populate(&mut self, zone: &mut Zone, spawn: &Spawn) -> Outcome {
        match spawn.kind.as_str() {
            "dragon" => dragons::spawn(
                zone,
                spawn.text("name").unwrap_or("Dragon"),
                spawn.position,
                dragons::USUAL,
            )
            .map(drop),
            "townsfolk" => creatures::spawn_townsfolk(zone, spawn),
            "guard" => creatures::spawn_guard(zone, spawn),
            "wolf" => creatures::spawn_wolf(zone, spawn),
            "archer" => archers::spawn(zone, spawn),
            "door" => doors::spawn(zone, spawn),
            "lift" => carriers::spawn_lift(zone, spawn).map(|lift| self.shuttles.push(lift)),
            "ferry" => carriers::spawn_ferry(zone, spawn).map(|ferry| self.shuttles.push(ferry)),
            "zone-line" => {
                travel::spawn_zone_line(zone, spawn).map(|line| self.zone_lines.push(line))
            }
            other => Err(refusals::bad_spawn(format!(
                "{other:?} is no kind; use townsfolk, guard, wolf, archer, dragon, door, lift, ferry or zone-line"
            ))),
        }
    }

    fn arrived(&mut self, zone: &mut Zone, entity: EntityId) -> Outcome {
        match zone.data(entity)?.role {
            Role::Corpse => corpses::schedule_decay(zone, entity)?,
            _ => self.welcome(zone, entity)?,
        }
        data::publish(zone, entity)
    }

    fn account_changed(&mut self, zone: &mut Zone, player: EntityId) -> Outcome {
        abilities::review_sight(zone, player)
    }

    fn reconnected(&mut self, zone: &mut Zone, player: EntityId) -> Outcome {
        self.trades.withdraw(zone, player);
        abilities::tell_gait(zone, player)
    }

    fn leaving(&mut self, zone: &mut Zone, player: EntityId, _: LeaveCause) -> Duration {
        self.trades.withdraw(zone, player);
        camping::time_to_leave(zone, player)
    }

    fn allows_pose(&self, zone: &Zone, player: EntityId, pose: u32) -> bool {
        combat::allows_pose(zone, player, pose)
    }

    fn commands(&self) -> Vec<GameCommand> {
        commands::list()
    }

    fn command(&mut self, zone: &mut Zone, call: &CommandCall) -> Outcome<String> {
        commands::run(zone, &mut self.is_gate_shut, call)
    }

    fn departing(&mut self, zone: &mut Zone, player: EntityId) -> Outcome {
        self.trades.withdraw(zone, player);
        abilities::set_pet(zone, player, false)
    }

    fn action(&mut self, zone: &mut Zone, player: EntityId, action: &[u8]) -> Outcome {
        let action = Action::decode(action)
            .ok()
            .and_then(|action| action.kind)
            .ok_or_else(refusals::unknown_action)?;
        if matches!(action, Kind::Teleport(_) | Kind::Smite(_) | Kind::Stage(_) | Kind::Vanish(_))
            && !zone.is_game_master(player)
        {
            return Err(Refusal::with_code(Code::NOT_ALLOWED, "only a game master can do that"));
        }
        match action {
            Kind::Revive(revive) => combat::revive(zone, player, revive.at_entrance),
            Kind::Attack(attack) => attacks::attack(zone, player, EntityId(attack.target)),
            Kind::Loot(loot) => {
                corpses::loot(zone, player, &loot).map(|promise| self.settling.add(zone, promise))
            }
            Kind::Drop(item) => corpses::drop_item(zone, player, item)
                .map(|promise| self.settling.add(zone, promise)),
            Kind::Offer(offer) => self.trades.offer(zone, player, offer),
            Kind::Confirm(confirm) => {
                let promise = self.trades.confirm(zone, player, confirm)?;
                promise.into_iter().for_each(|promise| self.settling.add(zone, promise));
                Ok(())
            }
            Kind::Withdraw(_) => {
                self.trades.withdraw(zone, player);
                Ok(())
            }
            Kind::Say(say) => social::say(zone, player, &say),
            Kind::Party(order) => self.parties.order(zone, player, order),
            Kind::Sneak(on) => {
                abilities::sneak(zone, player, on).and_then(|()| self.note_hiding(zone, player))
            }
            Kind::Vanish(on) => {
                abilities::vanish(zone, player, on).and_then(|()| self.note_hiding(zone, player))
            }
            Kind::Pet(on) => abilities::set_pet(zone, player, on),
            Kind::Mount(on) => abilities::change_gait(zone, player, |data| data.mounted = on),
            Kind::Levitate(on) => abilities::change_gait(zone, player, |data| data.levitating = on),
            Kind::Bank(order) => self.begin(zone, player, |zone| bank::order(zone, player, order)),
            Kind::Mail(order) => self.begin(zone, player, |zone| mail::order(zone, player, order)),
            Kind::Guild(order) => {
                self.begin(zone, player, |zone| guilds::order(zone, player, order))
            }
            Kind::Market(order) => {
                self.begin(zone, player, |zone| market::order(zone, player, order))
            }
            Kind::Tell(tell) => self.begin(zone, player, |zone| {
                Ok(Step::Asked(zone.find_character(&tell.to)?, Then::Tell(tell.text)))
            }),
            Kind::Ignore(ignore) => self.begin(zone, player, |zone| {
                Ok(Step::Asked(zone.find_character(&ignore.name)?, Then::Ignore(ignore.on)))
            }),
            Kind::Dungeon(order) => dungeons::order(zone, player, order),
            Kind::Door(door) => doors::open_or_shut(zone, player, EntityId(door)),
            Kind::Port(port) => travel::port(zone, player, &port.zone),
            Kind::Teleport(point) => zone.teleport(player, Vec3::new(point.x, point.y, point.z)),
            Kind::Smite(smite) => combat::damage(zone, EntityId(smite.target), u32::MAX).map(drop),
            Kind::Stage(wanted) => stage::set(zone, &mut self.staged, player, wanted),
        }
    }

    fn tick(&mut self, zone: &mut Zone) -> Outcome {
        self.trades.withdraw_absent(zone);
        self.parties.report_invitations(zone);
        self.shuttles.iter().try_for_each(|shuttle| shuttle.steer(zone))
    }

    fn timer(&mut self, zone: &mut Zone, entity: EntityId, tag: u64) -> Outcome {
        match tag {
            timer::BUFFS => combat::review(zone, entity),
            timer::RECOVERY => combat::recover(zone, entity),
            timer::DECAY => corpses::decay(zone, entity),
            timer::BREATH => dragons::breathe(zone, entity),
            timer::DISENGAGE => attacks::engage(zone, entity, None),
            timer::BITE => creatures::bite(zone, entity),
            timer::HUNT => creatures::hunt(zone, entity),
            timer::SHOOT => archers::shoot(zone, entity),
            timer::TURN => stage::turn(zone, entity),
            _ => Ok(()),
        }
    }

    fn entered(&mut self, zone: &mut Zone, watcher: EntityId, player: EntityId) -> Outcome {
        archers::alert(zone, watcher)?;
        travel::cross(zone, watcher, player).and(creatures::provoke(zone, watcher, player))
    }

    fn caught(&mut self, zone: &mut Zone, npc: EntityId, target: EntityId) -> Outcome {
        creatures::caught(zone, npc, target)
    }

    fn gave_up(&mut self, zone: &mut Zone, npc: EntityId, target: EntityId) -> Outcome {
        creatures::gave_up(zone, npc, target)
    }

    fn received(
        &self,
        _: &Zone,
        _: EntityId,
        receiver: &mut Receiver<Data>,
        parcel: &Parcel,
    ) -> Result<Delivery, DataError> {
        parcels::receive(receiver, parcel)
    }

    fn took(
        &mut self,
        zone: &mut Zone,
        player: EntityId,
        parcel: &Parcel,
        receipt: Receipt,
    ) -> Outcome {
        let promise = parcels::took(zone, player, parcel, receipt)?;
        self.settling.add(zone, promise);
        guilds::review_chat(zone, player)
    }

    fn answered(
        &mut self,
        zone: &mut Zone,
        request: RequestId,
        answer: Option<Vec<u8>>,
    ) -> Outcome {
        self.resume(zone, request, answer.map(Answer::Bytes))
    }

    fn found(
        &mut self,
        zone: &mut Zone,
        request: RequestId,
        characters: Option<Vec<FoundCharacter>>,
    ) -> Outcome {
        self.resume(zone, request, characters.map(Answer::Characters))
    }

    fn hears(&self, zone: &Zone, player: EntityId, message: &TopicMessage) -> bool {
        tells::hears(zone, player, message)
    }

    fn retiring(&mut self, zone: &mut Zone) -> Outcome {
        dungeons::retiring(zone)
    }

    fn settled(&mut self, zone: &mut Zone, receipt: Receipt, durable: bool) -> Outcome {
        self.settling.settle(zone, receipt, durable);
        Ok(())
    }
}

impl SampleGame {
    fn welcome(&mut self, zone: &mut Zone, player: EntityId) -> Outcome {
        // Support may have renamed or imported the character.
        let name = zone.player_name(player).unwrap_or_default().to_owned();
        if zone.data(player)?.saved.name != name {
            zone.edit(player, Save::Later)?.saved.name = name;
        }
        combat::review(zone, player)?;
        abilities::arrive(zone, player)?;
        tells::arrive(zone, player)?;
        guilds::review_chat(zone, player)?;
        self.note_hiding(zone, player)
    }

    /// To a trading partner, a player who hides is one who has left.
    fn note_hiding(&mut self, zone: &mut Zone, player: EntityId) -> Outcome {
        if !zone.is_hidden(player) {
            return Ok(());
        }
        self.trades.withdraw(zone, player);
        travel::reveal(zone, &self.zone_lines, player)
    }

    /// Starts an action that may have to wait for an answer.
    fn begin(
        &mut self,
        zone: &mut Zone,
        player: EntityId,
        action: impl FnOnce(&mut Zone) -> Outcome<Step>,
    ) -> Outcome {
        self.requests.require_room(player)?;
        action(zone).map(|step| self.follow(zone, player, step))
    }

    fn resume(&mut self, zone: &mut Zone, request: RequestId, answer: Option<Answer>) -> Outcome {
        match self.requests.resume(zone, request, answer) {
            Some((player, Ok(step))) => self.follow(zone, player, step),
            Some((player, Err(refusal))) => zone.refuse(player, refusal)?,
            None => {}
        }
        Ok(())
    }

    fn follow(&mut self, zone: &Zone, player: EntityId, step: Step) {
        match step {
            Step::Done => {}
            Step::Sent(promise) => self.settling.add(zone, promise),
            Step::Asked(request, then) => self.requests.add(request, player, then),
        }
    }
}
