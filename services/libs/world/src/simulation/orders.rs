//! Game masters' orders and questions, carried out within a tick.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use throng_proto::v1::{
    self, Destination, PlayerRow, ZoneMap, ZoneOrder, ZoneReport, item, zone_order::Kind,
};
use throng_text::names;

use super::Simulation;
use crate::{CommandCall, EntityId, Game, Outcome, Refusal, space::metres};

const MAX_ANSWER_BYTES: usize = 16 << 10;

impl<G: Game> Simulation<G> {
    /// The report lacks the zone's figures, which are its driver's.
    pub fn execute_order(&mut self, order: &ZoneOrder) -> ZoneReport {
        let everyone: Vec<EntityId> = self.zone.players().collect();
        let player = self.player_named(&order.player);
        let mut report = ZoneReport::default();
        report.players.extend(player.and_then(|id| self.row(id)));
        let outcome = match (&order.kind, player) {
            (Some(Kind::Teleport(destination)), Some(id)) => self.send_to(id, destination),
            (Some(Kind::Kick(reason)), Some(id)) => self.with_zone(|_, zone| zone.kick(id, reason)),
            (Some(Kind::Command(command)), _) if player.is_some() || order.player.is_empty() => {
                self.run_command(command, player).map(|answer| report.answer = answer)
            }
            _ => Ok(()),
        };
        report.refusal = outcome.err().map(Refusal::into_wire);
        match &order.kind {
            Some(Kind::Who(_)) if order.player.is_empty() => {
                report.players = everyone.iter().filter_map(|id| self.row(*id)).collect();
            }
            Some(Kind::Announce(text)) => {
                for id in everyone {
                    self.zone.send_item(id, item::Kind::Announcement(text.clone()));
                }
            }
            Some(kind @ (Kind::Inspect(_) | Kind::Map(_))) => {
                report.sphere = player.and_then(|id| self.zone.space.sphere(id));
                for seen in report.sphere.iter_mut().flat_map(|sphere| &mut sphere.sees) {
                    seen.name = self.name_of(seen.entity).to_owned();
                }
                report.map = matches!(kind, Kind::Map(_)).then(|| self.map());
            }
            _ => {}
        }
        report
    }

    pub fn dropped_count(&self) -> usize {
        self.zone.players.values().filter(|player| player.viewer.is_none()).count()
    }

    /// Of all that `who` shows of the players, but their places.
    pub fn players_hash(&self) -> u32 {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let hashes = self.zone.players.iter().map(|(id, player)| {
            hasher.hash_one((id, player.viewer.is_some(), player.account.game_master)) as u32
        });
        hashes.fold(0, u32::wrapping_add)
    }

    fn player_named(&self, name: &str) -> Option<EntityId> {
        if name.is_empty() {
            return None;
        }
        let keys = names::typed_keys(name);
        let mut players = self.zone.players.iter();
        players.find(|(_, player)| keys.contains(&names::key(&player.name))).map(|(id, _)| *id)
    }

    /// `None` if the game here has no such command, as during an update, or the zone is not open.
    fn run_command(
        &mut self,
        command: &v1::GameCommand,
        player: Option<EntityId>,
    ) -> Outcome<Option<String>> {
        let v1::GameCommand { name, arguments, by } = command.clone();
        if !self.is_open() || self.game.commands().iter().all(|known| known.name != name) {
            return Ok(None);
        }
        let call = CommandCall { name, player, arguments, by };
        let mut answer = self.with_zone(|game, zone| game.command(zone, &call))?;
        answer.truncate(answer.floor_char_boundary(MAX_ANSWER_BYTES));
        Ok(Some(answer))
    }

    fn send_to(
        &mut self,
        id: EntityId,
        Destination { zone: to, position }: &Destination,
    ) -> Outcome {
        let to = if to.is_empty() { self.zone.name() } else { to }.to_owned();
        self.with_zone(|_, zone| zone.port_anywhere(id, &to, position.map(Into::into)))
    }

    fn map(&self) -> ZoneMap {
        let (cells, mut entities) = self.zone.space.overview();
        for entity in &mut entities {
            entity.name = self.name_of(entity.entity).to_owned();
        }
        let (plan, constants) = (&self.zone.plan, &self.zone.world.constants);
        ZoneMap {
            zone: self.zone.name().to_owned(),
            cell_size: constants.cell_size,
            view_cells: constants.view_cells,
            min: plan.min.to_array().into(),
            max: plan.max.to_array().into(),
            cells,
            entities,
        }
    }

    fn name_of(&self, entity: u32) -> &str {
        let label = || self.zone.labels.get(&EntityId(entity)).map(String::as_str);
        self.zone.player_name(EntityId(entity)).or_else(label).unwrap_or_default()
    }

    fn row(&self, id: EntityId) -> Option<PlayerRow> {
        let player = self.zone.players.get(&id)?;
        let [x, y, z] = self.zone.motion(id)?.position.to_array().map(metres);
        Some(PlayerRow {
            name: player.name.clone(),
            zone: self.zone.name().to_owned(),
            entity: id.0,
            x,
            y,
            z,
            connected: player.viewer.is_some(),
            game_master: player.account.game_master,
        })
    }
}
