-- The keys of the records of kind 2, whose zone is their shard.
CREATE TABLE record_keys (
    key         TEXT PRIMARY KEY,
    id          BIGINT NOT NULL UNIQUE REFERENCES records (id) ON DELETE CASCADE,
    shard       TEXT NOT NULL,
    -- When the shard is to look at the timers in its body, or 0.
    due_unix_ms BIGINT NOT NULL
);
-- PostgreSQL: ALTER TABLE record_keys ALTER key TYPE TEXT COLLATE "C";
CREATE INDEX record_keys_by_timer ON record_keys (shard, due_unix_ms) WHERE due_unix_ms > 0;

CREATE TABLE parcels (
    id             BIGINT PRIMARY KEY,
    -- Higher than that of every parcel which was there for the same receiver when it came.
    sequence       BIGINT NOT NULL,
    -- 0 is to be offered, 1 is left waiting by its receiver, and 2 is set aside.
    state          BIGINT NOT NULL,
    -- Who is to be offered it: a record, or the shard of a key. One that is set aside has neither. Any
    -- other that has neither has lost its receiver, whichever release deleted that, and is to go back.
    inbox          BIGINT REFERENCES records (id) ON DELETE SET NULL,
    shard          TEXT NOT NULL,
    -- Each side is a record's id or a key. With neither, it is the world.
    receiver       BIGINT NOT NULL,
    receiver_key   TEXT NOT NULL,
    sender         BIGINT NOT NULL,
    sender_key     TEXT NOT NULL,
    returned       BIGINT NOT NULL,
    unix_ms        BIGINT NOT NULL,
    schema_version BIGINT NOT NULL,
    traceparent    TEXT NOT NULL,
    data           BYTEA NOT NULL,
    reason         TEXT NOT NULL,
    singly         BIGINT NOT NULL DEFAULT 0,
    failures       BIGINT NOT NULL DEFAULT 0
);
-- PostgreSQL: ALTER TABLE parcels ALTER receiver_key TYPE TEXT COLLATE "C";
-- Most rows live for moments. Vacuuming must not wait for a share of those that wait for months.
-- PostgreSQL: ALTER TABLE parcels SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 20000);
CREATE INDEX parcels_of_records ON parcels (inbox, state, sequence) WHERE inbox IS NOT NULL;
CREATE INDEX parcels_of_shards ON parcels (shard, state, sequence) WHERE shard <> '';
CREATE INDEX parcels_of_keys ON parcels (receiver_key, sequence) WHERE receiver_key <> '';
CREATE INDEX parcels_held_up ON parcels (state, sequence) WHERE state > 0;
CREATE INDEX parcels_without_receiver ON parcels (sequence) WHERE inbox IS NULL AND shard = '' AND state < 2;

-- The idempotency keys of parcels from the world.
CREATE TABLE grants (
    key     TEXT PRIMARY KEY,
    unix_ms BIGINT NOT NULL,
    -- SHA-256 of the receiver as it was given, a zero byte, and the data.
    digest  BYTEA NOT NULL,
    parcel  BIGINT NOT NULL
);
CREATE INDEX grants_by_time ON grants (unix_ms);

-- Live copies of instanced zones. Each has a row in zones too.
CREATE TABLE instances (
    name     TEXT PRIMARY KEY,
    template TEXT NOT NULL,
    key      TEXT NOT NULL,
    unix_ms  BIGINT NOT NULL,
    UNIQUE (template, key)
);

-- Characters that were sent to a copy, and entities that were sent from one to its exit. One is still on
-- its way while its record has this claim.
CREATE TABLE arrivals (
    zone    TEXT NOT NULL,
    record  BIGINT NOT NULL,
    claim   BIGINT NOT NULL,
    unix_ms BIGINT NOT NULL,
    PRIMARY KEY (zone, record)
);

-- A Dealing.Kind, and the keyed record on the other side.
ALTER TABLE transfers ADD COLUMN kind BIGINT NOT NULL DEFAULT 0;
ALTER TABLE transfers ADD COLUMN other_key TEXT NOT NULL DEFAULT '';
