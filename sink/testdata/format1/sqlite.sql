BEGIN TRANSACTION;
CREATE TABLE "_runs" (sequence INTEGER PRIMARY KEY, run TEXT NOT NULL, state TEXT NOT NULL, published_at TIMESTAMP NOT NULL, manifest JSON NOT NULL, CONSTRAINT made_by_odysync CHECK (1 = 1));
INSERT INTO "_runs" VALUES(1,'20270102T020000Z-0001','0123456789abcdef','2027-01-02T18:40:36Z','{"format":1,"run":"20270102T020000Z-0001","state":"0123456789abcdef","sequence":1,"published_at":"2027-01-02T18:40:36Z","redaction":{"hash":["threads.thread.messages.body"],"key_check":"1ecccdf6"},"streams":{"calls":{"records":0,"coverage":"skipped","reason":"not fetched yet","added":0,"changed":0,"deleted":0},"contacts":{"records":2,"coverage":"complete","added":2,"changed":0,"deleted":0,"columns":[{"name":"id","type":"text"},{"name":"Email","type":"text"},{"name":"email_2","type":"text","field":"email"},{"name":"visits","type":"integer"},{"name":"seen","type":"timestamp"}]},"conversations":{"records":0,"coverage":"skipped","reason":"not fetched yet","added":0,"changed":0,"deleted":0},"messages":{"records":0,"coverage":"skipped","reason":"not fetched yet","added":0,"changed":0,"deleted":0},"thread_messages":{"records":2,"coverage":"complete","columns":[{"name":"id","type":"text"},{"name":"conversation_id","type":"text"},{"name":"body","type":"text"}]},"threads":{"records":1,"coverage":"complete","added":1,"changed":0,"deleted":0,"columns":[{"name":"id","type":"text"},{"name":"thread","type":"json"}]}}}');
CREATE TABLE "_tables" (name TEXT PRIMARY KEY, card TEXT NOT NULL, CONSTRAINT made_by_odysync CHECK (1 = 1));
INSERT INTO "_tables" VALUES('contacts','{"table":{"name":"contacts","stream":"contacts","columns":[{"name":"Email","field":"Email","type":"text"},{"name":"email_2","field":"email","type":"text"},{"name":"visits","field":"visits","type":"integer"},{"name":"seen","field":"seen","type":"timestamp"}]}}');
INSERT INTO "_tables" VALUES('threads','{"table":{"name":"threads","stream":"threads","columns":[{"name":"thread","field":"thread","type":"json"}]}}');
INSERT INTO "_tables" VALUES('thread_messages','{"table":{"name":"thread_messages","stream":"threads","array":"messages","columns":[{"name":"body","field":"body","type":"text"}]}}');
CREATE TABLE "contacts" (
 "id"	TEXT,
 "Email"	TEXT,
 "email_2"	TEXT,
 "visits"	INTEGER,
 "seen"	TIMESTAMP,
 "_raw"	JSON,
 "_deleted_at"	TIMESTAMP,
 CONSTRAINT made_by_odysync CHECK (1 = 1),
 PRIMARY KEY ("id"));
INSERT INTO "contacts" VALUES('a','a@example.com','b@example.com',7,'2027-01-02T03:04:05Z','{"id":"a","Email":"a@example.com","email":"b@example.com","visits":7,"seen":"2027-01-02T03:04:05Z"}',NULL);
INSERT INTO "contacts" VALUES('b',NULL,NULL,1,NULL,'{"id":"b","visits":1}',NULL);
INSERT INTO "contacts" VALUES('c',NULL,NULL,NULL,NULL,'{"id":"c"}','2027-01-02T18:40:36Z');
CREATE TABLE "thread_messages" (
 "id"	TEXT,
 "conversation_id"	TEXT,
 "body"	TEXT,
 "_raw"	JSON,
 "_deleted_at"	TIMESTAMP,
 CONSTRAINT made_by_odysync CHECK (1 = 1),
 PRIMARY KEY ("conversation_id","id"));
INSERT INTO "thread_messages" VALUES('m1','t','9307b3b915efb5171ff14d8cb55fbcc798c6c0ef1456d66ded1a6aa723a58b7b','{"id":"m1","body":"9307b3b915efb5171ff14d8cb55fbcc798c6c0ef1456d66ded1a6aa723a58b7b"}',NULL);
INSERT INTO "thread_messages" VALUES('sha256:658142d2ad7fab292b22641db790f44e274b43928cc2b2376a217f90db69f5f9','t','6a05dd18188a62932d0f71ba0b1693ae7d5b765526b621a4e08e9757d7cc3041','{"body":"6a05dd18188a62932d0f71ba0b1693ae7d5b765526b621a4e08e9757d7cc3041"}',NULL);
CREATE TABLE "threads" (
 "id"	TEXT,
 "thread"	JSON,
 "_raw"	JSON,
 "_deleted_at"	TIMESTAMP,
 CONSTRAINT made_by_odysync CHECK (1 = 1),
 PRIMARY KEY ("id"));
INSERT INTO "threads" VALUES('t','{"messages":[{"id":"m1","body":"9307b3b915efb5171ff14d8cb55fbcc798c6c0ef1456d66ded1a6aa723a58b7b"},{"body":"6a05dd18188a62932d0f71ba0b1693ae7d5b765526b621a4e08e9757d7cc3041"}]}','{"id":"t","thread":{"messages":[{"id":"m1","body":"9307b3b915efb5171ff14d8cb55fbcc798c6c0ef1456d66ded1a6aa723a58b7b"},{"body":"6a05dd18188a62932d0f71ba0b1693ae7d5b765526b621a4e08e9757d7cc3041"}]}}',NULL);
COMMIT;
