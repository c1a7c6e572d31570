-- One text for both databases: for SQLite, the binary column type is replaced by BLOB, and a
-- comment that is addressed to PostgreSQL is a statement there.

-- Processes of the zone service.
CREATE TABLE replicas (
    id       BIGINT PRIMARY KEY,
    address  TEXT NOT NULL,
    renewals BIGINT NOT NULL,
    draining BIGINT NOT NULL
);

-- Leases. A zone is free unless its replica is listed above.
CREATE TABLE zones (
    name        TEXT PRIMARY KEY,
    epoch       BIGINT NOT NULL DEFAULT 0,
    replica     BIGINT NOT NULL DEFAULT 0,
    -- The number of the lease's last commit, and its encoded CommitReply.
    last_commit BIGINT NOT NULL DEFAULT 0,
    last_reply  BYTEA NOT NULL
);

CREATE TABLE records (
    id             BIGINT PRIMARY KEY,
    kind           BIGINT NOT NULL,
    -- The only zone that may claim it.
    zone           TEXT NOT NULL,
    -- The epoch of the lease under which it is claimed, or 0 once it is released.
    held_epoch     BIGINT NOT NULL,
    claim          BIGINT NOT NULL,
    version        BIGINT NOT NULL,
    schema_version BIGINT NOT NULL,
    -- An encoded RecordBody.
    body           BYTEA NOT NULL
);
-- Room on each page lets a save leave the indexes alone.
-- PostgreSQL: ALTER TABLE records SET (fillfactor = 70);
CREATE INDEX records_of_zones ON records (zone, id) WHERE kind = 1;

CREATE TABLE characters (
    id       BIGINT PRIMARY KEY REFERENCES records (id) ON DELETE CASCADE,
    account  TEXT NOT NULL,
    -- Its place in the account's list, which also enforces the limit on characters.
    slot     BIGINT NOT NULL,
    name     TEXT NOT NULL,
    -- The name with case and compatibility forms folded.
    name_key TEXT NOT NULL UNIQUE,
    UNIQUE (account, slot)
);

CREATE TABLE audit (
    unix_ms  BIGINT NOT NULL,
    -- Orders the entries of one commit.
    sequence BIGINT NOT NULL,
    zone     TEXT NOT NULL,
    -- Record ids, or 0 for the world.
    giver    BIGINT NOT NULL,
    taker    BIGINT NOT NULL,
    what     TEXT NOT NULL
);
CREATE INDEX audit_by_giver ON audit (giver, unix_ms);
CREATE INDEX audit_by_taker ON audit (taker, unix_ms);

-- Queued saves that could not be written. Only the newest of each record is kept.
CREATE TABLE set_aside (
    name    TEXT PRIMARY KEY,
    unix_ms BIGINT NOT NULL,
    reason  TEXT NOT NULL,
    entry   BYTEA NOT NULL
);
