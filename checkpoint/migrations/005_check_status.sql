-- What the check itself found, which a reviewer's decision may overrule in status.
ALTER TABLE submissions ADD COLUMN check_status TEXT NOT NULL DEFAULT '';
ALTER TABLE webhooks ADD COLUMN check_status TEXT NOT NULL DEFAULT '';
