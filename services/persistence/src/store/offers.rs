//! Offers: the committed parcels of the records that a lease holds. Reading them changes nothing.

use throng_proto::{
    v1::{FetchReply, FetchRequest, Lease, Offer},
    zone_name,
};

use super::{
    Connection, Purpose, Result, Statement, Store,
    parcels::{PARCEL_COLUMNS, ParcelRow, parcel},
};

/// For one fetch. Another follows for the rest.
const MAX_OFFERS: usize = 512;

impl Store {
    pub async fn fetch(&self, lease: &Lease, request: &FetchRequest) -> Result<FetchReply> {
        let mut connection = self.connection(Purpose::Records).await?;
        let mut reply = FetchReply::default();
        let mut rows: Vec<ParcelRow> = Vec::new();
        if zone_name::is_shard(&lease.zone) {
            if request.offer_all_again {
                self.sql("offer a shard's parcels again", "UPDATE parcels SET state = 0 WHERE shard = ? AND shard <> '' AND state + 0 = 1")
                    .bind(lease.zone.as_str())
                    .run(&mut connection)
                    .await?;
            }
            rows = self.offers_for_shard(lease).all(&mut connection).await?;
            self.read_timers(&mut connection, &lease.zone, request, &mut reply).await?;
        } else if !request.records.is_empty() {
            rows = self.offers_for_zone(lease, request).all(&mut connection).await?;
        }
        if request.with_arrivals {
            reply.arrivals = self.arriving_entities(&mut connection, &lease.zone).await?;
        }
        reply.more |= rows.len() == MAX_OFFERS;
        let offer =
            |row: ParcelRow| Offer { claim: row.11.cast_unsigned(), parcel: Some(parcel(row)) };
        reply.offers = rows.into_iter().map(offer).collect();
        Ok(reply)
    }

    /// Those of the claimed records that have parcels. The ones that wait are to be offered again.
    pub(super) async fn open_inboxes(
        &self,
        transaction: &mut Connection,
        records: &[u64],
    ) -> Result<Vec<u64>> {
        if records.is_empty() {
            return Ok(Vec::new());
        }
        let inboxes: Vec<(i64, i64)> = self
            .sql(
                "find parcels of claimed",
                "SELECT inbox, MAX(state) FROM parcels WHERE inbox IS NOT NULL AND inbox",
            )
            .among(records)
            .sql(" GROUP BY inbox")
            .all(transaction)
            .await?;
        let with_waiting: Vec<u64> = inboxes
            .iter()
            .filter(|(_, state)| *state > 0)
            .map(|(id, _)| id.cast_unsigned())
            .collect();
        self.offer_again(transaction, &with_waiting).await?;
        Ok(inboxes.iter().map(|(id, _)| id.cast_unsigned()).collect())
    }

    fn offers_for_zone(&self, lease: &Lease, request: &FetchRequest) -> Statement {
        self.sql("fetch parcels of records", "SELECT ")
            .sql(PARCEL_COLUMNS)
            .sql(", (SELECT claim FROM records WHERE id = inbox) FROM parcels WHERE inbox IS NOT NULL AND inbox")
            .among(&request.records)
            .sql(" AND state = 0 AND (SELECT COUNT(*) FROM records WHERE id = inbox AND zone = ? AND held_epoch = ?) = 1")
            .bind(lease.zone.as_str())
            .number(lease.epoch)
            .sql(" AND NOT (id")
            .among(&request.except)
            .sql(") ORDER BY sequence LIMIT ?")
            .bind(MAX_OFFERS as i64)
    }

    fn offers_for_shard(&self, lease: &Lease) -> Statement {
        self.sql("fetch parcels of keys", "SELECT ")
            .sql(PARCEL_COLUMNS)
            .sql(
                ", CAST(0 AS BIGINT) FROM parcels WHERE shard = ? AND shard <> '' AND state = 0
                 AND (SELECT epoch FROM zones WHERE name = ?) = ? ORDER BY sequence LIMIT ?",
            )
            .bind(lease.zone.as_str())
            .bind(lease.zone.as_str())
            .number(lease.epoch)
            .bind(MAX_OFFERS as i64)
    }
}
