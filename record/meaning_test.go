package record_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"odysync/record"
)

// The records here are invented, in the manner of the phone API that each case names.

var (
	guesses *record.Reader
	noon    = time.Date(2026, time.March, 4, 12, 0, 0, 0, time.UTC)
)

const (
	clinic = "+15125550100"
	maya   = "+14155550111"
	omar   = "+14155550122"
)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func parties(phones ...string) (all []record.Party) {
	for _, phone := range phones {
		all = append(all, record.Party{Phone: phone})
	}
	return all
}

func TestMessages(t *testing.T) {
	fromMaya := record.Parties{From: parties(maya), To: parties(clinic)}
	for _, c := range []struct {
		name, json string
		want       record.Message
	}{
		{"Quo", `{"id":"AC1","from":"` + maya + `","to":["` + clinic + `"],"text":"Hi","phoneNumberId":"PN1","direction":"incoming","status":"received","createdAt":"2026-03-04T12:00:00.000Z","updatedAt":"2026-03-05T00:00:00Z"}`,
			record.Message{Parties: fromMaya, Direction: record.Inbound, Status: "received"}},
		{"Twilio", `{"sid":"SM1","account_sid":"AC9","from":"` + clinic + `","to":"` + maya + `","body":"Hi","direction":"outbound-api","status":"delivered","num_media":"0","date_sent":"Wed, 04 Mar 2026 12:00:07 +0000","date_created":"Wed, 04 Mar 2026 12:00:00 +0000"}`,
			record.Message{Parties: record.Parties{From: parties(clinic), To: parties(maya)}, Direction: record.Outbound, Status: "delivered"}},
		{"Aircall", `{"id":"m1","direction":"inbound","raw_digits":"+1 415-555-0111","body":"Hi","created_at":1772625600,"number":{"id":7,"digits":"+1 512-555-0100","name":"Front desk"}}`,
			record.Message{Parties: record.Parties{Others: parties("+1 415-555-0111"), OwnNumbers: []string{"+1 512-555-0100"}}, Direction: record.Inbound}},
		{"Dialpad", `{"id":5,"created_date":"1772625600000","direction":"inbound","from_number":"` + maya + `","to_number":["` + clinic + `"],"text":"Hi","message_status":"sent"}`,
			record.Message{Parties: fromMaya, Direction: record.Inbound, Status: "sent"}},
		{"RingCentral", `{"id":9,"from":{"phoneNumber":"` + maya + `","name":"Maya"},"to":[{"phoneNumber":"` + clinic + `"}],"type":"SMS","creationTime":"2026-03-04T12:00:00.000Z","direction":"Inbound","subject":"Hi","conversation":{"id":"77"}}`,
			record.Message{Parties: record.Parties{From: []record.Party{{Phone: maya, Name: "Maya"}}, To: parties(clinic)}, Direction: record.Inbound, ConversationID: "77"}},
		{"capitals and a flag", `{"MESSAGE_ID":"1","SENT_AT":"2026-03-04 12:00:00","IsFromMe":true,"Content":{"Text":"Hi"}}`, record.Message{Direction: record.Outbound}},
		{"a false flag", `{"timestamp":1772625600.0,"isOutbound":false,"body":"","caption":"Hi"}`, record.Message{Direction: record.Inbound}},
		{"a sender's role", `{"createdAt":{"_seconds":1772625600},"sender":"customer","message":"Hi"}`, record.Message{Direction: record.Inbound}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.want.Time, c.want.Text, c.want.HasText = noon, "Hi", true
			equal(t, guesses.Message([]byte(c.json)), c.want)
		})
	}
}

