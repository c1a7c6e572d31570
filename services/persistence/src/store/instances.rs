//! Copies of instanced zones. A key has one live copy at most. A port to it and its retirement both lock
//! its row in `instances`, so a port either holds the retirement off or gets a new copy.

use std::collections::BTreeMap;

use throng_proto::{
    v1::{Destination, Write},
    zone_name,
};

use super::{Connection, Purpose, Result, Store, parcels::Notifications};

/// A character that has not come in this time holds no retirement off, and will find itself at the exit.
const AWAIT_ARRIVAL_MS: u64 = 30_000;
const MAX_ARRIVING_ENTITIES: i64 = 1000;

/// An instanced zone of the world, as far as storage cares.
#[derive(Clone)]
pub struct Template {
    pub name: String,
    pub exit: Destination,
}

/// The name of each live copy, by its template and key.
pub(super) struct Copies(BTreeMap<(String, String), String>);

impl Copies {
    /// The zone that a release names, or the copy that it stands for.
    pub(super) fn destination<'a>(&'a self, write: &'a Write) -> &'a str {
        instance_of(write).and_then(|instance| self.0.get(&instance)).unwrap_or(&write.zone)
    }
}

fn instance_of(write: &Write) -> Option<(String, String)> {
    Some((zone_name::template(&write.zone).to_owned(), write.instance_key.clone()?))
}

impl Store {
    #[must_use]
    pub fn with_templates(self, templates: Vec<Template>) -> Self {
        Self { templates: templates.into(), ..self }
    }

    /// Where a template, or a copy of it, lets characters out.
    pub(super) fn exit_of(&self, zone: &str) -> Option<&Destination> {
        let template =
            self.templates.iter().find(|known| known.name == zone_name::template(zone))?;
        Some(&template.exit)
    }

    /// Finds or makes the copies that the releases go to, and notes who is on the way there.
    pub(super) async fn enter_copies(
        &self,
        connection: &mut Connection,
        releases: &[&Write],
        now_ms: u64,
    ) -> Result<Copies> {
        let ports: Vec<&Write> =
            releases.iter().copied().filter(|write| zone_name::is_copy(&write.zone)).collect();
        let proposed: BTreeMap<(String, String), &str> = ports
            .iter()
            .filter_map(|write| Some((instance_of(write)?, write.zone.as_str())))
            .collect();
        let mut copies = Copies(BTreeMap::new());
        for wanted in Vec::from_iter(&proposed).chunks(self.rows_per_statement()) {
            let live: Vec<(String, String, String)> = self
                .sql("find or make copies", "INSERT INTO instances VALUES ")
                .rows("(?, ?, ?, ?)", wanted, |statement, ((template, key), name)| {
                    statement.bind(**name).bind(template.as_str()).bind(key.as_str()).number(now_ms)
                })
                .sql(" ON CONFLICT (template, key) DO UPDATE SET unix_ms = instances.unix_ms RETURNING template, key, name")
                .all(connection)
                .await?;
            copies.0.extend(live.into_iter().map(|(template, key, name)| ((template, key), name)));
        }
        let made = copies.0.iter().filter(|(instance, name)| proposed[*instance] == name.as_str());
        self.add_zones(connection, &made.map(|(_, name)| name.clone()).collect::<Vec<_>>()).await?;
        let mut arriving = Vec::new();
        for write in ports {
            // A port to a copy by its name may find it retired.
            if write.instance_key.is_some() || self.lock_copy(connection, &write.zone).await? {
                arriving
                    .extend(write.record.iter().map(|record| (copies.destination(write), record)));
            }
        }
        for arriving in arriving.chunks(self.rows_per_statement()) {
            self.sql("note arrivals", "INSERT INTO arrivals VALUES ")
                .rows("(?, ?, ?, ?)", arriving, |statement, (copy, record)| {
                    statement.bind(*copy).number(record.id).number(record.claim).number(now_ms)
                })
                .sql(" ON CONFLICT (zone, record) DO UPDATE SET claim = excluded.claim, unix_ms = excluded.unix_ms")
                .run(connection)
                .await?;
        }
        Ok(copies)
    }

    /// False while a character is on its way to the copy.
    pub(super) async fn may_retire(
        &self,
        connection: &mut Connection,
        copy: &str,
        now_ms: u64,
    ) -> Result<bool> {
        self.lock_copy(connection, copy).await?;
        let arriving: Option<(i64,)> = self
            .sql(
                "look for arrivals",
                "SELECT record FROM arrivals WHERE zone = ? AND unix_ms > ?
                 AND claim = (SELECT claim FROM records WHERE id = record) LIMIT 1",
            )
            .bind(copy)
            .number(now_ms.saturating_sub(AWAIT_ARRIVAL_MS))
            .first(connection)
            .await?;
        Ok(arriving.is_none())
    }

