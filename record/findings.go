package record

import (
	"regexp"
	"slices"
	"strings"
)

// maxFieldsNamed keeps a message about a record's fields readable.
const maxFieldsNamed = 30

var keyShape = regexp.MustCompile(`^[A-Za-z_][A-Za-z_]{0,39}\d{0,3}$`)

// IsFieldName fails a path with a key that may be data itself, as in an object keyed by
// phone number, address or id. Only a path that passes may be shown in a log or a report.
func IsFieldName(path string) bool {
	return !slices.ContainsFunc(strings.Split(path, "."), func(key string) bool { return !keyShape.MatchString(key) })
}

// Finding is the answer to one question about a stream's records. It names fields, never values.
type Finding struct {
	Stream   string
	Question string   // such as "a message's text"
	Fields   []string // none if the question could not be answered
	Needed   bool     // without an answer, part of an export cannot be made readable
	Remedy   string   // the setting that would answer it, such as "--field text=thread_messages.FIELD"
}

// questions are what Findings asks. The first role is the one that a remedy names.
var questions = []struct {
	of     subject
	text   string
	needed bool
	roles  []Role
}{
	{ofContact, "a contact's name", true, []Role{RoleName, RoleFirstName, RoleLastName}},
	{ofContact, "a contact's numbers", true, []Role{RolePhone}},
	{ofContact, "a contact's e-mail addresses", false, []Role{RoleEmail}},
	{ofConversation, "who a conversation is with", false, []Role{RolePhone, RoleFrom, RoleTo, RoleContact}},
	{ofConversation, "a conversation's last activity", false, []Role{RoleTime}},
	{ofConversation, "a conversation's status", false, []Role{RoleStatus}},
	{ofConversation, "a conversation's number of messages", false, []Role{RoleCount}},
	{ofReply, "where a thread's messages are", true, []Role{RoleMessages}},
	{ofReply, "whether a thread has more", false, []Role{RoleMore, RoleCursor, RoleCount}},
	{ofMessage, "a message's id", false, []Role{RoleID}},
	{ofMessage, "a message's time", true, []Role{RoleTime}},
	{ofMessage, "a message's direction", true, []Role{RoleDirection, RoleFrom}},
	{ofMessage, "a message's text", true, []Role{RoleText}},
	{ofMessage, "a message's sender and recipients", false, []Role{RoleFrom, RoleTo, RolePhone}},
	{ofCall, "a call's time", true, []Role{RoleTime}},
	{ofCall, "a call's direction", true, []Role{RoleDirection, RoleFrom}},
	{ofCall, "who a call is with", true, []Role{RolePhone, RoleFrom, RoleTo, RoleContact}},
	{ofCall, "a call's length", false, []Role{RoleDuration, RoleEnd}},
}

// Findings tells what the rules make of some records of a stream. For threads, they are threads records.
func (r *Reader) Findings(stream string, records [][]byte) []Finding {
	if stream != Threads {
		var found facts
		for _, json := range records {
			found = append(found, r.answers(subjectOf(stream), json)...)
		}
		return findingsOf(subjectOf(stream), stream, stream, found, len(records))
	}
	var ofReplies, ofMessages facts
	var messages int
	for _, thread := range records {
		json, _ := ThreadParts(thread)
		reply := r.Reply(json)
		ofReplies = append(ofReplies, r.readOnly(ofReply, json, RoleMore, RoleCursor, RoleCount)...)
		if reply.Found {
			ofReplies = append(ofReplies, fact{leaf: reply.array, role: RoleMessages})
		}
		for _, message := range reply.Messages {
			ofMessages = append(ofMessages, r.answers(ofMessage, message)...)
		}
		messages += len(reply.Messages)
	}
	return slices.Concat(findingsOf(ofReply, Threads, Threads, ofReplies, len(records)), findingsOf(ofMessage, Threads, "thread_messages", ofMessages, messages))
}

// answers leaves out the facts that lose to a likelier one.
func (r *Reader) answers(of subject, json []byte) facts {
	found := r.read(of, json)
	return slices.DeleteFunc(slices.Clone(found), func(f fact) bool { return f.rank != found.best(f.role).rank })
}

func findingsOf(of subject, stream, table string, found facts, samples int) (findings []Finding) {
	for _, question := range questions {
		if question.of != of || samples == 0 {
			continue
		}
		finding := Finding{Stream: stream, Question: question.text, Needed: question.needed, Remedy: "--field " + string(question.roles[0]) + "=" + table + ".FIELD"}
		for _, f := range found {
			name := f.path
			if f.parent == nil {
				name = "the reply itself"
			} else if !IsFieldName(name) {
				name = "a field whose name is not shown"
			}
			if slices.Contains(question.roles, f.role) && !slices.Contains(finding.Fields, name) {
				finding.Fields = append(finding.Fields, name)
			}
		}
		findings = append(findings, finding)
	}
	return findings
}
