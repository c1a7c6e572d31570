CREATE TABLE parties (
    id      BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    -- An encoded Party.
    body    BYTEA NOT NULL
);

-- Which party each character is in. The bodies above say the same.
CREATE TABLE party_members (
    id    BIGINT PRIMARY KEY,
    party BIGINT NOT NULL
);
CREATE INDEX party_members_by_party ON party_members (party);

-- Invitations and party chat, until their zone asks for them.
CREATE TABLE letters (
    zone     TEXT NOT NULL,
    unix_ms  BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    -- An encoded Letter.
    body     BYTEA NOT NULL
);
CREATE INDEX letters_by_zone ON letters (zone);
