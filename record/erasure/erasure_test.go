package erasure_test

import (
	"context"
	"strings"
	"testing"

	"odysync/record"
	"odysync/record/erasure"
	"odysync/record/history"
)

// spelled writes out the numbers of Ann, Bob and the business.
var spelled = strings.NewReplacer("ANN", "+14155550111", "BOB", "+14155550222", "OURS", "+15125550100").Replace

const (
	annsMessage = `{"id":"m1","direction":"inbound","from":"ANN","to":["OURS","BOB"],"body":"See you at noon then"}`
	bobsMessage = `{"id":"m2","direction":"inbound","from":"BOB","body":"Fine"}`
	plainGroup  = `{"id":"g","participants":["ANN","BOB"]}`
	plainThread = `{"messages":[` + annsMessage + `,` + bobsMessage + `]}`
)

// forgetAnn erases her from a workspace with one group, and checks that reading the group again gives the same.
func forgetAnn(t *testing.T, group, reply string) (groupLeft, replyLeft string) {
	t.Helper()
	records := map[string]record.Record{
		record.Contacts:      {ID: "7", JSON: []byte(spelled(`{"id":7,"firstName":"Ann","lastName":"O'Lee","phone":"ANN","email":"ann@example.com"}`))},
		record.Conversations: {ID: "g", JSON: []byte(spelled(group))},
		record.Threads:       {ID: "g", JSON: []byte(spelled(`{"id":"g","thread":` + reply + `}`))},
	}
	source := func(_ context.Context, stream string, visit func(history.Stored) error) error {
		if r, has := records[stream]; has {
			return visit(history.Stored{Record: r})
		}
		return nil
	}
	plan, err := erasure.List{}.Plan(t.Context(), source, erasure.Request{Who: []string{"7"}})
	if err != nil {
		t.Fatal(err)
	}
	later := erasure.NewList([]*erasure.Erasure{plan.Erasure})
	group = string(later.Apply(nil, record.Conversations, records[record.Conversations]))
	reply = string(later.Apply(nil, record.Threads, record.Record{ID: "g", JSON: []byte(spelled(reply))}))
	storedReply, _ := record.ThreadParts(plan.Edits[record.Threads]["g"])
	if storedGroup := plan.Edits[record.Conversations]["g"]; group != string(storedGroup) || reply != string(storedReply) {
		t.Errorf("read again, the group is\n%s\n%s\nbut it was stored as\n%s\n%s", group, reply, storedGroup, storedReply)
	}
	return group, reply
}

func TestAGroupsRecordLosesThePerson(t *testing.T) {
	const both, bob = `"participants":["ANN","BOB"]`, `"participants":["BOB"]`
	for _, c := range []struct{ name, fields, want string }{
		{"another spelling", `"participants":["(415) 555-0111","BOB"]`, bob},
		{
			"an entry with a name and a picture, beside a namesake",
			`"participants":[{"name":"A.","phone":"ANN","photo":"https://x.example/a"},{"name":"Ann Smith","phone":"BOB"}]`,
			`"participants":[{"name":"Ann Smith","phone":"BOB"}]`,
		},
		{
			"an entry that has the business's number too",
			`"participants":[{"nick":"A.","messaging_binding":{"address":"ANN","proxy_address":"OURS"}},{"phone":"BOB"}]`,
			`"participants":[{"phone":"BOB"}]`,
		},
		{"a contact's id, but no other 7", both + `,"contactIds":[7,8],"unread":7`, bob + `,"contactIds":[8],"unread":7`},
		{"the group's contact", both + `,"contact":{"id":7,"nick":"A."}`, bob + `,"contact":null`},
		{"a title", both + `,"title":"Ann O'Lee, Bob and Annette"`, bob + `,"title":"[erased], Bob and Annette"`},
		{"a title of numbers", both + `,"name":"ANN, BOB"`, bob + `,"name":"[erased], BOB"`},
		{"a list of names", both + `,"names":["Ann O'Lee","Bob"]`, bob + `,"names":["Bob"]`},
		{"a number as a key", both + `,"readBy":{"ANN":true,"BOB":false}`, bob + `,"readBy":{"BOB":false}`},
		{"her preview, cut short", both + `,"preview":"Ann: See you at…"`, bob + `,"preview":null`},
		{"Bob's preview", both + `,"preview":"Fine"`, bob + `,"preview":"Fine"`},
		{"her last message", both + `,"lastMessage":` + annsMessage, bob + `,"lastMessage":null`},
		{"her last message, as text", both + `,"lastMessage":"See you at noon then"`, bob + `,"lastMessage":null`},
		{"her last message, with no sender", both + `,"lastMessage":{"text":"See you at noon then"}`, bob + `,"lastMessage":{"text":null}`},
		{"Bob's last message", both + `,"lastMessage":` + bobsMessage, bob + `,"lastMessage":` + bobsMessage},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, _ := forgetAnn(t, `{"id":"g",`+c.fields+`}`, plainThread)
			if want := spelled(`{"id":"g",` + c.want + `}`); got != want {
				t.Errorf("\n got %s\nwant %s", got, want)
			}
		})
	}
}

func TestAGroupsThreadLosesThePerson(t *testing.T) {
	for _, c := range []struct{ name, reply, want string }{
		{"the reply is the array", `[` + annsMessage + `,` + bobsMessage + `]`, `[` + bobsMessage + `]`},
		{"only she wrote", `{"messages":{"data":[` + annsMessage + `]}}`, `{"messages":{"data":[]}}`},
		{"no ids", `{"messages":[{"from":"ANN","body":"a"},{"from":"BOB","to":"ANN","body":"b"}]}`, `{"messages":[{"from":"BOB","to":null,"body":"b"}]}`},
		{
			"what Bob typed stays",
			`{"messages":[{"id":"m","from":"BOB","to":["ANN","OURS"],"body":"ANN"}]}`,
			`{"messages":[{"id":"m","from":"BOB","to":["OURS"],"body":"ANN"}]}`,
		},
		{
			"a quotation, and fields beside her number",
			`{"messages":[{"id":"m","from":"BOB","toNumber":"ANN","toCity":"Napa","body":"b","replyTo":` + annsMessage + `}]}`,
			`{"messages":[{"id":"m","from":"BOB","toNumber":null,"toCity":null,"body":"b","replyTo":null}]}`,
		},
		{
			"a sender known only by a contact",
			`{"messages":[{"id":"m","direction":"inbound","contactId":7,"body":"a"},` + bobsMessage + `]}`, `{"messages":[` + bobsMessage + `]}`,
		},
		{
			"the thread's copy of its conversation",
			`{"conversation":{"id":"g","contact_id":7,"title":"Ann and Bob","snippet":"See you","messages":[` + annsMessage + `]}}`,
			`{"conversation":{"id":"g","contact_id":null,"title":"[erased] and Bob","snippet":null,"messages":[]}}`,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, got := forgetAnn(t, plainGroup, c.reply); got != spelled(c.want) {
				t.Errorf("\n got %s\nwant %s", got, spelled(c.want))
			}
		})
	}
}
