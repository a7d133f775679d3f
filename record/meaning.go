package record

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Party is someone who takes part in a conversation, message or call. Any part may be empty.
type Party struct {
	Phone     string // as the record spells it
	Name      string
	Email     string
	ContactID string
}

// Parties is who a conversation, message or call names.
type Parties struct {
	From, To   []Party
	Others     []Party  // named without a side
	OwnNumbers []string // the business's
}

// Message is what a message says.
type Message struct {
	Parties
	Time           time.Time
	Direction      Direction
	Text           string
	HasText        bool // a field for the text was found, though it may be empty
	Transcript     string
	Status         string
	Failed         bool // its status says that it did not arrive
	ConversationID string
}

// Call is what a call's record says.
type Call struct {
	Parties
	Time           time.Time
	Direction      Direction
	Duration       time.Duration
	Status         string
	Missed         bool // nobody answered
	Summary        string
	Transcript     string
	ConversationID string
}

// Conversation is what a conversation's list record says.
type Conversation struct {
	Parties
	Title      string
	Time       time.Time // of its last activity
	Status     string
	Count      int // of its messages; 0 if it does not say
	CountField string
}

var (
	failedStatus = path(`.*\b(failed|undelivered|undeliverable|not delivered|rejected|bounced|error)\b.*`)
	missedStatus = path(`.*\b(missed|no answer|unanswered|not answered|busy|abandoned|voice mail|cancell?ed|rejected|declined|failed)\b.*`)
)

// Message reads an item of a thread, or a search hit.
func (r *Reader) Message(json []byte) Message {
	found := r.read(ofMessage, json)
	text := found.best(RoleText)
	for _, other := range found {
		if text.text() == "" && other.role == RoleText && text.rank != overrideRank {
			text = other // a picture's caption may stand beside an empty body
		}
	}
	status := found.best(RoleStatus).text()
	return Message{
		Parties: found.parties(), Time: found.best(RoleTime).time(), Direction: found.best(RoleDirection).direction(),
		Text: text.text(), HasText: text.found(), Transcript: found.transcript(),
		Status: status, Failed: failedStatus.matches(wordsOf(status)), ConversationID: found.best(RoleConversation).text(),
	}
}

// Call reads a call.
func (r *Reader) Call(json []byte) Call {
	found := r.read(ofCall, json)
	status := found.best(RoleStatus).text()
	return Call{
		Parties: found.parties(), Time: found.best(RoleTime).time(), Direction: found.best(RoleDirection).direction(),
		Missed:   found.best(RoleMissed).found() || missedStatus.matches(wordsOf(status)),
		Duration: found.duration(), Status: status, Summary: found.best(RoleText).text(),
		Transcript: found.transcript(), ConversationID: found.best(RoleConversation).text(),
	}
}

// Conversation reads a conversation's list record.
func (r *Reader) Conversation(json []byte) Conversation {
	found := r.read(ofConversation, json)
	c := Conversation{Parties: found.parties(), Time: found.best(RoleTime).time(), Status: found.best(RoleStatus).text()}
	c.Count, c.CountField = found.count()
	for _, name := range found.every(RoleName) {
		if name.isTitle() {
			c.Title = name.text()
		}
	}
	return c
}

var titleField = path(`((display|friendly|group) )?name|title`)

func (f fact) isTitle() bool { return f.of == ofConversation && titleField.matches(f.words) }

func (all facts) duration() time.Duration {
	start, end, stated := all.best(RoleTime).time(), all.best(RoleEnd).time(), all.best(RoleDuration)
	var elapsed time.Duration
	if !start.IsZero() && end.After(start) {
		elapsed = end.Sub(start)
	}
	duration, ok := durationOf(stated.value)
	switch {
	case !ok:
		return elapsed
	case inMilliseconds.matches(stated.words), elapsed > 0 && duration > 100*elapsed:
		return duration / 1000
	}
	return duration
}

var inMilliseconds = path(`.*(ms|millis|milliseconds)`)

func (all facts) transcript() string {
	var lines []string
	for _, line := range all.every(RoleTranscript) {
		if speaker := all.within(line.object).best(RoleSpeaker); speaker.found() {
			lines = append(lines, speaker.text()+": "+line.text())
		} else {
			lines = append(lines, line.text())
		}
	}
	return strings.Join(lines, "\n")
}

// parties makes one party of each number, with the name, address and contact id that stand nearest to it.
func (all facts) parties() (p Parties) {
	for _, own := range all.every(RoleOwnNumber) {
		p.OwnNumbers = append(p.OwnNumbers, own.text())
	}
	details := slices.DeleteFunc(slices.Concat(all.every(RoleName), all.every(RoleFirstName), all.every(RoleLastName), all.every(RoleEmail), all.every(RoleContact)), fact.isTitle)
	unclaimed := slices.Clone(details)
	partiesIn := func(role Role) (parties []Party) {
		for _, phone := range all.every(role) {
			if role == RolePhone && slices.Contains(p.OwnNumbers, phone.text()) {
				continue
			}
			beside := func(detail fact) bool { return detail.describes(phone) }
			party := partyOf(slices.DeleteFunc(slices.Clone(details), func(detail fact) bool { return !beside(detail) }))
			party.Phone, unclaimed = phone.text(), slices.DeleteFunc(unclaimed, beside)
			parties = append(parties, party)
		}
		return parties
	}
	p.From, p.To, p.Others = partiesIn(RoleFrom), partiesIn(RoleTo), partiesIn(RolePhone)
	for len(unclaimed) > 0 {
		first := unclaimed[0]
		together := func(detail fact) bool {
			return detail.object == first.object && (detail.role != first.role || detail.text() == first.text())
		}
		p.Others = append(p.Others, partyOf(slices.DeleteFunc(slices.Clone(unclaimed), func(detail fact) bool { return !together(detail) })))
		unclaimed = slices.DeleteFunc(unclaimed, together)
	}
	return p
}

// describes reports whether a detail is about a number's owner: they share an
// inner object, as in from.name and from.phone, or a first word, as in callerName and callerNumber.
func (f fact) describes(phone fact) bool {
	if f.object != phone.object {
		return false
	}
	firstWord := func(words string) string { return strings.SplitN(words, " ", 2)[0] }
	return f.parent.parent != nil || firstWord(f.words) == firstWord(phone.words)
}

func partyOf(details facts) Party {
	return Party{Name: details.name(), Email: details.best(RoleEmail).text(), ContactID: details.best(RoleContact).text()}
}

func (all facts) name() string {
	joined := all.best(RoleFirstName).text() + " " + all.best(RoleLastName).text()
	return cmp.Or(strings.TrimSpace(all.best(RoleName).text()), strings.TrimSpace(joined))
}
