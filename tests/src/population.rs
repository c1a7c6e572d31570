//! Fills a migrated PostgreSQL database as years of play would, far faster than play could.

use prost::Message;
use throng_proto::{RECORD_FORMAT, v1::RecordBody};

use crate::servers::Postgres;

/// Character `n`, from 1, has the id `FIRST_ID + n`, the name "Stored n" and the account "stored n".
/// Corpses follow the characters.
pub const FIRST_ID: u64 = 1 << 40;

/// Where the corpses lie. No world has it, so no zone tries to read them.
pub const CORPSE_ZONE: &str = "stored corpses";

/// Stores this many unborn characters in `zone`. For every ten there are also a party of two, a
/// corpse and two audit entries. The parties' bodies are empty, so they count as ended when read.
pub async fn fill(postgres: &Postgres, zone: &str, characters: u64) {
    let body = RecordBody { format: RECORD_FORMAT, unborn: true, ..Default::default() };
    let body: String = body.encode_to_vec().iter().map(|byte| format!("{byte:02x}")).collect();
    let tenth = characters / 10;
    let records = format!(
        "INSERT INTO records SELECT {FIRST_ID} + n, 0, '{zone}', 0, 0, 1, 0, '\\x{body}'
         FROM generate_series(1, {characters}) n;
         INSERT INTO records SELECT {FIRST_ID} + {characters} + n, 1, '{CORPSE_ZONE}', 0, 1, 1, 0, '\\x{body}'
         FROM generate_series(1, {tenth}) n;
         INSERT INTO audit SELECT n, 0, '{zone}', {FIRST_ID} + n, {FIRST_ID} + 1, 'a gift'
         FROM generate_series(1, 2 * {tenth}) n;
         INSERT INTO parties SELECT {FIRST_ID} + n, 1, '' FROM generate_series(1, {tenth}) n;
         INSERT INTO party_members SELECT {FIRST_ID} + n, {FIRST_ID} + (n + 1) / 2
         FROM generate_series(1, 2 * {tenth}) n;
         ANALYZE records, audit, parties, party_members"
    );
    // The role turns off the check of each row's record, which would take most of the time.
    let names = format!(
        "SET session_replication_role = replica;
         INSERT INTO characters SELECT {FIRST_ID} + n, 'stored ' || n, 0, 'Stored ' || n, 'stored ' || n
         FROM generate_series(1, {characters}) n;
         ANALYZE characters"
    );
    tokio::join!(postgres.sql(&records), postgres.sql(&names));
}

/// Gives the first so many of those characters a row in each table of names, bans and history.
pub async fn fill_history(postgres: &Postgres, characters: u64) {
    let each = format!("FROM generate_series(1, {characters}) n");
    let statements = format!(
        "SET session_replication_role = replica;
         INSERT INTO name_skeletons SELECT {FIRST_ID} + n, 'Stored ' || n, 'stored ' || n, 'STORED ' || n, 0 {each};
         INSERT INTO bans SELECT 'banned ' || n, n, 0, 'a reason', 'gm' {each};
         INSERT INTO deleted_characters SELECT 2 * {FIRST_ID} + n, n, 'gone', 'Gone ' || n, 'gone ' || n, 'a', 1, 1, 0, '' {each};
         INSERT INTO restore_points SELECT {FIRST_ID} + n, n, 'a', 0, '' {each};
         INSERT INTO transfers SELECT {FIRST_ID} + n, 1, n, 0 {each};
         ANALYZE name_skeletons, bans, deleted_characters, restore_points, transfers"
    );
    postgres.sql(&statements).await;
}

/// Gives each of the first so many of those characters an empty parcel from the world, and every tenth a bank.
pub async fn fill_parcels(postgres: &Postgres, characters: u64) {
    let tenth = characters / 10;
    let statements = format!(
        "SET session_replication_role = replica;
         INSERT INTO parcels SELECT {FIRST_ID} + n, n, (n % 10 = 0)::int, {FIRST_ID} + n, '', {FIRST_ID} + n, '', 0, '', 0, n, 1, '', '', ''
         FROM generate_series(1, {characters}) n;
         INSERT INTO records SELECT 3 * {FIRST_ID} + n, 2, '#' || n % 16, 0, 1, 1, 1, '\\x080110014a00' FROM generate_series(1, {tenth}) n;
         INSERT INTO record_keys SELECT 'bank:stored ' || n, 3 * {FIRST_ID} + n, '#' || n % 16, 4000000000000 + n FROM generate_series(1, {tenth}) n;
         ANALYZE parcels, record_keys"
    );
    postgres.sql(&statements).await;
}
