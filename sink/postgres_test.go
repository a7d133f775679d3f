package sink_test

import (
	"net/url"
	"testing"
)

func TestATriggerMayWriteToAUsersTableWithOneOfOurNames(t *testing.T) {
	forEach(t, []string{"postgres"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		w.publish()
		theirs := uniqueName()
		w.Cleanup(func() { w.db.MustExec(`DROP SCHEMA ` + theirs + ` CASCADE`) })
		w.db.MustExec(`
			CREATE SCHEMA ` + theirs + `;
			CREATE TABLE ` + theirs + `.contacts (id text);
			CREATE FUNCTION copied() RETURNS trigger LANGUAGE plpgsql SET search_path = ` + theirs + ` AS $$
			BEGIN INSERT INTO contacts (id) VALUES (NEW.id); RETURN NEW; END $$;
			CREATE TRIGGER copied AFTER INSERT ON contacts FOR EACH ROW EXECUTE FUNCTION copied()`)
		w.put("contacts", `{"id":"b"}`)
		w.publish()
		w.selects(`SELECT id FROM `+theirs+`.contacts`, row{"id": "b"})
	})
}

// inNewDatabase points a world at a database of its own, which is created with the given options.
func (w *world) inNewDatabase(options string) {
	name := uniqueName()
	w.db.MustExec(`CREATE DATABASE ` + name + ` TEMPLATE template0 ` + options)
	w.Cleanup(func() { w.db.MustExec(`DROP DATABASE ` + name + ` WITH (FORCE)`) })
	at := must(url.Parse(w.spec))
	at.Path = name
	w.To = []string{at.String()}
}

func TestALoadOutlastsAStatementTimeout(t *testing.T) {
	forEach(t, []string{"postgres"}, func(w *world) {
		w.put("contacts", `{"id":"a"}`)
		w.publish()
		w.db.MustExec(`
			CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(1.5); RETURN NEW; END $$;
			CREATE TRIGGER slow BEFORE INSERT ON contacts FOR EACH ROW EXECUTE FUNCTION slow()`)
		w.To[0] += "&statement_timeout=1000"
		w.put("contacts", `{"id":"b"}`)
		w.publish()
		w.holds("contacts", row{"id": "a"}, row{"id": "b"})
	})
}

func TestParametersThatOtherClientsTake(t *testing.T) {
	for _, c := range []struct{ name, parameters, refusal string }{
		{"keepalives", "keepalives=1&keepalives_idle=30&keepalives_interval=10&keepalives_count=5", ""},
		{"no GSSAPI", "gssencmode=disable", ""},
		{"a pooler", "pgbouncer=true", ""},
		{"GSSAPI required", "gssencmode=require", "sslmode=verify-full"},
		{"unknown to all", "colour=blue", `"colour" (SQLSTATE 42704): remove that parameter`},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, newTarget(t, "postgres"))
			w.put("contacts", `{"id":"a"}`)
			w.To[0] += "&" + c.parameters
			if c.refusal != "" {
				w.refuses(c.refusal)
				return
			}
			w.publish()
			w.holds("contacts", row{"id": "a"})
		})
	}
}

func TestADatabaseThatCannotHoldACharacterSaysSo(t *testing.T) {
	forEach(t, []string{"postgres"}, func(w *world) {
		w.inNewDatabase(`ENCODING 'WIN1252'`)
		w.put("contacts", `{"id":"a","firstName":"Zoë"}`)
		first := w.publish().Manifest
		for _, name := range []string{`"😀"`, `"\ud83d\ude00"`} {
			w.put("contacts", `{"id":"b","names":[`+name+`]}`)
			_, err := w.try()
			wantError(w, err, "created with ENCODING 'UTF8'")
			equal(w, "run", w.manifest().Run, first.Run)
		}
	})
}
