//! A harness's keyed records and parcels. A shard starts when it is first needed, and runs once a tick.

use std::collections::BTreeMap;

use throng_cluster::Ending;
use throng_proto::{
    Code, check_key,
    v1::{self, GrantRequest, Lease, RecordBody, RecordKind},
    zone_name,
};
use throng_world::{
    Address, Game, Outcome, Refusal,
    engine::{LobbyRules, Output, Shard, ShardOutput},
};

use super::{
    Harness,
    network::Node,
    running_zone,
    storage::{Answer, IN_MEMORY},
};

pub(super) struct RunningShard {
    pub lease: Lease,
    pub shard: Shard,
    pub is_abandoned: bool,
}

impl RunningShard {
    fn step(
        &mut self,
        unix_ms: u64,
        is_upgrading: bool,
        answers: Vec<Answer>,
    ) -> Result<Output, Ending> {
        for answer in answers {
            match answer {
                Answer::Pushed(news) => self.shard.pushed(news, unix_ms),
                Answer::Replied(call, reply) => self.shard.replied(&call, reply, unix_ms),
                Answer::Committed(refused) => self.shard.committed(&refused, unix_ms),
                Answer::LeaseLost => self.is_abandoned = true,
                _ => unreachable!("a shard makes no other calls"),
            }
        }
        if self.is_abandoned {
            return Err(Ending::LeaseLost);
        }
        let ShardOutput { commit, calls, notices } = self.shard.poll(unix_ms, is_upgrading);
        if self.shard.is_closed() {
            Err(Ending::Closed)
        } else {
            Ok(Output { commit, calls, notices, ..Output::default() })
        }
    }
}

impl<G: Game> Harness<G> {
    /// The encoded data of every keyed record, by key, as the database has it now.
    pub fn saved_keyed_records(&self) -> BTreeMap<String, Vec<u8>> {
        let records = self
            .storage
            .everything()
            .into_iter()
            .filter(|record| record.kind() == RecordKind::Keyed);
        let data = |body| {
            <RecordBody as prost::Message>::decode(body)
                .ok()
                .and_then(|body| body.keyed)
                .unwrap_or_default()
                .data
        };
        records.map(|record| (record.name, data(record.body).into())).collect()
    }

    /// The data of every parcel in the database, by id: on its way, waiting or set aside.
    pub fn saved_parcels(&self) -> BTreeMap<u64, Vec<u8>> {
        let parcels = self
            .storage
            .everything()
            .into_iter()
            .filter(|record| record.kind() == RecordKind::Parcel);
        parcels.map(|parcel| (parcel.id, parcel.body.into())).collect()
    }

    /// Sends a parcel as a web shop does.
    pub fn grant(&mut self, idempotency_key: &str, to: &Address, data: Vec<u8>) -> Outcome {
        check_key(idempotency_key).map_err(|fix| Refusal::with_code(Code::BAD_KEY, fix))?;
        let (to, key) = match to {
            Address::Key(key) => (format!("key:{key}"), Some(key.as_str())),
            Address::Record(record) => (format!("id:{record}"), None),
            _ => panic!("a parcel needs a record or a key to go to"),
        };
        let schema = self.game.check_parcel(key)?;
        let request = GrantRequest {
            idempotency_key: idempotency_key.to_owned(),
            to,
            schema,
            data: data.into(),
            ..Default::default()
        };
        // The store draws the parcel's id from the thread's generator.
        fastrand::seed(self.rng.u64(..));
        let unix_ms = self.unix_ms();
        let granted = self.storage.block_on(async |store| store.grant(&request, unix_ms).await);
        let (_, news): (_, Vec<v1::ZoneNews>) =
            granted.expect(IN_MEMORY).map_err(Refusal::from_wire)?;
        self.storage.news.extend(news);
        Ok(())
    }

    /// Kills the owner of a keyed record, and so of a sixteenth of all. It starts again from what was saved.
    pub fn crash_keyed_record(&mut self, key: &str) {
        let (name, now_ms) = (zone_name::shard_of(key), self.now_ms());
        for ((_, replica), _) in self.shards.extract_if(.., |(shard, _), _| *shard == name) {
            let replica = self.control.replicas.entry(replica);
            replica
                .and_modify(|replica| replica.leases.zone_ended(&name, Ending::LeaseLost, now_ms));
        }
    }

    /// The live copies of instanced zones: each one's key, by its name. [`Harness::with_zone`] and
    /// [`Harness::crash`] take that name.
    pub fn instances(&self) -> BTreeMap<String, String> {
        let request = v1::OperatorRequest {
            kind: Some(v1::operator_request::Kind::ListInstances(true)),
            ..Default::default()
        };
        let (reply, _) =
            self.storage.block_on(async |store| store.operate(&request, 0).await).expect(IN_MEMORY);
        reply.instances.into_iter().map(|row| (row.name, row.key)).collect()
    }

    pub(super) fn step_shards(&mut self) {
        let (now_ms, unix_ms) = (self.now_ms(), self.unix_ms());
        self.shards.retain(|(name, id), shard| {
            let Some(replica) = self.control.replicas.get_mut(id) else { return false };
            if now_ms < replica.frozen_until_ms {
                return true;
            }
            let answers =
                self.answers.extract_if(.., |(to, _)| *to == shard.lease).map(|(_, answer)| answer);
            match shard.step(unix_ms, self.is_upgrading, answers.collect()) {
                Ok(mut output) => {
                    self.warnings
                        .extend(output.notices.drain(..).filter_map(running_zone::warning));
                    let is_cut_off =
                        self.control.network.is_cut(Node::Replica(*id), Node::Persistence, now_ms);
                    self.storage.take_calls(
                        &shard.lease,
                        &mut output,
                        is_cut_off,
                        now_ms,
                        &mut self.rng,
                    );
                    self.storage.take(shard.lease.clone(), output, now_ms, &mut self.rng);
                    true
                }
                Err(ending) => {
                    replica.leases.zone_ended(name, ending, now_ms);
                    false
                }
            }
        });
    }
}
