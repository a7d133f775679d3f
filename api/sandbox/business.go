package sandbox

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// A workspace with a Shape is a garden centre in Austin, Texas. Its people,
// conversations and calls each follow from the seed and a serial number. The
// awkward cases come round by a record's age (0 for the newest), so that a
// dozen records have them all. A conversation belongs to the contact of its age.

// Demo returns the workspace of the demo, which has every awkward case and is within reach.
func Demo() Options {
	return Options{
		Seed: 1, Shape: Flat, Contacts: 1200, Conversations: 240, Calls: 180,
		HideClosed: true, Media: MediaOptions{Links: SignedLinks},
	}
}

// age counts back from the newest seeded record. It is negative for those added since.
func (s *series) age(serial int) int { return s.size - 1 - serial }

func (s *Server) person(serial int) Person {
	if p, added := s.added.people[serial]; added {
		return p
	}
	l := s.lists[Contacts]
	d, age := l.dice(serial), max(l.age(serial), -l.age(serial))
	p := Person{
		ID: l.id(serial), Numbers: []string{phoneNumber(serial, mobileNumber)}, OptedOut: age%29 == 6,
		language: languages[age%len(languages)], created: s.timeOf(l, serial),
	}
	p.FirstName, p.LastName = d.pick(names[p.language][0]), d.pick(names[p.language][1])
	p.street = fmt.Sprint(100+d.roll(4000), " ", d.pick(streets))
	if serial < l.size {
		p.created = p.created.AddDate(-2, 0, 0) // before any of their texts
	}
	if age%5 == 3 {
		p.Company, p.Numbers = d.pick(employers), append(p.Numbers, phoneNumber(serial, workNumber))
	}
	if age%6 != 5 {
		p.Email = fmt.Sprintf("client%d@example.com", serial)
	}
	if age%40 == 1 || s.opts.Media.Everywhere {
		p.Photo = s.fileName(&d, portrait)
	}
	if s.opts.Media.Decoys {
		p.decoy = Decoy
	}
	return p
}

// contactOfAge returns nil if the workspace was seeded with too few.
func (s *Server) contactOfAge(age int) *Person {
	if age < 0 || age >= s.opts.Contacts {
		return nil
	}
	p := s.person(s.opts.Contacts - 1 - age)
	return &p
}

func (s *Server) conversation(serial int) *Conversation {
	l := s.lists[Conversations]
	d, age := l.dice(serial), l.age(serial)
	c := &Conversation{ID: l.id(serial), Numbers: []string{phoneNumber(serial, unknownTexter)}, Closed: age > 6 && age%3 == 1}
	topic := "stranger"
	if p := s.contactOfAge(age); p != nil && age%13 != 4 {
		c.contact, c.Numbers, topic = p, []string{p.Numbers[0]}, p.language
	}
	if second := s.contactOfAge(age + 7); c.contact != nil && second != nil && age%19 == 2 {
		c.contact, c.Numbers, topic = nil, append(c.Numbers, second.Numbers[0]), "group"
	}
	s.talk(c, &d, serial, topic)
	return c
}

// talk fills a conversation with exchanges, from its newest message back.
func (s *Server) talk(c *Conversation, d *dice, serial int, topic string) {
	l := s.lists[Conversations]
	choices := exchanges[topic]
	first, count := d.roll(len(choices)), 1+d.roll(min(len(choices), 5))
	switch age := l.age(serial); {
	case age < 0 || topic == "stranger":
		count = 1
	case age < 4:
		first, count = 0, min(len(choices), 4)
	}
	at := s.timeOf(l, serial)
	for i := 0; len(c.Messages) < s.opts.ThreadLength || s.opts.ThreadLength == 0 && i < count; i++ {
		exchange := choices[(first+i)%len(choices)]
		if i == 0 && c.contact != nil && c.contact.OptedOut {
			exchange = exchanges["stop"][0]
		}
		ended := at
		for _, said := range slices.Backward(exchange) {
			c.Messages = append(c.Messages, s.say(c, d, said, at))
			at = at.Add(-time.Duration(40+d.roll(600)) * time.Second)
		}
		at = businessTime(ended, 4+float64(d.roll(30_000))/1000)
	}
	if s.opts.ThreadLength > 0 {
		c.Messages = c.Messages[:s.opts.ThreadLength]
	}
	slices.Reverse(c.Messages)
	for i := range c.Messages {
		c.Messages[i].ID = s.messageID(serial, i)
	}
}

