package sync

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"testing"

	"odysync/api/sandbox"
	"odysync/checkpoint"
)

func TestAFailedCommitIsNeverTakenForSuccess(t *testing.T) {
	for _, stream := range []string{contacts, conversations, calls, threads} {
		t.Run(stream, func(t *testing.T) {
			inWorld(t, sandbox.Options{}, func(w *world) {
				w.night()
				for _, list := range []string{contacts, conversations, calls} {
					w.Add(list, 20)
				}
				w.alter(`CREATE TRIGGER refuse BEFORE INSERT ON blocks WHEN new.stream = '` + stream + `' BEGIN SELECT RAISE(ABORT, 'no room'); END`)
				if err := w.try(); err == nil {
					t.Error("the fetch went well")
				}
				w.want(stream, 0, "no room")
				w.alter(`DROP TRIGGER refuse`)
				w.night()
				w.want(stream, 20, "")
			})
		})
	}
}

func TestADamagedBlockStopsOnlyItsStreamUntilAFullRun(t *testing.T) {
	const flipBody = `UPDATE bodies SET body = unhex('FF' || hex(body)) WHERE block = (SELECT min(id) FROM blocks WHERE stream = '%s')`
	for _, c := range []struct{ name, stream, damage, afterwards string }{
		{"contacts", contacts, flipBody, ""},
		{"the entries of contacts", contacts, `UPDATE blocks SET entries = unhex('FF' || hex(entries)) WHERE stream = '%s'`, ""},
		{"conversations", conversations, flipBody, ""},
		{"threads", threads, flipBody, ""},
		{"calls", calls, flipBody, "out of reach"},
	} {
		t.Run(c.name, func(t *testing.T) {
			inWorld(t, sandbox.Options{Contacts: 20, Conversations: 20, Calls: 20}, func(w *world) {
				w.night()
				w.alter(fmt.Sprintf(c.damage, c.stream))
				err := w.try()
				if _, named := errors.AsType[*checkpoint.DamageError](err); !named || !w.streams[c.stream].Damaged {
					t.Fatalf("the fetch returned %v, and the stream is %+v", err, w.streams[c.stream])
				}
				for _, other := range []string{contacts, calls} {
					if other != c.stream {
						w.want(other, 20, "")
					}
				}
				w.Full = true
				w.night()
				w.want(c.stream, 20, c.afterwards)
				w.wantEveryMessage()
			})
		})
	}
}

func TestStoredTimesInTheFutureAreNotBelieved(t *testing.T) {
	inWorld(t, sandbox.Options{Contacts: 5, Conversations: 50}, func(w *world) {
		w.night()
		const nextYear = `
			UPDATE threads SET asked_at = asked_at + 365 * 86400 * 1000000000;
			UPDATE streams SET progress = json_set(progress, '$.as_of', '2001-01-01T00:00:00Z', '$.reusable_until', '2001-01-01T00:00:00Z')`
		w.alter(nextYear)
		w.Streams = []string{contacts}
		w.night()
		w.wantRequests(contacts, 1)
		if got := w.streams[threads]; !got.AsOf.IsZero() || !got.OldestRead.IsZero() {
			t.Errorf("threads are as of %s, and the stalest was read at %s", got.AsOf, got.OldestRead)
		}
		w.Streams, w.Full = []string{conversations, threads}, true
		w.night()
		w.wantRequests(threads, 50)
	})
}

// The fixture is what release 0.1.0 stored of the workspace below: a whole fetch with
// two capped searches, and then the first page of another sweep. It is never to be made anew.
func TestTheFirstNightAfterAnUpgrade(t *testing.T) {
	inWorld(t, sandbox.Options{}, func(w *world) {
		packed, err := os.ReadFile("testdata/state-0.1.0.db.gz")
		w.check(err)
		unpacker, err := gzip.NewReader(bytes.NewReader(packed))
		w.check(err)
		stored, err := io.ReadAll(unpacker)
		w.check(errors.Join(err, os.WriteFile(w.path, stored, 0o600)))

		state, err := checkpoint.OpenReadOnly(t.Context(), w.path)
		w.check(err)
		snapshot, err := state.Snapshot(t.Context())
		w.check(err)
		for _, stream := range snapshot.Streams {
			if stream.Name == threads && (*stream.Messages != 3 || strings.Count(stream.Reason, "more pages") != 1) {
				t.Errorf("unmigrated, threads have %d messages and the reason %q", *stream.Messages, stream.Reason)
			}
		}
		w.check(errors.Join(snapshot.Close(), state.Close()))
		if after, _ := os.ReadFile(w.path); !bytes.Equal(after, stored) {
			t.Error("looking at the state changed it")
		}

		page := func(next string, ids ...string) string {
			for i, id := range ids {
				ids[i] = fmt.Sprintf(`{"photo":"https://files.example/%s.jpg?X-Amz-Signature=new","id":%q}`, id, id)
			}
			return fmt.Sprintf(`{"conversations":[%s],"nextCursor":%s}`, strings.Join(ids, ","), next)
		}
		replies := map[string]string{
			"conversations":       page(`"second"`, "quiet0", "quiet1", "quiet2", "quiet3"),
			"conversationssecond": page(`null`, "whole", "capped", "paged"),
			"search":              `{"messages":[]}`,
			"quiet0":              `{"messages":[]}`,
			"paged":               `{"messages":[{"id":"c2","body":"Hi"}],"nextCursor":"older"}`,
			"pagedolder":          `{"messages":[{"id":"c1","body":"Hello"}],"nextCursor":null}`,
		}
		w.answer = func(out http.ResponseWriter, r *http.Request) bool {
			_, _ = io.WriteString(out, replies[path.Base(r.URL.Path)+r.URL.Query().Get("cursor")])
			return true
		}
		w.Streams, w.Search = []string{conversations, threads, messages}, []string{"other"}
		w.night()
		w.wantAsked("paged", "paged", "quiet0") // two pages, and the rotation
		w.wantNoChange(conversations, messages)
		w.want(conversations, 7, "")
		w.want(threads, 7, "counts more messages (total) than it returns for 1 of the conversations, such as capped")
		w.want(messages, 1, `["a b" "say \"hi\""]`)
		w.wantMessages(4)
	})
}
