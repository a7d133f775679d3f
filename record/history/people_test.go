package history_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"odysync/record"
	"odysync/record/history"
)

// found lists the ids of a person's contacts, conversations and calls.
func found(t *testing.T, h *history.History, who ...string) []string {
	t.Helper()
	match, err := h.Find(t.Context(), who, "US")
	if err != nil {
		t.Fatal(err)
	}
	ids := slices.Clone(match.ContactIDs)
	for _, c := range match.Threads {
		ids = append(ids, c.ID)
	}
	for _, call := range match.Calls {
		ids = append(ids, call.ID)
	}
	return slices.Sorted(slices.Values(ids))
}

func TestACustomerIsNotTakenForTheBusiness(t *testing.T) {
	inGroups, inGroupsWithUs := workspace{}, workspace{}
	for i := range 12 {
		alone, group := fmt.Sprintf(`"+1415555012%d"`, i%9), fmt.Sprintf(`"+14155550111","+1415555012%d"`, i%9)
		members := alone
		if i < 3 {
			members = group
		}
		inGroups[record.Conversations] = append(inGroups[record.Conversations], fmt.Sprintf(`{"id":"c%d","participants":[%s]}`, i, members))
		inGroups[record.Calls] = append(inGroups[record.Calls], fmt.Sprintf(`{"id":"k%d","participants":[%s]}`, i, alone))
		inGroupsWithUs[record.Calls] = append(inGroupsWithUs[record.Calls], fmt.Sprintf(`{"id":"k%d","from":%s,"to":"+15125550100"}`, i, alone))
	}
	inGroupsWithUs[record.Conversations] = inGroups[record.Conversations]
	besideCalls := workspace{record.Calls: slices.Concat(inGroups[record.Calls], inGroups[record.Calls])}
	for i := range 3 {
		besideCalls[record.Conversations] = append(besideCalls[record.Conversations], fmt.Sprintf(`{"id":"c%d","participants":["+15125550100","+1415555011%[1]d"]}`, i))
	}
	forwarded := workspace{record.Calls: {
		`{"id":"in","direction":"inbound","from":"+14155550111","to":"+15125550100"}`,
		`{"id":"on","direction":"outbound-dial","from":"+14155550111","to":"+15125550177"}`,
	}}
	for _, c := range []struct {
		name        string
		workspace   workspace
		own, theirs []string
	}{
		{"in several groups", inGroups, nil, []string{"c0", "c1", "c2"}},
		{"in several groups, where calls name the business", inGroupsWithUs, []string{"+15125550100"}, []string{"c0", "c1", "c2"}},
		{"where only a few conversations name the business", besideCalls, []string{"+15125550100"}, []string{"c1"}},
		{"whose call was forwarded", forwarded, []string{"+15125550100"}, []string{"in", "on"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := c.workspace.read(t)
			equal(t, h.OwnNumbers, c.own)
			equal(t, found(t, h, "+14155550111"), c.theirs)
		})
	}
}

func TestASharedNumberBringsNobodyElsesConversation(t *testing.T) {
	h := workspace{
		record.Contacts: {
			`{"id":"ann","firstName":"Ann","phones":["+14155550111","+14155550199"]}`,
			`{"id":"ann-again","firstName":"Ann","lastName":"Lee","phones":["+14155550111"]}`,
			`{"id":"joanne","firstName":"Joanne","phones":["+14155550199"]}`,
		},
		record.Conversations: {
			`{"id":"hers","phone":"+14155550111"}`, `{"id":"hers-at-home","phone":"+14155550199","contactId":"ann"}`,
			`{"id":"joannes","phone":"+14155550199","contactId":"joanne"}`, `{"id":"either","phone":"+14155550199"}`,
		},
	}.read(t)
	equal(t, found(t, h, "+14155550111"), []string{"ann", "ann-again", "hers", "hers-at-home"})
	equal(t, found(t, h, "ann", "+14155550199"), []string{"ann", "ann-again", "either", "hers", "hers-at-home"})
	equal(t, found(t, h, "joanne"), []string{"either", "joanne", "joannes"})
	equal(t, h.Conversations[0].Label(), "Ann or Joanne")
}

func TestANumberWithoutPlusIsNeverPutInTheWrongCountry(t *testing.T) {
	const american = "(415) 555-0111,646-555-0100,2035550100"
	for _, c := range []struct{ name, written, suggested, want string }{
		{"with no hint", american, "", "4155550111,6465550100,2035550100"},
		{"beside a foreign number", american + ",+447911123456", "", "4155550111,6465550100,2035550100,+447911123456"},
		{"with a suggestion", american + ",+447911123456", "US", "+14155550111,+16465550100,+12035550100,+447911123456"},
		{"with a wrong suggestion", american + ",+15125550100", "GB", "+14155550111,+16465550100,+12035550100,+15125550100"},
		{"dialled with 0", "07911 123456,14155550111,+442079460000", "US", "+447911123456,+14155550111,+442079460000"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := workspace{record.Contacts: {`{"id":"a","phones":["` + strings.ReplaceAll(c.written, ",", `","`) + `"]}`}}
			h, err := history.Read(t.Context(), w.source, history.Options{Region: c.suggested})
			equal(t, err, nil)
			var got []string
			equal(t, h.EachContact(t.Context(), func(contact history.Contact) error {
				for _, phone := range contact.Phones {
					got = append(got, phone.Value)
				}
				return nil
			}), nil)
			equal(t, strings.Join(got, ","), c.want)
		})
	}
}