func TestCalls(t *testing.T) {
	for _, c := range []struct {
		name, json string
		want       record.Call
	}{
		{"Quo", `{"participants":["` + clinic + `","` + maya + `"],"direction":"incoming","createdAt":"2026-03-04T12:00:00Z","duration":90,"transcript":{"status":"completed","dialogue":[{"content":"Hello","identifier":"Desk"},{"content":"Hi"}]}}`,
			record.Call{Parties: record.Parties{Others: parties(clinic, maya)}, Transcript: "Desk: Hello\nHi"}},
		{"Twilio", `{"from":"` + maya + `","to":"` + clinic + `","direction":"inbound","date_created":"Wed, 04 Mar 2026 11:59:00 +0000","start_time":"Wed, 04 Mar 2026 12:00:00 GMT","duration":"90","status":"completed"}`,
			record.Call{Parties: record.Parties{From: parties(maya), To: parties(clinic)}, Status: "completed"}},
		{"Aircall", `{"direction":"inbound","started_at":1772625600,"ended_at":1772625690,"raw_digits":"` + maya + `","user":{"name":"Desk","email":"desk@example.com"},"contact":{"id":3,"first_name":"Maya","last_name":"Ito"}}`,
			record.Call{Parties: record.Parties{Others: []record.Party{{Phone: maya}, {Name: "Maya Ito", ContactID: "3"}}}}},
		{"Dialpad", `{"direction":"inbound","date_started":1772625600000,"date_ended":1772625690000,"duration":90000.0,"external_number":"` + maya + `","internal_number":"` + clinic + `","transcription_text":"Call me"}`,
			record.Call{Parties: record.Parties{Others: parties(maya), OwnNumbers: []string{clinic}}, Transcript: "Call me"}},
		{"RingCentral", `{"startTime":"2026-03-04T12:00:00Z","durationMs":90000,"direction":"Inbound","result":"Missed","from":{"name":"Maya","phoneNumber":"` + maya + `"}}`,
			record.Call{Parties: record.Parties{From: []record.Party{{Phone: maya, Name: "Maya"}}}, Status: "Missed", Missed: true}},
		{"flat names", `{"callerName":"Maya","callerNumber":"` + maya + `","calleeNumber":"` + clinic + `","type":"incoming_call","date_time":"2026-03-04T12:00:00Z","duration":"00:01:30","summary":"Booking"}`,
			record.Call{Parties: record.Parties{From: []record.Party{{Phone: maya, Name: "Maya"}}, To: parties(clinic)}, Summary: "Booking"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.want.Time, c.want.Direction, c.want.Duration = noon, record.Inbound, 90*time.Second
			equal(t, guesses.Call([]byte(c.json)), c.want)
		})
	}
}

func TestConversations(t *testing.T) {
	for _, c := range []struct {
		name, json string
		want       record.Conversation
	}{
		{"a contact", `{"contact":{"name":"Maya","phone":"` + maya + `"},"inboxNumber":"` + clinic + `","messageCount":4,"unreadCount":9,"status":"open","createdAt":"2020-01-01T00:00:00Z","lastActivityAt":"2026-03-04T12:00:00Z"}`,
			record.Conversation{Parties: record.Parties{Others: []record.Party{{Phone: maya, Name: "Maya"}}, OwnNumbers: []string{clinic}}, Count: 4, CountField: "messageCount", Status: "open", Time: noon}},
		{"a group", `{"name":"Carpool","participants":["` + maya + `","` + omar + `"],"unreadMessageCount":3,"total":250}`,
			record.Conversation{Parties: record.Parties{Others: parties(maya, omar)}, Title: "Carpool"}},
		{"named members", `{"participants":[{"name":"Maya","phone_number":"` + maya + `"},{"name":"Omar","phone_number":"` + omar + `","contactId":"c2"}]}`,
			record.Conversation{Parties: record.Parties{Others: []record.Party{{Phone: maya, Name: "Maya"}, {Phone: omar, Name: "Omar", ContactID: "c2"}}}}},
		{"ids alone", `{"contactIds":["c1","c2"],"participants":[12,13],"phoneNumberId":"4155550"}`,
			record.Conversation{Parties: record.Parties{Others: []record.Party{{ContactID: "c1"}, {ContactID: "c2"}}}}},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, guesses.Conversation([]byte(c.json)), c.want) })
	}
}

