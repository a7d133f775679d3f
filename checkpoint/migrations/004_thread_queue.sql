-- The next fetch fills these in from the stored threads, with no request.
ALTER TABLE threads ADD COLUMN due_since INTEGER NOT NULL DEFAULT 0; -- Unix nanoseconds; 0 unless its conversation has changed
ALTER TABLE threads ADD COLUMN expected  INTEGER NOT NULL DEFAULT 0; -- messages, by the conversation's list record
ALTER TABLE threads ADD COLUMN messages  INTEGER NOT NULL DEFAULT 0;
ALTER TABLE threads ADD COLUMN newest_at INTEGER NOT NULL DEFAULT 0; -- of its newest message, in Unix seconds
ALTER TABLE threads ADD COLUMN size      INTEGER NOT NULL DEFAULT 0; -- bytes

-- Conversations that no list shows, and what Ody said when asked for them by id.
CREATE TABLE unlisted (
    id   TEXT PRIMARY KEY,
    gone BOOLEAN NOT NULL -- it answered 404
) WITHOUT ROWID;

-- Only the reason named the search terms that had reached the cap.
UPDATE streams SET progress = json_set(progress, '$.capped_terms', json(terms))
FROM (
    SELECT replace(substr(reason, instr(reason, '["')), '" "', '","') AS terms
    FROM (SELECT progress ->> 'reason' AS reason FROM streams WHERE name = 'messages')
    WHERE reason LIKE 'Ody''s search stops at 100 hits, and reached that for ["%'
)
WHERE name = 'messages' AND json_valid(terms);
