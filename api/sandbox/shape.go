package sandbox

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Shape is how Ody writes its records, of which only id and a contact's
// firstName are known. A workspace with a Shape is a lifelike small business,
// and the same one in each Shape.
type Shape string

// The shapes.
const (
	Bulk   Shape = ""       // unrelated records much like Flat's, without files, and cheap to serve
	Flat   Shape = "flat"   // a thread is {"messages":[…]}, oldest first
	Nested Shape = "nested" // after Quo: {"messages":{"data":[…]}}, newest first, keyed by messageId; no counts
	Snake  Shape = "snake"  // after Twilio and Aircall: {"conversation":{"messages":[…]}}, keyed by sid; RFC 1123 and Unix times
)

// Shapes lists the lifelike shapes.
var Shapes = []Shape{Flat, Nested, Snake}

// writer writes the business in one Shape.
type writer interface {
	contact(p *Person) raw
	conversation(c *Conversation, status string) raw
	message(c *Conversation, m Message) raw
	call(c *Call) raw
	// thread wraps messages, given oldest first. listed is the conversation's list record.
	thread(listed record, messages []raw) raw
	// activity returns the names and values in a list record that follow its thread.
	activity(c *Conversation) []any
	// updated returns the field that dates a record's last change.
	updated(at time.Time) (name string, value any)
	messageID(uuid string) string
}

var writers = map[Shape]writer{Bulk: bulk{}, Flat: flat{}, Nested: nested{}, Snake: snake{}}

type flat struct{}

func (flat) contact(p *Person) raw {
	return fields("id", p.ID, "firstName", p.FirstName, "lastName", p.LastName,
		"phone", orNull(nth(p.Numbers, 0)), "workPhone", orNull(nth(p.Numbers, 1)), "email", orNull(p.Email), "company", orNull(p.Company),
		"address", fields("street", p.street, "city", "Austin", "state", "TX"), "optedOut", p.OptedOut,
		"avatarUrl", link(p.Photo), "website", link(p.decoy), "customFields", fields("gardenPhoto", link(p.decoy)),
		"createdAt", p.created, "updatedAt", p.created)
}

func (f flat) conversation(c *Conversation, status string) raw {
	var contact raw
	if len(c.Numbers) == 1 {
		contact = f.party(c.contact, c.Numbers[0])
	}
	return fields(slices.Concat(
		[]any{"id", c.ID, "contact", contact, "participants", c.Numbers, "inboxNumber", BusinessNumber, "channel", "sms", "status", status},
		f.activity(c), []any{"createdAt", c.Messages[0].Time, "updatedAt", c.newest().Time})...)
}

func (flat) party(p *Person, number string) raw {
	if p == nil {
		return fields("id", nil, "name", nil, "phone", number)
	}
	return fields("id", p.ID, "name", p.name(), "phone", number, "avatarUrl", link(p.Photo))
}

func (flat) message(c *Conversation, m Message) raw {
	attachments := arrayOf(m.Files, func(name string) raw { return fields("url", link(name), "contentType", typeOf(name)) })
	return m.withDelivery(fields("id", m.ID, "conversationId", c.ID, "direction", either(m.incoming(), "inbound", "outbound"),
		"from", m.From, "to", c.recipients(m), "body", m.Text, "status", m.Status, "attachments", attachments, "createdAt", m.Time))
}

func (f flat) call(c *Call) raw {
	var voicemail raw
	if c.VoicemailText != "" {
		voicemail = fields("url", link(c.Voicemail), "transcript", c.VoicemailText)
	}
	return fields("id", c.ID, "direction", either(c.Incoming, "inbound", "outbound"), "contact", f.party(c.contact, c.Number),
		"inboxNumber", BusinessNumber, "status", either(c.Seconds > 0, "completed", "missed"), "durationSeconds", c.Seconds,
		"recordingUrl", link(c.Recording), "transcriptUrl", link(c.Transcript), "voicemail", voicemail,
		"startedAt", c.Time, "endedAt", c.ended(), "updatedAt", c.ended())
}