func (s *Server) say(c *Conversation, d *dice, said line, at time.Time) Message {
	m := Message{Time: at, From: BusinessNumber, Text: said.text}
	if said.speaker > 0 {
		m.From = c.Numbers[said.speaker-1]
	}
	if c.contact != nil {
		m.Text = strings.ReplaceAll(m.Text, "{name}", c.contact.FirstName)
	}
	words, attached, _ := strings.Cut(m.Text, "{")
	m.Text = strings.TrimSpace(words)
	switch {
	case attached == "photo}" || s.opts.Media.Everywhere:
		m.Files = listOf(s.fileName(d, photo))
	case attached == "flyer}":
		m.Files = listOf(s.flyerName(d))
	case s.opts.Media.Decoys && d.roll(4) == 0:
		m.Text = storedLink + Decoy
	}
	return m
}

// asOfToday gives a message its status: what the business sends is delivered the next day.
func (s *Server) asOfToday(m Message) Message {
	switch {
	case m.Status != "":
	case m.incoming():
		m.Status = "received"
	case m.Time.After(s.yesterday):
		m.Status = "sent"
	default:
		m.Status = "delivered"
	}
	return m
}

func (s *Server) call(serial int) Call {
	c, added := s.added.calls[serial]
	if !added {
		c = s.seededCall(serial)
	}
	if s.opts.Media.Late && c.Time.After(s.yesterday) {
		c.Recording, c.Transcript = "", ""
	}
	return c
}

func (s *Server) seededCall(serial int) Call {
	l := s.lists[Calls]
	d, age := l.dice(serial), l.age(serial)
	c := Call{ID: l.id(serial), Time: s.timeOf(l, serial), Number: phoneNumber(serial, unknownCaller), Incoming: d.roll(3) > 0}
	// The caller is someone who texted at about the same time.
	caller := max(age, 0)*s.opts.Conversations/max(l.size, 1) + either(age == 0, 0, d.roll(6))
	if p := s.contactOfAge(caller); p != nil && age%8 != 5 {
		c.contact, c.Number = p, p.Numbers[len(p.Numbers)-1]
	}
	switch turn := (age%10 + 10) % 10; {
	case turn == 0:
		voicemails := exchanges["voicemail"][0]
		c.Incoming, c.Voicemail, c.VoicemailText = true, s.fileName(&d, audio), voicemails[max(age, 0)/10%len(voicemails)].text
	case turn == 1 || turn == 7 || s.opts.Media.Everywhere:
		c.Seconds, c.Recording, c.Transcript = 20+d.roll(400), s.fileName(&d, audio), s.fileName(&d, transcript)
	case turn != 3:
		c.Seconds = 20 + d.roll(400)
	}
	return c
}

// timeOf spreads the seeded records over a year of opening hours, with a busy
// season and a quiet one. It rises with the serial number.
func (s *Server) timeOf(l *list, serial int) time.Time {
	if at, added := l.addedAt[serial]; added {
		return at
	}
	const workingDays = 312
	d := l.dice(serial) + 1
	back := (float64(l.age(serial)) + float64(d.roll(1000))/1000) / float64(l.size)
	if l.age(serial) == 0 {
		back = min(back, 0.5/workingDays) // so that something has happened on the last day
	}
	back += 0.08 * math.Sin(2*math.Pi*back)
	return businessTime(s.historyEnds, back*workingDays)
}

// busyHours has one entry for each equal share of a day's traffic, in Austin's winter time.
var busyHours = []float64{8, 9, 9.6, 10.1, 10.6, 11.2, 12, 13.3, 14.2, 14.9, 15.5, 16.2, 17.5}

// businessTime goes back so many working days from the end of the day before from.
func businessTime(from time.Time, days float64) time.Time {
	const behindUTC = 6
	whole, part := math.Modf(days)
	day := from.Truncate(24*time.Hour).AddDate(0, 0, -1)
	for left := int(whole); left > 0 || day.Weekday() == time.Sunday; day = day.Add(-24 * time.Hour) {
		if day.Weekday() != time.Sunday {
			left--
		}
	}
	share, within := math.Modf((1 - part) * float64(len(busyHours)-1))
	starts, ends := busyHours[int(share)], busyHours[min(int(share)+1, len(busyHours)-1)]
	hour := starts + within*(ends-starts) + behindUTC
	return day.Add(time.Duration(hour*3600) * time.Second)
}
