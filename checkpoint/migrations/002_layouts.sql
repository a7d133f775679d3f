-- Each stream's columns, worked out from its records up to a version.
CREATE TABLE layouts (
    stream  TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    layout  TEXT NOT NULL
);
