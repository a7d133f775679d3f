package sandbox

import (
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"time"
)

// The seeded history has fixed dates, so that it is the same in every process.
var (
	seededSince = time.Date(2024, time.January, 8, 9, 0, 0, 0, time.UTC)
	seededUntil = time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)
)

// Words are written as they stand inside a JSON string.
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

// series is an endless run of lifelike records, each a function of the seed and
// its serial number alone. Rendering one allocates nothing.
type series struct {
	opts   *Options
	stream string
	salt   uint64
	size   int // of the seeded part
	made   int // serial numbers used so far
}

func (s *Server) seedLists() {
	s.lists = map[string]*list{}
	sizes := []int{s.opts.Contacts, s.opts.Conversations, s.opts.Calls, 0}
	for i, stream := range []string{Contacts, Conversations, Calls, Messages} {
		l := &list{
			series: series{opts: &s.opts, stream: stream, salt: mix(mix(s.opts.Seed) + uint64(i)), size: sizes[i], made: sizes[i]},
			slots:  make([]*record, sizes[i]),
		}
		if s.opts.Prerender {
			l.prerender()
		}
		s.lists[stream] = l
	}
}

func (s *series) nextSerial() int {
	s.made++
	return s.made - 1
}

func (s *series) id(serial int) string { return string(s.appendID(nil, serial)) }

func (s *series) seeded(serial int) record {
	return record{id: s.id(serial), serial: serial, json: s.appendRecord(make([]byte, 0, 512), serial)}
}

func (s *series) dice(serial int) dice { return dice(mix(s.salt ^ mix(uint64(serial)))) }

// time spreads the seeded records over the seeded history; later ones follow a second apart.
func (s *series) time(serial int) time.Time {
	if serial >= s.size {
		return seededUntil.Add(time.Duration(serial-s.size) * time.Second)
	}
	return seededSince.Add(seededUntil.Sub(seededSince) / time.Duration(s.size) * time.Duration(serial))
}

func (s *series) appendID(b []byte, serial int) []byte {
	if s.opts.SequentialIDs {
		return text(b).add(s.stream[:4], "_").number(1_000_000_000 + serial)
	}
	high := mix(s.salt + uint64(serial))
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], high&^0xf000|0x4000)
	binary.BigEndian.PutUint64(id[8:], mix(high)>>2|1<<63)
	b = hex.AppendEncode(b, id[:4])
	for _, group := range [...][]byte{id[4:6], id[6:8], id[8:10], id[10:]} {
		b = hex.AppendEncode(append(b, '-'), group)
	}
	return b
}

func (s *series) appendRecord(b []byte, serial int) []byte {
	d := s.dice(serial)
	t := text(s.appendID(append(b, `{"id":"`...), serial))
	switch s.stream {
	case Contacts:
		t = t.contact(&d, serial, s.time(serial))
	case Conversations:
		t = t.conversation(&d, s.threadLength(serial), s.messageText(serial, s.threadLength(serial)-1), s.time(serial))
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

func (t text) number(n int) text { return strconv.AppendInt(t, int64(n), 10) }

func (t text) add(parts ...string) text {
	for _, part := range parts {
		t = append(t, part...)
	}
	return t
}

// dice is a random source small enough to start afresh for every record.
type dice uint64

func (d *dice) roll(sides int) int {
	*d = dice(mix(uint64(*d)))
	return int(uint64(*d) >> 32 * uint64(sides) >> 32)
}

func (d *dice) pick(words []string) string { return words[d.roll(len(words))] }

// mix is one step of the SplitMix64 generator.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
