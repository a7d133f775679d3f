CREATE SCHEMA fixture_schema;
CREATE TABLE fixture_schema._runs (
    sequence integer NOT NULL,
    run text NOT NULL,
    state text NOT NULL,
    published_at timestamp with time zone NOT NULL,
    manifest jsonb NOT NULL,
    CONSTRAINT made_by_odysync CHECK ((1 = 1))
);
CREATE TABLE fixture_schema._tables (
    name text NOT NULL,
    card text NOT NULL,
    CONSTRAINT made_by_odysync CHECK ((1 = 1))
);
CREATE TABLE fixture_schema.contacts (
    id text NOT NULL,
    "Email" text,
    email_2 text,
    visits bigint,
    seen timestamp with time zone,
    _raw jsonb,
    _deleted_at timestamp with time zone,
    CONSTRAINT made_by_odysync CHECK ((1 = 1))
);
CREATE TABLE fixture_schema.thread_messages (
    id text NOT NULL,
    conversation_id text NOT NULL,
    body text,
    _raw jsonb,
    _deleted_at timestamp with time zone,
    CONSTRAINT made_by_odysync CHECK ((1 = 1))
);
CREATE TABLE fixture_schema.threads (
    id text NOT NULL,
    thread jsonb,
    _raw jsonb,
    _deleted_at timestamp with time zone,
    CONSTRAINT made_by_odysync CHECK ((1 = 1))
);
INSERT INTO fixture_schema._runs VALUES (1, '20270102T020000Z-0001', '0123456789abcdef', '2027-01-02 18:40:36+00', '{"run": "20270102T020000Z-0001", "state": "0123456789abcdef", "format": 1, "streams": {"calls": {"added": 0, "reason": "not fetched yet", "changed": 0, "deleted": 0, "records": 0, "coverage": "skipped"}, "threads": {"added": 1, "changed": 0, "columns": [{"name": "id", "type": "text"}, {"name": "thread", "type": "json"}], "deleted": 0, "records": 1, "coverage": "complete"}, "contacts": {"added": 2, "changed": 0, "columns": [{"name": "id", "type": "text"}, {"name": "Email", "type": "text"}, {"name": "email_2", "type": "text", "field": "email"}, {"name": "visits", "type": "integer"}, {"name": "seen", "type": "timestamp"}], "deleted": 0, "records": 2, "coverage": "complete"}, "messages": {"added": 0, "reason": "not fetched yet", "changed": 0, "deleted": 0, "records": 0, "coverage": "skipped"}, "conversations": {"added": 0, "reason": "not fetched yet", "changed": 0, "deleted": 0, "records": 0, "coverage": "skipped"}, "thread_messages": {"columns": [{"name": "id", "type": "text"}, {"name": "conversation_id", "type": "text"}, {"name": "body", "type": "text"}], "records": 2, "coverage": "complete"}}, "sequence": 1, "redaction": {"hash": ["threads.thread.messages.body"], "key_check": "1ecccdf6"}, "published_at": "2027-01-02T18:40:36Z"}');
INSERT INTO fixture_schema._tables VALUES ('contacts', '{"table":{"name":"contacts","stream":"contacts","columns":[{"name":"Email","field":"Email","type":"text"},{"name":"email_2","field":"email","type":"text"},{"name":"visits","field":"visits","type":"integer"},{"name":"seen","field":"seen","type":"timestamp"}]}}');
INSERT INTO fixture_schema._tables VALUES ('threads', '{"table":{"name":"threads","stream":"threads","columns":[{"name":"thread","field":"thread","type":"json"}]}}');
INSERT INTO fixture_schema._tables VALUES ('thread_messages', '{"table":{"name":"thread_messages","stream":"threads","array":"messages","columns":[{"name":"body","field":"body","type":"text"}]}}');
INSERT INTO fixture_schema.contacts VALUES ('a', 'a@example.com', 'b@example.com', 7, '2027-01-02 03:04:05+00', '{"id": "a", "seen": "2027-01-02T03:04:05Z", "Email": "a@example.com", "email": "b@example.com", "visits": 7}', NULL);
INSERT INTO fixture_schema.contacts VALUES ('b', NULL, NULL, 1, NULL, '{"id": "b", "visits": 1}', NULL);
INSERT INTO fixture_schema.contacts VALUES ('c', NULL, NULL, NULL, NULL, '{"id": "c"}', '2027-01-02 18:40:36+00');
INSERT INTO fixture_schema.thread_messages VALUES ('m1', 't', '9307b3b915efb5171ff14d8cb55fbcc798c6c0ef1456d66ded1a6aa723a58b7b', '{"id": "m1", "body": "9307b3b915efb5171ff14d8cb55fbcc798c6c0ef1456d66ded1a6aa723a58b7b"}', NULL);
INSERT INTO fixture_schema.thread_messages VALUES ('sha256:658142d2ad7fab292b22641db790f44e274b43928cc2b2376a217f90db69f5f9', 't', '6a05dd18188a62932d0f71ba0b1693ae7d5b765526b621a4e08e9757d7cc3041', '{"body": "6a05dd18188a62932d0f71ba0b1693ae7d5b765526b621a4e08e9757d7cc3041"}', NULL);
INSERT INTO fixture_schema.threads VALUES ('t', '{"messages": [{"id": "m1", "body": "9307b3b915efb5171ff14d8cb55fbcc798c6c0ef1456d66ded1a6aa723a58b7b"}, {"body": "6a05dd18188a62932d0f71ba0b1693ae7d5b765526b621a4e08e9757d7cc3041"}]}', '{"id": "t", "thread": {"messages": [{"id": "m1", "body": "9307b3b915efb5171ff14d8cb55fbcc798c6c0ef1456d66ded1a6aa723a58b7b"}, {"body": "6a05dd18188a62932d0f71ba0b1693ae7d5b765526b621a4e08e9757d7cc3041"}]}}', NULL);
ALTER TABLE ONLY fixture_schema._runs
    ADD CONSTRAINT _runs_pkey PRIMARY KEY (sequence);
ALTER TABLE ONLY fixture_schema._tables
    ADD CONSTRAINT _tables_pkey PRIMARY KEY (name);
ALTER TABLE ONLY fixture_schema.contacts
    ADD CONSTRAINT contacts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY fixture_schema.thread_messages
    ADD CONSTRAINT thread_messages_pkey PRIMARY KEY (conversation_id, id);
ALTER TABLE ONLY fixture_schema.threads
    ADD CONSTRAINT threads_pkey PRIMARY KEY (id);
