// Package record declares the streams, and works out what their records mean.
//
// Ody documents only two fields of one record, so the rest is guessed from the
// words in a field's name and the look of its values. No other package guesses.
//
// Its rule: a question that cannot be answered is reported, and never turns
// into an empty result.
package record

// Record is an object as Ody sent it, on one line, with its id as text.
type Record struct {
	ID   string
	JSON []byte
}
