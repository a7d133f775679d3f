-- A capped reply shared no message with the one before, so some may have passed out of reach.
ALTER TABLE threads ADD COLUMN gap BOOLEAN NOT NULL DEFAULT FALSE;
