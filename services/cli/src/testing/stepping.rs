//! One tick of a harness: the control plane, then the gateways' connections, then the zones and shards.

use throng_cluster::{Holder, Step, ZoneCommand};
use throng_proto::{
    v1::{Join, Lease, Refusal, ZoneLoad, ZoneNews, session_input::Kind},
    zone_name,
};
use throng_world::{
    Game,
    engine::{Contact, Notice, SavePolicy, Settings, Shard, Simulation},
};

use super::{
    Harness,
    network::Node,
    player::ZoneSession,
    running_zone::{self, RunningZone},
    shards::RunningShard,
    storage::Answer,
};
use crate::settings::GRACE;

/// As persistence's monitor does.
const REMIND_EVERY_MS: u64 = 1000;

impl<G: Game> Harness<G> {
    pub(super) fn step(&mut self) {
        self.settle();
        self.check_links();
        (0..self.players.len()).for_each(|index| self.serve_connection(index));
        self.step_zones();
        self.step_shards();
        let leases = self.leases();
        self.answers.retain(|(to, _)| leases.contains(to));
        self.push_news();
    }

    /// Makes sure that the zone starts, if it never has.
    pub(super) fn need(&mut self, zone: &str) {
        let now_ms = self.now_ms();
        self.control.need(zone, &self.storage, now_ms);
        self.settle();
    }

    /// Runs the control plane, and does what each replica's leases say.
    pub(super) fn settle(&mut self) {
        self.control.settle(&self.storage, self.now_ms());
        let replicas = self.control.replicas.iter_mut();
        let commands: Vec<_> =
            replicas.map(|(id, replica)| (*id, replica.leases.take_commands())).collect();
        for (replica, commands) in commands {
            for command in commands {
                match command {
                    ZoneCommand::Start(lease) if zone_name::is_shard(&lease.zone) => {
                        let shard = Shard::new(&self.game, &lease.zone, self.rng.u64(..));
                        self.shards.insert(
                            (lease.zone.clone(), replica),
                            RunningShard { lease, shard, is_abandoned: false },
                        );
                    }
                    ZoneCommand::Start(lease) => self.start_zone(lease),
                    ZoneCommand::Close { zone, .. } => {
                        self.shards
                            .entry((zone.clone(), replica))
                            .and_modify(|running| running.shard.close());
                        self.zones
                            .entry((zone, replica))
                            .and_modify(|zone| zone.simulation.close());
                    }
                    ZoneCommand::Abandon(zone) => {
                        self.shards
                            .entry((zone.clone(), replica))
                            .and_modify(|shard| shard.is_abandoned = true);
                        self.zones
                            .entry((zone, replica))
                            .and_modify(|zone| zone.is_abandoned = true);
                    }
                }
            }
        }
    }

    fn start_zone(&mut self, lease: Lease) {
        let level = self.levels.get(zone_name::template(&lease.zone)).cloned().unwrap_or_default();
        let mesh = level.mesh.clone();
        let settings = Settings {
            world: self.world.clone(),
            level,
            zone: lease.zone.clone(),
            epoch: lease.epoch,
            seed: self.rng.u64(..),
            saves: SavePolicy::default(),
            grace_ms: GRACE.default_number(),
            one_character_per_account: self.one_character_per_account,
        };
        let (key, simulation) =
            ((lease.zone.clone(), lease.replica), Simulation::new(self.game.clone(), settings));
        self.zones
            .insert(key, RunningZone::new(lease, simulation, mesh, self.world.constants.tick_ms));
    }

    /// Drops links that are superseded or have gone quiet.
    fn check_links(&mut self) {
        let now_ms = self.now_ms();
        for ((name, replica), zone) in &mut self.zones {
            for gateway in zone.links.keys().copied().collect::<Vec<_>>() {
                let is_cut = self.control.network.is_cut(
                    Node::Gateway(gateway),
                    Node::Replica(*replica),
                    now_ms,
                );
                zone.link(gateway, now_ms).is_cut |= is_cut;
                let Some(lease) = self.control.gateways[gateway].routes.superseding(name, *replica)
                else {
                    continue;
                };
                zone.close_link(gateway);
                if let Some(old) = self.control.replicas.get_mut(replica).filter(|_| !is_cut) {
                    old.leases.superseded(&lease);
                }
            }
            zone.close_quiet_links(now_ms);
        }
    }

    /// Plays the gateway's part: finds the player a zone, and passes its messages on.
    fn serve_connection(&mut self, index: usize) {
        let now_ms = self.now_ms();
        self.players[index].check_session(now_ms);
        while self.players[index].needs_session() {
            let player = &mut self.players[index];
            let routes = &self.control.gateways[player.gateway].routes;
            let outcome = match player.rejoin.next(now_ms, |zone| routes.route(zone, now_ms)) {
                Ok(Step::Wait { .. }) => break,
                Ok(Step::Locate) => self.locate(index),
                Ok(Step::Join { zone, holder, join }) => {
                    self.open_session(index, zone, &holder, join)
                }
                Err(goodbye) => Err(goodbye),
            };
            if let Err(goodbye) = outcome {
                self.players[index].say_goodbye(goodbye);
            }
        }
        let player = &mut self.players[index];
        let inputs = player.due_inputs(now_ms);
        if let Some(ZoneSession { replica, zone, number }) = &player.zone_session
            && let Some(zone) = self.zones.get_mut(&(zone.clone(), *replica))
        {
            zone.send(player.gateway, *number, inputs);
        }
    }

