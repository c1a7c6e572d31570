//! Finds characters for the rules, by name or by id. A hidden one looks offline.

use std::collections::HashMap;

use throng_proto::v1::{CharacterSearch, FoundCharacter, FoundCharacters};
use throng_text::names;

use super::{Purpose, Result, Store};

const SELECT: &str = "SELECT id, name, name_key,
    (SELECT zone FROM records WHERE id = characters.id AND held_epoch <> 0
     AND held_epoch = (SELECT epoch FROM zones WHERE zones.name = records.zone)),
    (SELECT COUNT(*) FROM hidden_characters WHERE id = characters.id)
    FROM characters WHERE ";

impl Store {
    pub async fn search_characters(
        &self,
        searches: &[CharacterSearch],
    ) -> Result<Vec<FoundCharacters>> {
        let keys_of = |search: &CharacterSearch| match search.name.as_str() {
            "" => Vec::new(),
            name => names::typed_keys(name).to_vec(),
        };
        let keys: Vec<String> = searches.iter().flat_map(keys_of).collect();
        let ids: Vec<u64> = searches.iter().flat_map(|search| &search.records).copied().collect();
        let mut connection = self.connection(Purpose::Parties).await?;
        let mut rows: Vec<(i64, String, String, Option<String>, i64)> = Vec::new();
        if !keys.is_empty() {
            let select = self.sql("find characters by name", SELECT).sql("name_key");
            rows.extend(
                select.among_texts(keys.iter().map(String::as_str)).all(&mut connection).await?,
            );
        }
        if !ids.is_empty() {
            let select = self.sql("find characters by id", SELECT).sql("id");
            rows.extend(select.among(&ids).all(&mut connection).await?);
        }
        let (mut by_id, mut by_key) = (HashMap::new(), HashMap::new());
        for (id, name, key, zone, hidden) in rows {
            let (record, zone) =
                (id.cast_unsigned(), zone.filter(|_| hidden == 0).unwrap_or_default());
            by_id.insert(record, FoundCharacter { record, name, zone });
            by_key.insert(key, record);
        }
        let found = |search: &CharacterSearch| {
            let named = keys_of(search).iter().find_map(|key| by_key.get(key));
            let ids = named.into_iter().chain(&search.records);
            FoundCharacters { characters: ids.filter_map(|id| by_id.get(id).cloned()).collect() }
        };
        Ok(searches.iter().map(found).collect())
    }
}
