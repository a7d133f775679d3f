-- One row. version counts the commits that changed a record.
CREATE TABLE state (
    id      TEXT NOT NULL,
    version INTEGER NOT NULL DEFAULT 0,
    account TEXT NOT NULL DEFAULT ''
);
INSERT INTO state (id) VALUES (lower(hex(randomblob(8))));

CREATE TABLE streams (
    name     TEXT PRIMARY KEY,
    progress TEXT NOT NULL
);

-- Records are appended in blocks; block.go describes the two blobs.
-- The entries stand apart from the bodies because only they are ever updated.
CREATE TABLE blocks (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    stream  TEXT NOT NULL,
    newest  INTEGER NOT NULL, -- the highest version among the entries
    live    INTEGER NOT NULL, -- records neither replaced nor deleted
    size    INTEGER NOT NULL, -- bytes of JSON in the body
    waste   INTEGER NOT NULL, -- how many of those are replaced
    entries BLOB NOT NULL
);
CREATE INDEX blocks_by_stream ON blocks (stream, id, newest, live, size, waste);

CREATE TABLE bodies (
    block INTEGER PRIMARY KEY REFERENCES blocks ON DELETE CASCADE,
    body  BLOB NOT NULL
);

-- The keys of the records that an unfinished sweep has met, a row per commit.
CREATE TABLE seen (
    stream TEXT NOT NULL,
    sweep  INTEGER NOT NULL,
    keys   BLOB NOT NULL
);

CREATE TABLE threads (
    id       TEXT PRIMARY KEY,
    under    INTEGER NOT NULL, -- digest of the conversation's list record
    failed   BOOLEAN NOT NULL,
    asked_at INTEGER NOT NULL, -- Unix nanoseconds
    flaw     TEXT NOT NULL
) WITHOUT ROWID;

CREATE TABLE holes (
    stream   TEXT NOT NULL,
    found_at TIMESTAMP NOT NULL,
    reported BOOLEAN NOT NULL DEFAULT FALSE
);

CREATE TABLE runs (
    id         TEXT PRIMARY KEY,
    command    TEXT NOT NULL,
    started_at TIMESTAMP NOT NULL,
    ended_at   TIMESTAMP,
    exit_code  INTEGER,
    problem    TEXT NOT NULL DEFAULT ''
);

CREATE TABLE marks (
    run     TEXT PRIMARY KEY,
    version INTEGER NOT NULL
);

CREATE TABLE destinations (
    name         TEXT PRIMARY KEY,
    run          TEXT NOT NULL REFERENCES marks,
    published_at TIMESTAMP NOT NULL
);
