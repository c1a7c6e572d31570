//! Carries out what a zone or a shard asks beside claims, commits and parties.

use throng_proto::v1::{
    Done, KeyedRecords, SearchResults, ZoneCall, ZoneNews, ZoneReply, zone_call, zone_reply::Kind,
};

use crate::store::{Store, StoreError};

/// Also returns the news to be pushed. A call of an unknown kind gets an empty reply.
pub async fn carry_out(
    store: &Store,
    call: ZoneCall,
) -> Result<(ZoneReply, Vec<ZoneNews>), StoreError> {
    let mut news = Vec::new();
    let kind = match call.kind {
        Some(zone_call::Kind::Fetch(request)) => {
            Some(Kind::Fetched(store.fetch(&call.lease.unwrap_or_default(), &request).await?))
        }
        Some(zone_call::Kind::Load(keys)) => {
            Some(Kind::Loaded(KeyedRecords { records: store.keyed_records(&keys.keys).await? }))
        }
        Some(zone_call::Kind::Search(request)) => Some(Kind::Found(SearchResults {
            results: store.search_characters(&request.searches).await?,
        })),
        Some(zone_call::Kind::Relay(batch)) => {
            news = batch.news;
            Some(Kind::Relayed(Done {}))
        }
        None => None,
    };
    Ok((ZoneReply { kind }, news))
}
