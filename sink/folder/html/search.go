package html

import (
	"cmp"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The index is the text itself, in shards that the script scans for substrings, which needs no
// notion of a word. Each shard has a Bloom filter, so that a search loads few of them, and holds
// one month, so that the newest hits come first and a common word ends the search early.

const (
	shardBytes     = 256 << 10
	longestGram    = 5 // bytes
	maxFilterBytes = 128 << 10
)

// The kinds of shard. The script has a heading for each.
const (
	conversationNames = "conversations"
	contactNames      = "contacts"
	callNames         = "calls"
	texts             = "texts"
)

// place is a page that hits lead to.
type place struct {
	Link  string `json:"link"`
	Title string `json:"title"`
}

// shard has a line in Text and in Hits for each thing that can be found.
type shard struct {
	places []place
	text   strings.Builder
	hits   strings.Builder // an index into places, an anchor, and a local time or a description, between tabs
}

type shardKey struct {
	Kind  string `json:"kind"`
	Month month  `json:"month"`
}

// shardSummary is what the script knows of a shard before it loads it.
type shardSummary struct {
	shardKey
	File   string `json:"file"`
	Filter []byte `json:"filter"`
}

type searchIndex struct {
	addScript func(name string, data func() any)
	open      map[shardKey]*shard
	closed    []*shardSummary
}

func newSearchIndex(addScript func(name string, data func() any)) *searchIndex {
	return &searchIndex{addScript: addScript, open: map[shardKey]*shard{}}
}

// addText makes a message or a transcript findable. Its time is in the archive's zone.
func (x *searchIndex) addText(page place, anchor string, at time.Time, text string) {
	key, when := shardKey{Kind: texts}, ""
	if !at.IsZero() {
		_, offset := at.Zone()
		key.Month, when = monthOf(at), strconv.FormatInt(at.Unix()+int64(offset), 10)
	}
	if text != "" {
		x.add(key, page, anchor, when, text)
	}
}

// addName makes someone findable by the title that they go under, a description that is shown, and keywords that are not.
func (x *searchIndex) addName(kind string, page place, anchor, description, keywords string) {
	x.add(shardKey{Kind: kind}, page, anchor, oneLine(description), page.Title+" "+description+" "+keywords)
}

func (x *searchIndex) add(key shardKey, page place, anchor, detail, text string) {
	s := x.open[key]
	if s == nil {
		s = &shard{}
		x.open[key] = s
	}
	if len(s.places) == 0 || s.places[len(s.places)-1] != page {
		s.places = append(s.places, page)
	}
	s.text.WriteString(strings.ReplaceAll(text, "\n", " ") + "\n")
	s.hits.WriteString(strconv.Itoa(len(s.places)-1) + "\t" + anchor + "\t" + detail + "\n")
	if s.text.Len()+s.hits.Len() >= shardBytes {
		x.close(key)
	}
}

func (x *searchIndex) close(key shardKey) {
	s := x.open[key]
	delete(x.open, key)
	summary := &shardSummary{shardKey: key, File: fmt.Sprintf("search/%d.js", len(x.closed)+1), Filter: filterOf(fold(s.text.String()))}
	x.closed = append(x.closed, summary)
	x.addScript(summary.File, func() any {
		return map[string]any{"places": s.places, "text": s.text.String(), "hits": s.hits.String()}
	})
}

func (x *searchIndex) finish() {
	newestFirst := func(a, b shardKey) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(b.Month, a.Month)) }
	for _, key := range slices.SortedFunc(maps.Keys(x.open), newestFirst) {
		x.close(key)
	}
	slices.SortStableFunc(x.closed, func(a, b *shardSummary) int { return newestFirst(a.shardKey, b.shardKey) })
	x.addScript("search/index.js", func() any { return map[string]any{"spellings": spellings, "shards": x.closed} })
}

// filterOf sets a bit for each run of up to longestGram bytes within a word, by its FNV-1a hash.
// It must agree with hashesOf in assets/find.js.
func filterOf(folded string) []byte {
	filter := make([]byte, maxFilterBytes)
	for word := range strings.FieldsSeq(folded) {
		for start := range len(word) {
			hash := uint32(2166136261)
			for i := start; i < min(start+longestGram, len(word)); i++ {
				hash = (hash ^ uint32(word[i])) * 16777619
				bit := (hash ^ hash>>15) % (8 * maxFilterBytes)
				filter[bit/8] |= 1 << (bit % 8)
			}
		}
	}
	return shrunk(filter)
}

// shrunk lays a filter's halves over each other for as long as at most a quarter of its bits would be set.
func shrunk(filter []byte) []byte {
	var set int
	for _, b := range filter {
		set += bits.OnesCount8(b)
	}
	for half := len(filter) / 2; half > 0 && 4*set <= 8*half; half /= 2 {
		for i := range half {
			filter[i] |= filter[half+i]
		}
		filter = filter[:half]
	}
	return slices.Clone(filter)
}
