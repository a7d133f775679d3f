package sandbox

import (
	"encoding/binary"
	"encoding/hex"
	"time"
)

// The seeded history has fixed dates, so that it is the same in every process.
var (
	seededSince = time.Date(2024, time.January, 8, 9, 0, 0, 0, time.UTC)
	seededUntil = time.Date(2026, time.January, 5, 9, 0, 0, 0, time.UTC)
)

// series is an endless run of records, each a function of the seed and its serial number.
type series struct {
	opts   *Options
	stream string
	salt   uint64
	size   int // of the seeded part
	made   int // serial numbers used so far

	addedAt      map[int]time.Time // of the records made since the seeding
	appendRecord func(b []byte, serial int) []byte
}

func (s *Server) seedLists() {
	s.lists = map[string]*list{}
	sizes := []int{s.opts.Contacts, s.opts.Conversations, s.opts.Calls, 0}
	for i, stream := range []string{Contacts, Conversations, Calls, Messages} {
		l := &list{
			series: series{opts: &s.opts, stream: stream, salt: mix(mix(s.opts.Seed) + uint64(i)), size: sizes[i], made: sizes[i], addedAt: map[int]time.Time{}},
			slots:  make([]*record, sizes[i]),
		}
		l.appendRecord = l.appendBulk
		if s.opts.Shape != Bulk {
			l.appendRecord = func(b []byte, serial int) []byte { return append(b, s.write(l, serial)...) }
		} else if s.opts.Prerender {
			l.prerender()
		}
		s.lists[stream] = l
	}
}

// write gives one of the business's records its Shape.
func (s *Server) write(l *list, serial int) raw {
	switch l.stream {
	case Contacts:
		return s.shape.contact(new(s.person(serial)))
	case Conversations:
		c := s.threadOf(record{id: l.id(serial), serial: serial})
		return s.shape.conversation(c, s.status(c.Closed))
	default:
		return s.shape.call(new(s.call(serial)))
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

// dice is a random source small enough to start afresh for every record.
type dice uint64

func (d *dice) roll(sides int) int {
	*d = dice(mix(uint64(*d)))
	return int(uint64(*d) >> 32 * uint64(sides) >> 32)
}

func (d *dice) pick(words []string) string { return words[d.roll(len(words))] }

func (d *dice) between(least, most float64) float64 {
	return least + (most-least)*float64(d.roll(1<<20))/(1<<20)
}

// mix is one step of the SplitMix64 generator.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