    fn locate(&mut self, index: usize) -> Result<(), Refusal> {
        let (now_ms, player) = (self.now_ms(), &self.players[index]);
        let is_cut_off =
            self.control.network.is_cut(Node::Gateway(player.gateway), Node::Persistence, now_ms);
        let reply = (!is_cut_off).then(|| self.storage.locate(&player.account, player.character));
        if let Some(reply) = reply.as_ref().filter(|reply| reply.refusal.is_none()) {
            self.need(&reply.zone);
        }
        self.players[index].rejoin.located(reply, now_ms)
    }

    fn open_session(
        &mut self,
        index: usize,
        zone: String,
        holder: &Holder,
        join: Join,
    ) -> Result<(), Refusal> {
        let (now_ms, player) = (self.now_ms(), &mut self.players[index]);
        let Some(running) = self.zones.get_mut(&(zone.clone(), holder.replica)) else {
            return player.rejoin.session_ended(None, now_ms);
        };
        self.sessions += 1;
        let connection = player.open_session(ZoneSession {
            replica: holder.replica,
            zone,
            number: self.sessions,
        });
        let link = running.link(player.gateway, now_ms);
        link.is_cut |= self.control.network.is_cut(
            Node::Gateway(player.gateway),
            Node::Replica(holder.replica),
            now_ms,
        );
        link.table.attach(self.sessions, connection);
        running.send(player.gateway, self.sessions, vec![(Kind::Join(join), 0)]);
        Ok(())
    }

    fn step_zones(&mut self) {
        let (now_ms, unix_ms) = (self.now_ms(), self.unix_ms());
        let network = &self.control.network;
        let is_cut_off =
            |lease: &Lease| network.is_cut(Node::Replica(lease.replica), Node::Persistence, now_ms);
        self.answers.extend(self.storage.run(now_ms, is_cut_off, &mut self.rng));
        self.zones.retain(|(name, id), zone| {
            let Some(replica) = self.control.replicas.get_mut(id) else { return false };
            if now_ms < replica.frozen_until_ms {
                return true;
            }
            if std::mem::take(&mut zone.has_input) {
                replica.leases.players_heard(now_ms);
            }
            let is_cut_off = is_cut_off(&zone.lease);
            let contact = Contact {
                has_pushes: !is_cut_off,
                is_database_away: replica.leases.is_failing(),
                is_upgrading: self.is_upgrading,
            };
            zone.simulation.set_free_places(&replica.leases.members().free_places(now_ms).into());
            let answers =
                self.answers.extract_if(.., |(to, _)| *to == zone.lease).map(|(_, answer)| answer);
            let mut output = match zone.step((now_ms, unix_ms * 1000), contact, answers.collect()) {
                Ok(output) => output,
                Err(ending) => {
                    replica.leases.zone_ended(name, ending, now_ms);
                    return false;
                }
            };
            let load = ZoneLoad {
                zone: name.clone(),
                players: zone.simulation.player_count() as u32,
                busy_permille: 0,
                free_places: zone.simulation.free_places(),
                instance_key: zone.simulation.instance_key().to_owned(),
            };
            replica.loads.insert(name.clone(), load);
            let is_excused =
                |notice: &&Notice| matches!(notice, Notice::Refused { enforced: false, .. });
            self.excused_moves += output.notices.iter().filter(is_excused).count();
            self.warnings.extend(output.notices.drain(..).filter_map(running_zone::warning));
            self.storage.take_parties(&zone.lease, &output, is_cut_off, unix_ms);
            self.storage.take_calls(&zone.lease, &mut output, is_cut_off, now_ms, &mut self.rng);
            self.storage.take(zone.lease.clone(), output, now_ms, &mut self.rng);
            true
        });
    }

    /// Of every running zone and shard.
    fn leases(&self) -> Vec<Lease> {
        let of_shards = self.shards.values().map(|shard| shard.lease.clone());
        self.zones.values().map(|zone| zone.lease.clone()).chain(of_shards).collect()
    }

    /// Each arrives for the next tick, or not at all.
    fn push_news(&mut self) {
        let now_ms = self.now_ms();
        if now_ms >= self.next_reminder_ms {
            self.next_reminder_ms = now_ms + REMIND_EVERY_MS;
            self.storage.monitor();
        }
        for news in std::mem::take(&mut self.storage.news) {
            if zone_name::is_shard(&news.zone) {
                self.need(&news.zone);
            }
            for lease in self.leases().into_iter().filter(|lease| is_for(&news, lease)) {
                if self
                    .control
                    .network
                    .transit_ms(Node::Persistence, Node::Replica(lease.replica), now_ms)
                    .is_some()
                {
                    self.answers.push((lease, Answer::Pushed(news.clone())));
                }
            }
        }
    }
}

fn is_for(news: &ZoneNews, lease: &Lease) -> bool {
    news.zone == lease.zone || (news.zone.is_empty() && !zone_name::is_shard(&lease.zone))
}
