package cli

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"odysync/api/sandbox"
	"odysync/checkpoint"
	"odysync/record"
	"odysync/sink"
)

// messageFields says where each shape keeps a thread's messages, and their fields.
var messageFields = map[sandbox.Shape]struct{ list, id, text, time string }{
	sandbox.Flat:   {"messages", "id", "body", "createdAt"},
	sandbox.Nested: {"messages.data", "messageId", "text", "createdAt"},
	sandbox.Snake:  {"conversation.messages", "sid", "body", "date_created"},
}

// checkAgainstTruth follows every publish, also that of a run which stopped
// early. The workspace changes during a run, so a complete stream may show each
// record as it was at any moment since the manifest's as_of, absence included.
func (n *nights) checkAgainstTruth(finished bool) {
	manifest := n.manifest("export")
	if manifest == nil || manifest.Run == n.erasedAfter && !finished {
		return
	}
	for _, stream := range mirrored {
		entry := manifest.Streams[stream]
		if entry.File == "" {
			if finished || len(n.held[stream]) > 0 {
				n.fail("%s has no file: %s", stream, entry.Reason)
			}
			continue
		}
		exported := n.exportedForms(stream)
		n.checkNothingIsLost(stream, exported)
		n.checkNothingIsInvented(stream, exported)
		n.held[stream] = exported
		if entry.Coverage != checkpoint.Complete {
			n.checkReason(stream, entry.Reason, finished)
		} else if finished && entry.AsOf.Before(n.lastGood.Truncate(time.Second)) {
			n.fail("%s is as of %s, before the last good night", stream, entry.AsOf)
		} else {
			n.checkComplete(stream, exported, n.periodOf(manifest, stream), finished)
		}
	}
	n.checkMedia(manifest.Streams[record.Media], finished)
}

func (n *nights) fail(format string, args ...any) {
	n.t.Helper()
	n.t.Fatalf("%s: %s\n%s", time.Now().Format(time.DateTime), fmt.Sprintf(format, args...), n.output)
}

// periodOf is the time for which a stream answers. Threads follow the list of conversations.
func (n *nights) periodOf(manifest *sink.Manifest, stream string) period {
	start := manifest.Streams[stream].AsOf
	if listed := manifest.Streams[conversations].AsOf; stream == threads && listed.Before(start) {
		start = listed
	}
	return n.history.from(start)
}

// exportedForms gives a list's records in their comparable form, and the lines of threads as they are.
func (n *nights) exportedForms(stream string) map[string]string {
	if stream != threads {
		return n.comparable(n.exported(stream))
	}
	lines := map[string]string{}
	for _, line := range n.lines("export/latest/threads.jsonl") {
		lines[gjson.Get(line, "id").Str] = line
	}
	return lines
}

// has reports whether the workspace held a record. A thread is there while its conversation is.
func (m moment) has(stream, id string) bool {
	if stream == threads {
		stream = conversations
	}
	return m.records[stream][id] != ""
}

func (n *nights) checkNothingIsLost(stream string, exported map[string]string) {
	for id, before := range n.held[stream] {
		now := exported[id]
		if now == "" && n.history.now().has(stream, id) {
			n.fail("%s %s has been lost", stream, id)
		}
		if stream != threads || now == "" || now == before {
			continue
		}
		kept := n.messagesIn(now)
		for message := range n.messagesIn(before) {
			if _, found := kept[message]; !found {
				n.fail("thread %s has lost message %s", id, message)
			}
		}
	}
}

func (n *nights) checkNothingIsInvented(stream string, exported map[string]string) {
	for id, form := range exported {
		switch {
		case form == n.held[stream][id]:
		case stream == threads:
			n.checkMessagesAreReal(id, form)
		case !n.history.ever(func(m moment) bool { return m.records[stream][id] == form }):
			n.fail("%s %s is exported as %s, which it never was", stream, id, form)
		}
	}
}

// messagesIn reads a line of threads.jsonl by the sandbox's layout, not by the export's own rules.
func (n *nights) messagesIn(line string) map[string]sandbox.Message {
	fields, found := messageFields[n.scenario.Shape], map[string]sandbox.Message{}
	for _, part := range []string{"thread.", "earlier."} {
		for _, item := range gjson.Get(line, part+fields.list).Array() {
			m := sandbox.Message{ID: item.Get(fields.id).Str, Text: sandbox.Comparable(item.Get(fields.text).Str), Status: item.Get("status").Str}
			if m.Time = item.Get(fields.time).Time(); m.Time.IsZero() {
				m.Time, _ = time.Parse(time.RFC1123Z, item.Get(fields.time).Str) // a zero time equals no real one
			}
			if _, twice := found[m.ID]; twice {
				n.fail("message %s is there twice in %s", m.ID, line)
			}
			found[m.ID] = m
		}
	}
	return found
}

func (n *nights) checkMessagesAreReal(conversation, line string) {
	var real []sandbox.Message
	for _, m := range n.history {
		if c, live := m.conversations[conversation]; live {
			real = c.Messages // which only ever grow
		}
	}
	for _, got := range n.messagesIn(line) {
		if !slices.ContainsFunc(real, func(m sandbox.Message) bool { return m.ID == got.ID && m.Text == got.Text && m.Time.Equal(got.Time) }) {
			n.fail("thread %s has the message %+v, which it never had", conversation, got)
		}
	}
}

func (n *nights) checkComplete(stream string, exported map[string]string, p period, finished bool) {
	ids := maps.Clone(exported)
	if stream == threads {
		maps.Copy(ids, p[0].records[conversations])
	} else {
		maps.Copy(ids, p[0].records[stream])
	}
	for id := range ids {
		form, held := exported[id]
		switch {
		case !held && n.cannotBeKnown(id, p):
		case stream == threads:
			n.checkThreadIsWhole(id, form, p, finished)
		case stream == calls && held && n.isOutOfView(id):
		case !p.ever(func(m moment) bool { return m.records[stream][id] == form }):
			n.fail("%s is complete, but %s is exported as %q; at %s it was %q", stream, id, form, p[0].since, p[0].records[stream][id])
		}
	}
}

// cannotBeKnown is whether a conversation was closed before any list showed it, where no filter finds it.
func (n *nights) cannotBeKnown(id string, p period) bool {
	return n.scenario.hidesForGood() && n.held[conversations][id] == "" && p.ever(func(m moment) bool { return m.conversations[id].Closed })
}

// isOutOfView is whether a call is too old for Ody to list, so that a change to it cannot be seen.
func (n *nights) isOutOfView(call string) bool {
	return slices.Index(n.history.now().calls, call) >= n.scenario.CallsPerReply
}

func (n *nights) checkThreadIsWhole(id, line string, p period, finished bool) {
	if !p.ever(func(m moment) bool { return m.has(threads, id) == (line != "") }) {
		n.fail("threads is complete, but that of %s is exported as %q", id, line)
	}
	if line == "" {
		return
	}
	got, want := n.messagesIn(line), p[0].conversations[id].Messages
	for i, m := range want {
		exported, found := got[m.ID]
		if !found {
			n.fail("threads is complete, but %s lacks message %d of %d, of %s", id, i+1, len(want), m.Time)
		}
		// No list shows a delivery. A recent one is found by a run with time and budget to spare, any other by the slow rotation.
		owed := n.hadRoomToSpare(finished) && time.Since(m.Time) < 3*24*time.Hour
		if owed && m.Status == "delivered" && exported.Status != m.Status {
			n.fail("threads is complete, but message %s of %s, sent at %s, is still %q", m.ID, id, m.Time, exported.Status)
		}
	}
}
