package ody

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"odysync/api"
	"odysync/record"
	"odysync/record/rawjson"
)

// maxDepth is where jsontext gives up.
const maxDepth = 10000

// Whatever Ody sends inside a record is kept, not judged.
var asSent = []jsontext.Options{
	jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true),
}

// envelope is a reply's top level. Its records are slices of the reply: none is decoded or copied.
type envelope struct {
	arrays map[string][]record.Record // a bare array goes under ""
	others map[string][]byte
}

func (e envelope) fields() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(e.arrays)), maps.Keys(e.others))
	slices.Sort(names)
	return names
}

func parsePage(stream record.Stream, body []byte) (Page, error) {
	e, err := split(body, stream.Route.Limit)
	if err != nil {
		return Page{}, syntaxError(err)
	}
	page := Page{Key: stream.Route.Key}
	var found bool
	if page.Key == "" {
		var hits [][]byte
		if page.Key, hits, found = record.Hits(bytes.TrimSpace(body)); !found {
			return Page{}, fmt.Errorf("none of its fields %q is plainly the array of hits", e.fields())
		}
		for _, hit := range hits {
			page.Records = append(page.Records, record.Record{JSON: hit})
		}
	} else if page.Records, found = e.arrays[page.Key]; !found {
		return Page{}, fmt.Errorf("it has no array %q, only the fields %q", page.Key, e.fields())
	}
	switch next := e.others["nextCursor"]; {
	case stream.Kind != record.PagedList:
		signs := (*record.Reader)(nil).Reply(bytes.TrimSpace(body)) // --field speaks of threads, not of lists
		page.Capped = len(page.Records) >= stream.Route.Limit || signs.More != "" || signs.Count > len(page.Records)
	case isText(next):
		page.Next = string(rawjson.Text(next))
	case string(next) != "null":
		return Page{}, errors.New("its nextCursor is neither a cursor nor null")
	}
	for i := range page.Records {
		r := &page.Records[i]
		if r.JSON[0] != '{' {
			return Page{}, fmt.Errorf("item %d of %q is not an object", i+1, page.Key)
		}
		if r.JSON, err = oneLine(r.JSON); err != nil {
			return Page{}, err
		}
	}
	page.identify(stream)
	return page, nil
}

// identify gives each record its id: the field id, else one such as sid, else a hash
// of its comparable form, so that a new signature makes no new record.
func (page *Page) identify(stream record.Stream) {
	guessed := map[string]bool{}
	for i := range page.Records {
		r := &page.Records[i]
		if r.ID = idOf(r.JSON); r.ID != "" {
			continue
		}
		page.LacksIDField = true
		// Two records that share a guessed id must not overwrite each other.
		if r.ID = record.OtherID(stream.Name, r.JSON); r.ID == "" || !decodesCleanly(r.ID) || guessed[r.ID] {
			r.ID = DigestID(record.Comparable(r.JSON))
			page.Unnamed++
		}
		guessed[r.ID] = true
	}
}

func split(body []byte, expected int) (envelope, error) {
	e := envelope{arrays: map[string][]record.Record{}, others: map[string][]byte{}}
	r := reader{jsontext.NewDecoder(bytes.NewBuffer(body), asSent...), body}
	var err error
	switch r.PeekKind() {
	case '[':
		e.arrays[""], err = r.array(expected)
	case '{':
		err = r.within('}', func() error {
			token, err := r.ReadToken()
			if err != nil {
				return err
			}
			name := token.String()
			if _, twice := e.arrays[name]; twice || e.others[name] != nil {
				return fmt.Errorf("it has the field %q twice", name)
			}
			if r.PeekKind() == '[' {
				e.arrays[name], err = r.array(expected)
			} else {
				e.others[name], err = r.value()
			}
			return err
		})
	default:
		err = errors.New("it is not a JSON object")
	}
	if err != nil {
		return e, err
	}
	if _, err := r.ReadToken(); !errors.Is(err, io.EOF) {
		return e, errors.New("it goes on after its JSON has ended")
	}
	return e, nil
}

type reader struct {
	*jsontext.Decoder
	body []byte
}

func (r reader) within(end jsontext.Kind, read func() error) error {
	_, err := r.ReadToken()
	for err == nil && r.PeekKind() != end {
		err = read()
	}
	if err == nil {
		_, err = r.ReadToken()
	}
	return err
}

func (r reader) array(expected int) ([]record.Record, error) {
	var items []record.Record
	err := r.within(']', func() error {
		if items == nil {
			items = make([]record.Record, 0, expected)
		}
		item, err := r.value()
		items = append(items, record.Record{JSON: item})
		return err
	})
	return items, err
}

// value slices the body, since the decoder's own result lasts only until its next call.
func (r reader) value() ([]byte, error) {
	value, err := r.ReadValue()
	end := int(r.InputOffset())
	return r.body[end-len(value) : end : end], err
}

// syntaxError says where a reply broke without quoting it, as it holds customers' data.
func syntaxError(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case !ok:
		return err
	case strings.Count(string(syntax.JSONPointer), "/") >= maxDepth-1:
		return fmt.Errorf("%w: nested over %d levels deep", api.ErrOversized, maxDepth)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("its JSON breaks off")
	}
	return fmt.Errorf("its JSON is invalid at byte %d", syntax.ByteOffset)
}

func oneLine(json jsontext.Value) ([]byte, error) {
	if bytes.IndexByte(json, '\n') < 0 && bytes.IndexByte(json, '\r') < 0 {
		return json, nil
	}
	err := json.Compact(asSent...)
	return json, err
}

// isText reports whether a value is a string that is not empty.
func isText(value []byte) bool { return rawjson.Kind(value) == '"' && len(value) > len(`""`) }

// DigestID is the id for a record that has none, made from some form of its JSON.
func DigestID(form []byte) string {
	return fmt.Sprintf("%s%.16x", record.DigestPrefix, sha256.Sum256(form))
}

// idOf is empty unless an object's id is text or a number. It keeps every digit of a number.
func idOf(object []byte) string {
	for key, value := range rawjson.Members(object) {
		if string(rawjson.Text(key)) != "id" {
			continue
		}
		if rawjson.Kind(value) != '0' && !isText(value) {
			return ""
		}
		id := string(rawjson.Text(value))
		// Text that does not decode cleanly stays escaped, or two ids could become one.
		if !decodesCleanly(id) {
			return strings.Trim(fmt.Sprintf("%+q", bytes.Trim(value, `"`)), `"`)
		}
		return id
	}
	return ""
}

func decodesCleanly(id string) bool {
	return !strings.ContainsRune(id, utf8.RuneError) && !strings.ContainsRune(id, 0)
}
