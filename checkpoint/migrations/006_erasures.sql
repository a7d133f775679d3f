-- A row for each person who was forgotten. Package record/erasure describes the JSON, which names nobody.
CREATE TABLE erasures (
    receipt  TEXT PRIMARY KEY,
    version  INTEGER NOT NULL,
    finished BOOLEAN NOT NULL DEFAULT FALSE, -- the bytes have left the disk
    lifted   BOOLEAN NOT NULL DEFAULT FALSE,
    erasure  TEXT NOT NULL
);
