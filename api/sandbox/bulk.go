package sandbox

import (
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Bulk records are written without allocating, so words are kept as they stand inside a JSON string.
var (
	firstNames = []string{"Amara", "José", "Zoë", "ليلى", "Chinedu", "Søren", "Priya", "François", "محمد", "Mei", "Łukasz", "Grace", "Tomás", "Ngozi", "Oliver", "Inès"}
	lastNames  = []string{"Okafor", "García", "Müller", "الحسيني", "O'Brien", "Nguyễn", "Patel", "Lefèvre", "Haddad", "陈", "Kowalski", "Johnson", "Conceição", "Adeyemi", "Smith", "Öztürk"}
	companies  = []string{`"Harbour Dental"`, `"Café Lumière"`, `"Bright & Sons, Ltd"`, `"مخبز النور"`, `"The \"Corner\" Garage"`, `"Northside Vets"`, `null`, `null`}
	cities     = []string{"Austin", "San José", "Montréal", "Dearborn", "Portland", "Cañon City", "Chicago", "Raleigh"}
	tags       = []string{`[]`, `["customer"]`, `["lead"]`, `["customer","vip"]`, `["supplier"]`, `["lead","follow-up"]`}
	directions = []string{"inbound", "outbound"}
	booleans   = []string{"true", "false", "false", "false"}
	texts      = []string{
		"Hi, can I move my appointment to Thursday afternoon?",
		"Your invoice is ready. Reply here with any questions.",
		"Merci beaucoup, à demain vers 9 h !",
		"مرحبا، هل يمكنني تأكيد الموعد غدا؟",
		`Running ten minutes late, sorry!\nParking now.`,
		"¿Podrían enviarme la factura por correo?",
		"Thanks, the refund came through 👍",
		`Your order is marked \"ready\", pick it up any time before 6.`,
	}
)

// time spreads the seeded records over the seeded history; later ones follow a second apart.
func (s *series) time(serial int) time.Time {
	if serial >= s.size {
		return seededUntil.Add(time.Duration(serial-s.size) * time.Second)
	}
	return seededSince.Add(seededUntil.Sub(seededSince) / time.Duration(s.size) * time.Duration(serial))
}

func (s *series) appendBulk(b []byte, serial int) []byte {
	d := s.dice(serial)
	t := text(s.appendID(append(b, `{"id":"`...), serial))
	switch s.stream {
	case Contacts:
		t = t.contact(&d, serial, s.time(serial))
	case Conversations:
		t = t.conversation(&d, s.threadLength(serial), s.messageText(serial, s.threadLength(serial)-1), s.time(serial))
		if s.opts.HideClosed {
			t = t.add(`,"status":"`, open, `"`)
		}
	case Calls:
		t = t.call(&d, s.time(serial))
	}
	for i := range s.opts.ExtraFields {
		t = t.extraField(&d, i)
	}
	if s.opts.Padding > 0 {
		t = t.notes(&d, s.opts.Padding)
	}
	return append(t, '}')
}

func (s *series) threadLength(serial int) int {
	if s.opts.ThreadLength > 0 {
		return s.opts.ThreadLength
	}
	return 1 + int(mix(uint64(s.dice(serial))+1)%6)
}

func (s *series) messageText(serial, position int) string {
	d := s.dice(serial) + dice(position)<<32
	return d.pick(texts)
}

func (s *Server) bulkThread(listed record) *Conversation {
	l := s.lists[Conversations]
	c := &Conversation{ID: listed.id, Messages: make([]Message, l.threadLength(listed.serial))}
	for i := range c.Messages {
		m := s.bulkMessage(listed, i)
		m.ID, m.Time = s.messageID(listed.serial, i), l.time(listed.serial).Add(-time.Duration(len(c.Messages)-1-i)*time.Minute)
		c.Messages[i] = m
	}
	return c
}

var unescape = strings.NewReplacer(`\n`, "\n", `\"`, `"`)

// bulkMessage has no id and no time yet, and names no sender but the business.
func (s *Server) bulkMessage(listed record, position int) Message {
	said := s.lists[Conversations].messageText(listed.serial, position)
	return Message{From: either(position%2 == 1, BusinessNumber, ""), Text: unescape.Replace(said), Status: "sent"}
}

// bulk differs from flat in its messages. Its lists are written by appendBulk.
type bulk struct{ flat }

func (bulk) message(c *Conversation, m Message) raw {
	t := make(text, 0, 320).add(`{"id":"`, m.ID, `","conversationId":`).quoted(c.ID).
		add(`,"direction":"`, either(m.incoming(), "inbound", "outbound"), `","body":`).quoted(m.Text).
		add(`,"status":"`, m.Status, `","attachments":[],"createdAt":`).time(m.Time).add("}")
	return m.withDelivery(raw(t))
}

// text is JSON being written. The methods for whole records go on from an id's open quote.
type text []byte

func (t text) contact(d *dice, serial int, at time.Time) text {
	return t.add(`","firstName":"`, d.pick(firstNames), `","lastName":"`, d.pick(lastNames), `","phone":`).phone(d).
		add(`,"email":"client`).number(serial).add(`@example.com","company":`, d.pick(companies), `,"tags":`, d.pick(tags)).
		add(`,"address":{"street":"`).number(1+d.roll(9000)).add(` Main Street","city":"`, d.pick(cities), `","postalCode":"0`).number(1000+d.roll(9000)).
		add(`"},"optedOut":`, d.pick(booleans), `,"visits":`).number(d.roll(40)).
		add(`,"balance":`).number(d.roll(900) - 100).add(".").number(10 + d.roll(90)).
		add(`,"createdAt":`).time(at).add(`,"updatedAt":`).time(at.Add(time.Duration(d.roll(3600)) * time.Second))
}

func (t text) conversation(d *dice, messages int, preview string, at time.Time) text {
	return t.add(`","contact":{"name":"`, d.pick(firstNames), " ", d.pick(lastNames), `","phone":`).phone(d).
		add(`},"inboxNumber":"+15125550100","channel":"sms","archived":`, d.pick(booleans), `,"tags":`, d.pick(tags)).
		add(`,"messageCount":`).number(messages).add(`,"preview":"`, preview).
		add(`","createdAt":`).time(at.Add(-time.Duration(messages) * time.Minute)).
		add(`,"lastActivityAt":`).time(at).add(`,"updatedAt":`).time(at)
}

func (t text) call(d *dice, at time.Time) text {
	seconds := d.roll(900)
	ended := at.Add(time.Duration(seconds) * time.Second)
	return t.add(`","direction":"`, d.pick(directions), `","contact":{"name":"`, d.pick(firstNames), " ", d.pick(lastNames), `","phone":`).phone(d).
		add(`},"inboxNumber":"+15125550100","status":"completed","durationSeconds":`).number(seconds).
		add(`,"recorded":`, d.pick(booleans), `,"summary":"`, d.pick(texts), `","startedAt":`).time(at).
		add(`,"endedAt":`).time(ended).add(`,"updatedAt":`).time(ended)
}

func (t text) extraField(d *dice, i int) text {
	t = t.add(`,"custom`).number(i + 1).add(`":`)
	switch i % 4 {
	case 0:
		return t.add(`"`, d.pick(cities), `"`)
	case 1:
		return t.number(d.roll(1_000_000))
	case 2:
		return t.add(d.pick(booleans))
	default:
		return t.time(seededSince.Add(time.Duration(d.roll(10_000_000)) * time.Second))
	}
}

func (t text) notes(d *dice, size int) text {
	t = t.add(`,"notes":"`)
	for end := len(t) + size; len(t) < end; {
		t = t.add(d.pick(texts), " Ref ").number(d.roll(1_000_000)).add(". ")
	}
	return t.add(`"`)
}

// phone writes a number in the range 555-0100 to 555-0199, which is kept for fiction.
func (t text) phone(d *dice) text {
	return t.add(`"+1`).number(201 + d.roll(780)).add("5550").number(100 + d.roll(100)).add(`"`)
}

func (t text) time(at time.Time) text {
	return append(at.AppendFormat(append(t, '"'), time.RFC3339), '"')
}

func (t text) quoted(s string) text {
	t, _ = jsontext.AppendQuote(t, s) // the error only reports replaced bytes
	return t
}

func (t text) number(n int) text { return strconv.AppendInt(t, int64(n), 10) }

func (t text) add(parts ...string) text {
	for _, part := range parts {
		t = append(t, part...)
	}
	return t
}