func (flat) thread(listed record, messages []raw) raw {
	return fields("id", listed.id, "messages", jsonArray(messages))
}

func (flat) activity(c *Conversation) []any {
	return []any{"messageCount", len(c.Messages), "preview", c.newest().Text, "lastActivityAt", c.newest().Time}
}

func (flat) updated(at time.Time) (string, any) { return "updatedAt", at }

func (flat) messageID(uuid string) string { return uuid }

type nested struct{}

func (nested) time(at time.Time) string { return at.Format("2006-01-02T15:04:05.000Z") }

func (n nested) contact(p *Person) raw {
	entry := func(value string) raw { return fields("name", "primary", "value", value) }
	return fields("id", p.ID, "firstName", p.FirstName, "lastName", p.LastName,
		"defaultFields", fields("company", orNull(p.Company), "phoneNumbers", arrayOf(p.Numbers, entry), "emails", arrayOf(listOf(p.Email), entry)),
		"customFields", arrayOf(listOf(p.decoy), func(name string) raw { return fields("name", "Garden photo", "type", "url", "value", link(name)) }),
		"pictureUrl", link(p.Photo), "optedOut", p.OptedOut, "createdAt", n.time(p.created), "updatedAt", n.time(p.created))
}

func (n nested) conversation(c *Conversation, status string) raw {
	return fields(slices.Concat(
		[]any{"id", c.ID, "phoneNumber", BusinessNumber, "participants", c.Numbers, "name", nil, "pictureUrl", link(c.photo()), "status", status},
		n.activity(c), []any{"createdAt", n.time(c.Messages[0].Time), "updatedAt", n.time(c.newest().Time)})...)
}

func (n nested) message(c *Conversation, m Message) raw {
	media := arrayOf(m.Files, func(name string) raw { return fields("url", link(name), "type", typeOf(name)) })
	return m.withDelivery(fields("messageId", m.ID, "from", m.From, "to", c.recipients(m), "text", m.Text, "media", media,
		"direction", either(m.incoming(), "incoming", "outgoing"), "status", m.Status, "createdAt", n.time(m.Time)))
}

func (n nested) call(c *Call) raw {
	var voicemail raw
	if c.VoicemailText != "" {
		voicemail = fields("recordingUrl", link(c.Voicemail), "transcript", c.VoicemailText)
	}
	return fields("id", c.ID, "direction", either(c.Incoming, "incoming", "outgoing"), "participants", []string{c.Number},
		"status", either(c.Seconds > 0, "completed", "no-answer"), "duration", c.Seconds,
		"recording", fields("url", link(c.Recording)), "transcript", fields("url", link(c.Transcript)), "voicemail", voicemail,
		"createdAt", n.time(c.Time), "completedAt", n.time(c.ended()), "updatedAt", n.time(c.ended()))
}

func (nested) thread(listed record, messages []raw) raw {
	slices.Reverse(messages)
	return fields("id", listed.id, "messages", fields("data", jsonArray(messages)))
}

func (n nested) activity(c *Conversation) []any {
	return []any{"unreadCount", either(c.newest().incoming(), 1, 0), "lastActivityId", c.newest().ID, "lastActivityAt", n.time(c.newest().Time)}
}

func (n nested) updated(at time.Time) (string, any) { return "updatedAt", n.time(at) }

func (nested) messageID(uuid string) string { return "AC" + strings.ReplaceAll(uuid, "-", "") }

type snake struct{}

// spaced writes a North American number as +1 512-555-0100.
func (snake) spaced(number string) string {
	if len(number) != len(BusinessNumber) || !strings.HasPrefix(number, "+1") {
		return number
	}
	return "+1 " + number[2:5] + "-" + number[5:8] + "-" + number[8:]
}

func (s snake) contact(p *Person) raw {
	return fields("id", p.ID, "firstName", p.FirstName, "last_name", p.LastName, "company_name", orNull(p.Company),
		"phone_numbers", arrayOf(p.Numbers, func(number string) raw { return fields("label", "Mobile", "value", s.spaced(number)) }),
		"emails", arrayOf(listOf(p.Email), func(email string) raw { return fields("label", "Home", "value", email) }),
		"opted_out", p.OptedOut, "photo_url", link(p.Photo), "website", link(p.decoy), "custom_fields", fields("garden_photo_url", link(p.decoy)),
		"created_at", p.created.Unix(), "updated_at", p.created.Unix())
}