    /// Retires the copies that no replica holds and whose template the world no longer has. What is in them
    /// goes where new characters start.
    pub async fn retire_removed_copies(&self, now_ms: u64) -> Result<()> {
        let copies: Vec<(String,)> = self
            .sql(
                "find removed copies",
                "SELECT name FROM instances WHERE unix_ms < ? AND NOT (template",
            )
            .number(now_ms.saturating_sub(AWAIT_ARRIVAL_MS))
            .among_texts(self.templates.iter().map(|template| template.name.as_str()))
            .sql(")")
            .all(&mut self.connection(Purpose::Lobby).await?)
            .await?;
        for (copy,) in copies {
            let mut transaction = self.begin(Purpose::Lobby).await?;
            let unheld: Option<(i64,)> = self
                .sql("lock unheld copy", "SELECT epoch FROM zones WHERE name = ? AND replica NOT IN (SELECT id FROM replicas)")
                .bind(copy.as_str())
                .locking(" FOR UPDATE")
                .first(&mut transaction)
                .await?;
            if let Some(home) = unheld.and(self.new_home(&copy))
                && self.may_retire(&mut transaction, &copy, now_ms).await?
            {
                // The zone's next poll finds the entities.
                self.retire(&mut transaction, &copy, &home.zone, &mut Notifications::default())
                    .await?;
                self.finish(transaction).await?;
            }
        }
        Ok(())
    }

    /// Characters that are saved in the copy are moved when they are next looked for.
    pub(super) async fn retire(
        &self,
        connection: &mut Connection,
        copy: &str,
        exit: &str,
        notifications: &mut Notifications,
    ) -> Result<()> {
        let moving = self
            .sql(
                "note entities' arrivals",
                "INSERT INTO arrivals SELECT ?, id, claim + 1, 0 FROM records WHERE kind = 1 AND zone = ? ON CONFLICT DO NOTHING",
            )
            .bind(exit)
            .bind(copy)
            .run(connection)
            .await?;
        if moving > 0 {
            self.sql("move entities to the exit", "UPDATE records SET zone = ?, held_epoch = 0, claim = claim + 1 WHERE kind = 1 AND zone = ?")
                .bind(exit)
                .bind(copy)
                .run(connection)
                .await?;
            notifications.add(exit, None);
        }
        for delete in [
            "DELETE FROM instances WHERE name = ?",
            "DELETE FROM zones WHERE name = ?",
            "DELETE FROM arrivals WHERE zone = ?",
            "DELETE FROM letters WHERE zone = ?",
            "DELETE FROM party_exchanges WHERE zone = ?",
        ] {
            self.sql("retire copy", delete).bind(copy).run(connection).await?;
        }
        Ok(())
    }

    /// It also forgets those that have been claimed since they came.
    pub(super) async fn arriving_entities(
        &self,
        connection: &mut Connection,
        zone: &str,
    ) -> Result<Vec<u64>> {
        let rows: Vec<(i64, i64)> = self
            .sql(
                "read arrivals",
                "SELECT record, (SELECT COUNT(*) FROM records WHERE id = record AND claim = arrivals.claim)
                 FROM arrivals WHERE zone = ? LIMIT ?",
            )
            .bind(zone)
            .bind(MAX_ARRIVING_ENTITIES)
            .all(connection)
            .await?;
        let those = |count: i64| -> Vec<u64> {
            rows.iter()
                .filter(|(_, unclaimed)| *unclaimed == count)
                .map(|(id, _)| id.cast_unsigned())
                .collect()
        };
        let arrived = those(0);
        if !arrived.is_empty() {
            let delete =
                self.sql("forget arrivals", "DELETE FROM arrivals WHERE zone = ? AND record");
            delete.bind(zone).among(&arrived).run(connection).await?;
        }
        Ok(those(1))
    }

    /// Empty unless the zone is a live copy.
    pub(super) async fn instance_key(
        &self,
        connection: &mut Connection,
        zone: &str,
    ) -> Result<String> {
        if !zone_name::is_copy(zone) {
            return Ok(String::new());
        }
        let select = self.sql("read instance key", "SELECT key FROM instances WHERE name = ?");
        Ok(select.bind(zone).first(connection).await?.map(|(key,)| key).unwrap_or_default())
    }

    /// Returns whether it is live.
    async fn lock_copy(&self, connection: &mut Connection, name: &str) -> Result<bool> {
        let select = self.sql("lock copy", "SELECT key FROM instances WHERE name = ?").bind(name);
        Ok(select.locking(" FOR UPDATE").first::<(String,)>(connection).await?.is_some())
    }
}
