-- Times are Unix milliseconds, and 0 stands for none.

-- A rehearsal has a ledger of its own, so it never counts as the real thing.
CREATE TABLE ledgers (
    id     INTEGER PRIMARY KEY,
    vendor TEXT NOT NULL,
    origin TEXT NOT NULL,
    mode   TEXT NOT NULL,
    UNIQUE (vendor, origin, mode)
) STRICT;

CREATE TABLE submissions (
    id          INTEGER PRIMARY KEY,
    ledger      INTEGER NOT NULL REFERENCES ledgers,
    key         TEXT NOT NULL,
    batch       TEXT NOT NULL,
    content     BLOB NOT NULL, -- fingerprint of the whole row: tells an edit
    subject     BLOB NOT NULL, -- fingerprint of what must not happen twice: tells a repeat
    outcome     TEXT NOT NULL DEFAULT 'pending',
    doubt       TEXT NOT NULL DEFAULT '',
    resends     INTEGER NOT NULL DEFAULT 0,
    account     TEXT NOT NULL DEFAULT '',
    first_at    INTEGER NOT NULL DEFAULT 0,
    last_at     INTEGER NOT NULL DEFAULT 0,
    vendor_id   TEXT NOT NULL DEFAULT '',
    request_id  TEXT NOT NULL DEFAULT '',
    detail      TEXT NOT NULL DEFAULT '',
    -- The result of an identity check.
    status      TEXT NOT NULL DEFAULT '',
    reason_code TEXT NOT NULL DEFAULT '',
    stage       INTEGER NOT NULL DEFAULT 0,
    attempt     INTEGER NOT NULL DEFAULT 0,
    status_at   INTEGER NOT NULL DEFAULT 0,
    polled_at   INTEGER NOT NULL DEFAULT 0,
    UNIQUE (ledger, key)
) STRICT;
CREATE INDEX submissions_by_subject ON submissions (ledger, subject, last_at) WHERE outcome IN ('done', 'unknown', 'skipped');
CREATE INDEX submissions_by_check ON submissions (vendor_id) WHERE status != '';

-- The exact bytes of each unknown submission, deleted once it is settled.
CREATE TABLE submission_bodies (
    submission INTEGER PRIMARY KEY,
    body       BLOB NOT NULL
) STRICT;

-- A webhook may come before the answer to its submission has been stored.
CREATE TABLE webhooks (
    delivery    TEXT PRIMARY KEY,
    received_at INTEGER NOT NULL,
    vendor_id   TEXT NOT NULL,
    status      TEXT NOT NULL,
    reason_code TEXT NOT NULL,
    stage       INTEGER NOT NULL,
    attempt     INTEGER NOT NULL,
    status_at   INTEGER NOT NULL
) STRICT;
CREATE INDEX webhooks_by_check ON webhooks (vendor_id);
CREATE INDEX webhooks_by_age ON webhooks (received_at);
