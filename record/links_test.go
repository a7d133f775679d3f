package record_test

import (
	"fmt"
	"strings"
	"testing"

	"odysync/record"
)

func TestOnlyWhatOdyAttachedIsALink(t *testing.T) {
	for _, c := range []struct{ name, stream, media, json, attached, others string }{
		{"a call", record.Calls, "", `{"recordingUrl":LINK,"voicemail":{"url":LINK},"recording":{"contentUri":LINK},"direct_link":LINK,"summary":LINK,"transcript":LINK}`,
			"/recordingUrl/0 /voicemail.url/0 /recording.contentUri/0", "calls.direct_link calls.transcript"},
		{"a contact", record.Contacts, "", `{"avatarUrl":LINK,"website":LINK,"profileUrl":LINK,"notes":LINK,"customFields":{"photo":LINK},"socialMedia":LINK}`,
			"/avatarUrl/0", "contacts.website contacts.profileUrl contacts.customFields.photo contacts.socialMedia"},
		{"messages", record.Threads, "", `{"id":"t","thread":{"messages":[{"sid":"m","body":LINK,"mediaUrls":[LINK,LINK],"attachments":[{"url":LINK,"name":LINK}],"linkPreview":{"image":LINK}}]}}`,
			"m/mediaUrls/0 m/mediaUrls/1 m/attachments.url/0", "thread_messages.attachments.name thread_messages.linkPreview.image"},
		{"words that begin alike", record.Messages, "", `{"voiceNoteUrl":LINK,"customer":{"photoUrl":LINK},"note":{"image":LINK},"customfields":{"image":LINK}}`,
			"/voiceNoteUrl/0 /customer.photoUrl/0", "messages.note.image messages.customfields.image"},
		{"beside the messages", record.Threads, "", `{"id":"t","thread":{"messages":[],"attachments":[{"id":"a","url":LINK}]}}`, "a/url/0", ""},
		{"text around a link", record.Calls, "", `{"recording":"https://example.com/a is the link","media":"see https://example.com/a"}`, "", ""},
		{"escaped slashes", record.Calls, "", `{"mms_url":"https:\/\/example.com\/a"}`, "/mms_url/0", ""},
		{"added by the user", record.Contacts, "contacts.customFields", `{"photo":LINK,"customFields":{"scan":LINK}}`, "/photo/0 /customFields.scan/0", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			reader, err := record.NewReader(nil, strings.Fields(c.media))
			if err != nil {
				t.Fatal(err)
			}
			links, others := reader.Links(c.stream, []byte(strings.ReplaceAll(c.json, "LINK", `"https://example.com/a"`)))
			var attached []string
			for _, link := range links {
				equal(t, link.URL, "https://example.com/a")
				attached = append(attached, fmt.Sprint(link.Item, "/", link.Field, "/", link.Position))
			}
			equal(t, []string{strings.Join(attached, " "), strings.Join(others, " ")}, []string{c.attached, c.others})
		})
	}
}

func TestUnsignedShowsNoSignatureOfAnyName(t *testing.T) {
	equal(t, record.Unsigned("https://user:secret@example.com/a.jpg?X-Amz-Signature=secret&zz=secret&id=7#secret"), "https://example.com/a.jpg?id=7")
	for _, segment := range []string{"eyJhbGciOiJIUzI1NiJ9.e30.secret", "s--secret--", "exp=1~hmac=secret"} {
		equal(t, record.Unsigned("https://example.com/"+segment+"/a.jpg"), "https://example.com/a.jpg")
	}
}

func TestSameRecord(t *testing.T) {
	link := func(query string) string { return `{"url":"https://example.com/a?` + query + `"}` }
	for _, c := range []struct {
		name, a, b string
		same       bool
	}{
		{"key order and spaces", `{"a":1,"b":{"c":[1,2],"d":null}}`, `{ "b": {"d":null, "c":[1, 2]}, "a": 1 }`, true},
		{"escapes", `{"a":"é/"}`, `{"\u0061":"\u00e9\/"}`, true},
		{"Amazon", link("X-Amz-Date=1&X-Amz-Expires=9&X-Amz-Signature=a"), link("X-Amz-Date=2&X-Amz-Expires=9&X-Amz-Signature=b"), true},
		{"CloudFront", link("Expires=1&Signature=a&Key-Pair-Id=k"), link("Expires=2&Signature=b&Key-Pair-Id=l"), true},
		{"Azure", link("se=1&st=1&sig=a"), link("se=2&st=2&sig=b"), true},
		{"an unusual name", link("ex=1&hm=" + strings.Repeat("a", 32)), link("ex=2&hm=" + strings.Repeat("b", 32)), true},
		{"a key that is signed", link("key=" + strings.Repeat("a", 32) + "&e=1&sig=a"), link("key=" + strings.Repeat("b", 32) + "&e=1&sig=a"), false},
		{"a key that does not expire", link("key=" + strings.Repeat("a", 32)), link("key=" + strings.Repeat("b", 32)), false},
		{"a token", link("id=1&token=a"), link("token=b&id=1"), true},
		{"an expiry beside a link", `{"url":"https://example.com/a","expiresAt":1}`, `{"url":"https://example.com/a","expiresAt":2}`, true},
		{"a named expiry", `{"recordingUrl":"https://example.com/a","recording_url_expires_at":1}`, `{"recordingUrl":"https://example.com/a","recording_url_expires_at":2}`, true},
		{"another expiry", `{"photo":"https://example.com/a","insuranceExpiresAt":1}`, `{"photo":"https://example.com/a","insuranceExpiresAt":2}`, false},
		{"another file", link("id=1&sig=a"), link("id=2&sig=a"), false},
		{"array order", `[1,2]`, `[2,1]`, false},
		{"the last digit", `{"a":9007199254740993}`, `{"a":9007199254740992}`, false},
		{"a type", `{"a":"1"}`, `{"a":1}`, false},
		{"lone surrogates", `{"a":"\ud83d"}`, `{"a":"\ud83e"}`, false},
	} {
		t.Run(c.name, func(t *testing.T) { equal(t, record.SameRecord([]byte(c.a), []byte(c.b)), c.same) })
	}
}