func (s snake) conversation(c *Conversation, status string) raw {
	var contactID any
	if c.contact != nil {
		contactID = c.contact.ID
	}
	participants := arrayOf(c.Numbers, func(number string) raw { return fields("phone_number", s.spaced(number), "type", "external") })
	return fields(slices.Concat(
		[]any{"id", c.ID, "contact_id", contactID, "participants", participants, "photo_url", link(c.photo()), "status", status},
		s.activity(c), []any{"created_at", c.Messages[0].Time.Unix(), "updated_at", c.newest().Time.Unix()})...)
}

func (snake) message(c *Conversation, m Message) raw {
	return m.withDelivery(fields("sid", m.ID, "from", m.From, "to", c.recipients(m)[0], "body", m.Text,
		"direction", either(m.incoming(), "inbound", "outbound-api"), "status", m.Status, "num_media", strconv.Itoa(len(m.Files)),
		"media_urls", arrayOf(m.Files, func(name string) raw { return toJSON(link(name)) }), "date_created", m.Time.Format(time.RFC1123Z)))
}

func (s snake) call(c *Call) raw {
	var contact raw
	if c.contact != nil {
		contact = fields("id", c.contact.ID, "first_name", c.contact.FirstName, "last_name", c.contact.LastName)
	}
	return fields("id", c.ID, "direction", either(c.Incoming, "inbound", "outbound"), "status", "done",
		"missed_call_reason", either[any](c.Seconds > 0, nil, "agents_did_not_answer"),
		"raw_digits", s.spaced(c.Number), "number", fields("name", "Main line", "digits", s.spaced(BusinessNumber)), "contact", contact,
		"duration", c.Seconds, "recording", link(c.Recording), "transcript_url", link(c.Transcript),
		"voicemail", link(c.Voicemail), "voicemail_transcript", orNull(c.VoicemailText),
		"started_at", c.Time.Unix(), "ended_at", c.ended().Unix(), "updated_at", c.ended().Unix())
}

func (snake) thread(listed record, messages []raw) raw {
	return fields("conversation", raw(withField(listed.json, "messages", jsonArray(messages))))
}

func (snake) activity(c *Conversation) []any {
	return []any{"message_count", len(c.Messages), "last_message_at", c.newest().Time.Unix()}
}

func (snake) updated(at time.Time) (string, any) { return "updated_at", at.Unix() }

func (snake) messageID(uuid string) string { return "SM" + strings.ReplaceAll(uuid, "-", "") }

func (p *Person) name() string { return strings.TrimSpace(p.FirstName + " " + p.LastName) }

func (c *Conversation) newest() Message { return c.Messages[len(c.Messages)-1] }

func (c *Conversation) photo() string {
	if c.contact == nil {
		return ""
	}
	return c.contact.Photo
}

func (c *Conversation) recipients(m Message) []string {
	everyone := append([]string{BusinessNumber}, c.Numbers...)
	return slices.DeleteFunc(everyone, func(number string) bool { return number == m.From })
}

func (m Message) incoming() bool { return m.From != BusinessNumber }

// withDelivery adds what EditThread has changed.
func (m Message) withDelivery(written raw) raw {
	if m.deliveredAt.IsZero() {
		return written
	}
	return withField(written, "deliveredAt", toJSON(m.deliveredAt))
}

func (c *Call) ended() time.Time { return c.Time.Add(time.Duration(c.Seconds) * time.Second) }

func jsonArray(items []raw) raw { return arrayOf(items, func(item raw) raw { return item }) }

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// nth returns an item, or nothing if the list is shorter.
func nth(items []string, i int) string {
	if i < len(items) {
		return items[i]
	}
	return ""
}

// listOf returns a list of one item, or of none if it is empty.
func listOf(item string) []string {
	if item == "" {
		return nil
	}
	return []string{item}
}