func TestContacts(t *testing.T) {
	for _, c := range []struct {
		name, json string
		want       record.Contact
	}{
		{"flat", `{"firstName":"Maya","lastName":"Ito","phone":"` + maya + `","homePhone":"(415) 555-0122","accountNumber":"99887766554","email":"maya@example.com","tags":["vip"],"optedOut":false,"address":{"street":"1 Elm St","city":"Austin","postalCode":"07301"}}`,
			record.Contact{
				Phones: []record.Labelled{{Value: maya}, {Label: "home", Value: "(415) 555-0122"}}, Emails: []record.Labelled{{Value: "maya@example.com"}},
				Tags: []string{"vip"}, Addresses: []record.Address{{Street: "1 Elm St", City: "Austin", PostalCode: "07301"}},
			}},
		{"Quo", `{"defaultFields":{"firstName":"Maya","lastName":"Ito","company":"Ito Tea","phoneNumbers":[{"name":"Mobile","value":"` + maya + `"}],"emails":[{"name":"Work","value":"maya@example.com"}]},"customFields":[{"name":"Spouse","value":"` + omar + `"}]}`,
			record.Contact{Company: "Ito Tea", Phones: []record.Labelled{{Label: "mobile", Value: maya}}, Emails: []record.Labelled{{Label: "work", Value: "maya@example.com"}}}},
		{"Aircall", `{"first_name":"Maya","last_name":"Ito","company_name":"Ito Tea","information":"Prefers mornings","phone_numbers":[{"id":1,"label":"Work","value":"` + maya + `"}]}`,
			record.Contact{Company: "Ito Tea", Notes: "Prefers mornings", Phones: []record.Labelled{{Label: "work", Value: maya}}}},
		{"under one heading", `{"firstName":"Maya","lastName":"Ito","contactInfo":{"phone":"` + maya + `","email":"maya@example.com"}}`,
			record.Contact{Phones: []record.Labelled{{Value: maya}}, Emails: []record.Labelled{{Value: "maya@example.com"}}}},
		{"RingCentral", `{"firstName":"Maya","lastName":"Ito","mobilePhone":"` + maya + `","emergencyPhone":"` + omar + `","businessAddress":{"street":"1 Elm St","state":"TX","zip":"73301"}}`,
			record.Contact{Phones: []record.Labelled{{Label: "mobile", Value: maya}}, Addresses: []record.Address{{Label: "business", Street: "1 Elm St", Region: "TX", PostalCode: "73301"}}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.want.Name, c.want.FirstName, c.want.LastName = "Maya Ito", "Maya", "Ito"
			equal(t, guesses.Contact([]byte(c.json)), c.want)
		})
	}
}

func TestWhoHasOptedOut(t *testing.T) {
	for _, c := range []struct {
		json string
		want bool
	}{
		{`{"optedOut":true}`, true}, {`{"is_blocked":true}`, true}, {`{"sms":{"opted_out_at":"2026-03-04T12:00:00Z"}}`, true},
		{`{"status":"OPTED_OUT"}`, true}, {`{"smsOptIn":false}`, true}, {`{"doNotContact":"yes"}`, true},
		{`{"optedOut":false}`, false}, {`{"blocked":null}`, false}, {`{"email":{"unsubscribed":true}}`, false},
		{`{"status":"active"}`, false}, {`{"smsOptIn":true}`, false}, {`{"blocked":-1}`, false},
	} {
		t.Run(c.json, func(t *testing.T) { equal(t, guesses.Contact([]byte(c.json)).OptedOut, c.want) })
	}
}

func TestAnOverrideBeatsAGuess(t *testing.T) {
	for _, c := range []struct{ name, field, json, want string }{
		{"with its stream", "text=thread_messages.payload.words", `{"body":"guess","payload":{"words":"meant"}}`, "meant"},
		{"without it", "Text=payload.words", `{"body":"guess","payload":{"words":"meant"}}`, "meant"},
		{"a stream's guess is off", "text=thread_messages.words", `{"body":"guess"}`, ""},
		{"another stream's is not", "text=calls.words", `{"body":"guess","words":"other"}`, "guess"},
	} {
		t.Run(c.name, func(t *testing.T) {
			reader, err := record.NewReader([]string{c.field}, nil)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, reader.Message([]byte(c.json)).Text, c.want)
		})
	}
}

func TestAWrongOverrideIsExplained(t *testing.T) {
	for _, c := range []struct{ field, want string }{{"words=body", `"words" is not a role`}, {"text", "names no field"}, {"text=calls.", "names no field"}} {
		t.Run(c.field, func(t *testing.T) {
			if _, err := record.NewReader([]string{c.field}, nil); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestFindingsNameFieldsAndNoValue(t *testing.T) {
	thread := `{"id":"t","thread":{"conversation":{"messages":[{"sid":"1","wording":"Hi","createdAt":"2026-03-04T12:00:00Z","` + maya + `":{"to":"` + maya + `"}}]}}}`
	got := map[string]string{}
	for _, f := range guesses.Findings(record.Threads, [][]byte{[]byte(thread)}) {
		if got[f.Question] = strings.Join(f.Fields, " "); f.Fields == nil {
			got[f.Question] = f.Remedy
		}
	}
	equal(t, got, map[string]string{
		"where a thread's messages are":     "conversation.messages",
		"whether a thread has more":         "--field more=threads.FIELD",
		"a message's id":                    "sid",
		"a message's time":                  "createdAt",
		"a message's direction":             "--field direction=thread_messages.FIELD",
		"a message's text":                  "--field text=thread_messages.FIELD",
		"a message's sender and recipients": "--field from=thread_messages.FIELD",
	})
}
