//! The replicas of the persistence service, and what each of them reads once a second.

use super::{Purpose, Result, Store};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overview {
    /// In the order of their ids, with the reader's own if it has announced itself.
    pub peers: Vec<Peer>,
    pub set_aside: i64,
    pub parcels_set_aside: i64,
    /// Some parcel's receiver has been deleted.
    pub has_orphans: bool,
    /// Zones for which party messages are stored, in the order of their names.
    pub zones_with_messages: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Peer {
    pub id: u64,
    pub address: String,
    /// Rises with each announcement.
    pub renewals: u64,
}

impl Store {
    /// Success also proves that the database takes writes.
    pub async fn announce(&self, id: u64, address: &str) -> Result<()> {
        self.sql(
            "announce",
            "INSERT INTO persistence_replicas (id, address, renewals) VALUES (?, ?, 1)
             ON CONFLICT (id) DO UPDATE
             SET address = excluded.address, renewals = persistence_replicas.renewals + 1",
        )
        .number(id)
        .bind(address)
        .run(&mut self.connection(Purpose::Leases).await?)
        .await
        .map(drop)
    }

    pub async fn withdraw(&self, id: u64) -> Result<()> {
        self.sql("withdraw", "DELETE FROM persistence_replicas WHERE id = ?")
            .number(id)
            .run(&mut self.connection(Purpose::Leases).await?)
            .await
            .map(drop)
    }

    pub async fn overview(&self) -> Result<Overview> {
        let rows: Vec<(String, String, i64, i64)> = self
            .sql(
                "read overview",
                "SELECT 'peer', address, id, renewals FROM persistence_replicas
                 UNION ALL SELECT 'set aside', '', COUNT(*), 0 FROM set_aside
                 UNION ALL SELECT 'parcels', '', (SELECT COUNT(*) FROM parcels WHERE state > 0 AND state = 2),
                     (SELECT COUNT(*) FROM (SELECT sequence FROM parcels WHERE inbox IS NULL AND shard = '' AND state < 2
                                            ORDER BY sequence LIMIT 1) AS orphans)
                 UNION ALL SELECT 'zone', zone, 0, 0 FROM letters GROUP BY zone",
            )
            .all(&mut self.connection(Purpose::Leases).await?)
            .await?;
        let mut overview = Overview::default();
        for (kind, text, number, renewals) in rows {
            match kind.as_str() {
                "peer" => overview.peers.push(Peer {
                    id: number.cast_unsigned(),
                    address: text,
                    renewals: renewals.cast_unsigned(),
                }),
                "set aside" => overview.set_aside = number,
                "parcels" => {
                    overview.parcels_set_aside = number;
                    overview.has_orphans = renewals > 0;
                }
                _ => overview.zones_with_messages.push(text),
            }
        }
        overview.peers.sort_by_key(|peer| peer.id);
        overview.zones_with_messages.sort();
        Ok(overview)
    }
}
