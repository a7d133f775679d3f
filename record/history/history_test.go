package history_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
	"odysync/record"
	"odysync/record/history"
)

// workspace is each stream's records. A thread is its conversation's id, a space and Ody's reply.
type workspace map[string][]string

func (w workspace) source(_ context.Context, stream string, visit func(history.Stored) error) error {
	for _, json := range w[stream] {
		json = asServed(json)
		r := record.Record{ID: gjson.Get(json, "id").String(), JSON: []byte(json)}
		if stream == record.Threads {
			id, reply, _ := strings.Cut(json, " ")
			r = record.Record{ID: id, JSON: (*record.Reader)(nil).ThreadRecord(id, []byte(reply), nil)}
		}
		if err := visit(history.Stored{Record: r}); err != nil {
			return err
		}
	}
	return nil
}

func (w workspace) read(t *testing.T) *history.History {
	t.Helper()
	h, err := history.Read(t.Context(), w.source, history.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func phonesOf(people []history.Person) (phones []string) {
	for _, person := range people {
		phones = append(phones, person.Phone)
	}
	return slices.Sorted(slices.Values(phones))
}

func TestEveryShapeReadsAsTheSameBusiness(t *testing.T) {
	for _, shape := range sandbox.Shapes {
		t.Run(string(shape), func(t *testing.T) {
			ody := sandbox.New(sandbox.Options{Seed: 3, Shape: shape, Contacts: 80, Conversations: 60, Calls: 60, Media: sandbox.MediaOptions{Links: sandbox.SignedLinks, Decoys: true}})
			w := workspace{}
			for _, stream := range []string{record.Contacts, record.Conversations, record.Calls} {
				w[stream] = slices.Collect(maps.Values(ody.Truth(stream)))
			}
			for id, reply := range ody.Truth(record.Threads) {
				w[record.Threads] = append(w[record.Threads], id+" "+reply)
			}
			h := w.read(t)
			equal(t, h.OwnNumbers, []string{sandbox.BusinessNumber})
			equal(t, h.Unanswered, nil)

			got, want := map[string]string{}, map[string]string{}
			for _, p := range ody.People() {
				want[p.ID] = fmt.Sprint(strings.TrimSpace(p.FirstName+" "+p.LastName), p.Company, p.Numbers, p.Email, p.OptedOut, p.Photo != "")
			}
			err := h.EachContact(t.Context(), func(c history.Contact) error {
				var phones []string
				for _, phone := range c.Phones {
					phones = append(phones, phone.Value)
				}
				got[c.ID] = fmt.Sprint(c.Name, c.Company, phones, append(c.Emails, record.Labelled{})[0].Value, c.OptedOut, len(c.Files) > 0)
				return nil
			})
			for _, c := range ody.Conversations() {
				want[c.ID] = fmt.Sprint(slices.Sorted(slices.Values(c.Numbers)))
				for _, m := range c.Messages {
					want[c.ID] += fmt.Sprintln(m.ID, m.Time.Unix(), m.From, asServed(sandbox.Comparable(m.Text)), len(m.Files))
				}
			}
			err = errors.Join(err, h.EachThread(t.Context(), func(c history.Conversation, messages []history.Message) error {
				got[c.ID] = fmt.Sprint(phonesOf(c.People))
				for _, m := range messages {
					if m.Direction == record.Outbound {
						m.From.Phone = c.OwnNumber
					}
					got[c.ID] += fmt.Sprintln(m.ID, m.Time.Unix(), m.From.Phone, asServed(sandbox.Comparable(m.Text)), len(m.Files))
				}
				return nil
			}))
			for _, c := range ody.Calls() {
				want[c.ID] = fmt.Sprint(c.Time.Unix(), []string{c.Number}, c.Incoming, c.Seconds, c.VoicemailText)
			}
			for _, c := range h.Calls {
				got[c.ID] = fmt.Sprint(c.Time.Unix(), phonesOf(c.People), c.Direction == record.Inbound, int(c.Duration.Seconds()), c.Transcript)
			}
			equal(t, err, nil)
			equal(t, got, want)
		})
	}
}

// clinic spells its numbers in many ways, and names its own line only among the participants.
var clinic = workspace{
	record.Contacts: {
		`{"id":"maya","firstName":"Maya","phones":["(415) 555-0111","+1 415 555 0112"],"email":"Maya@example.com"}`,
		`{"id":"omar","firstName":"Omar","phones":["+14155550122","+14155550199"]}`,
		`{"id":"ines","firstName":"Inès","phones":["+14155550199"]}`,
	},
	record.Conversations: {
		`{"id":"alone","participants":["+15125550100","415.555.0111"]}`,
		`{"id":"second-phone","participants":["+15125550100","14155550112"]}`,
		`{"id":"by-id","contactId":"maya"}`,
		`{"id":"group","participants":["+15125550100","+14155550122"]}`,
		`{"id":"mention","participants":["+15125550100","+14155550133"]}`,
	},
	record.Threads: {
		`alone [{"id":1,"from":"+14155550111","body":"Hello"},{"id":2,"from":"+15125550100","body":"Hi"}]`,
		`group [{"id":3,"from":"+14155550122","body":"a"},{"id":4,"from":"+1 415-555-0111","body":"b"},{"id":5,"from":"+14155550122","body":"c"}]`,
		`mention [{"id":6,"from":"+14155550133","body":"Try 415 555 0111"}]`,
	},
	record.Calls:    {`{"id":"k1","participants":["+15125550100","+14155550112"],"createdAt":1772625600}`, `{"id":"k2","participants":["+15125550100","+14155550122"]}`},
	record.Messages: {`{"id":1,"conversationId":"alone","body":"Hello"}`, `{"id":9,"conversationId":"alone","direction":"in","body":"Only a search has this"}`},
}

func TestAPersonIsFoundUnderAnySpellingOfAnyOfTheirNumbers(t *testing.T) {
	h := clinic.read(t)
	for _, who := range []string{"+14155550111", "(415) 555-0112", "maya@EXAMPLE.com", "maya"} {
		t.Run(who, func(t *testing.T) {
			equal(t, found(t, h, who), []string{"alone", "by-id", "group", "k1", "maya", "second-phone"})
		})
	}
}

func TestWhoPicksOutNobodyIsRefused(t *testing.T) {
	h := clinic.read(t)
	for _, c := range []struct{ who, want string }{
		{"+1 512 555 0100", "the business's own number"},
		{"+14155550177", "no contact, conversation or call"},
		{"4155550111", "--region"},
		{"Maya Ito", "no contact has that id"},
		{"+14155550199", "from ines, omar"},
	} {
		t.Run(c.who, func(t *testing.T) {
			_, err := h.Find(t.Context(), []string{c.who}, "")
			if !errors.Is(err, history.ErrNoSuchPerson) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestMessagesGetTheirSideAndSearchHitsTheirPlace(t *testing.T) {
	got := map[string]string{}
	err := clinic.read(t).EachThread(t.Context(), func(c history.Conversation, messages []history.Message) error {
		for _, m := range messages {
			got[c.Label()] += fmt.Sprintf("%s %s %s;", m.ID, m.Direction, m.From.Name)
		}
		return nil
	})
	equal(t, err, nil)
	equal(t, got, map[string]string{
		"Maya":         "1 inbound Maya;2 outbound ;9 inbound Maya;",
		"Omar, Maya":   "3 inbound Omar;4 inbound Maya;5 inbound Omar;",
		"+14155550133": "6 inbound ;",
	})
}

// asServed turns the links in the sandbox's truth into web addresses.
func asServed(text string) string {
	return strings.ReplaceAll(text, "sandbox-file:", "https://example.com/")
}
