package rawjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// decode builds with this package what encoding/json builds on its own.
func decode(value []byte) any {
	switch Kind(value) {
	case '{':
		object := map[string]any{}
		for key, member := range Members(value) {
			object[string(Text(key))] = decode(member)
		}
		return object
	case '[':
		array := []any{}
		for element := range Elements(value) {
			array = append(array, decode(element))
		}
		return array
	case '"':
		return string(Text(value))
	case '0':
		return json.Number(value)
	case 'n':
		return nil
	}
	return string(value) == "true"
}

func FuzzWalkAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":1,"b":[true,null,-1.5e3,{"c":"]}"}],"a":{}}`, "{ \"a\" :\t[ 1 , [ ] ] , \"\" : \"\" }", `["\\","\"","\\\"",":,"]`,
		`{"\u0065":"\ud83d"}`, `"\ud83d\ud83d\ude00\udc00x\u0000"`, "\"\xff\xfe\"", `{"a":`, `[}`, `{"`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		value = bytes.TrimSpace(value)
		got := decode(value) // what is not JSON must not panic or hang either
		decoder := json.NewDecoder(bytes.NewReader(value))
		decoder.UseNumber()
		var want any
		if json.Valid(value) && (decoder.Decode(&want) != nil || !reflect.DeepEqual(got, want)) {
			t.Errorf("%s: got %#v, want %#v", value, got, want)
		}
	})
}
