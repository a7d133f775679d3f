package sandbox

import (
	"encoding/binary"
	"math"
)

// playTune returns a few seconds of chimes as a WAV file of telephone quality.
func playTune(d *dice) []byte {
	const (
		rate        = 8000 // samples a second
		sampleBytes = 2
		noteSamples = rate / 4
	)
	pentatonic := []float64{392, 440, 523.25, 587.33, 659.25, 783.99}
	notes := 12 + d.roll(9)
	size := uint32(notes * noteSamples * sampleBytes)

	var file []byte
	for _, part := range []any{
		[]byte("RIFF"), 36 + size, []byte("WAVEfmt "), uint32(16),
		uint16(1), uint16(1), // uncompressed, one channel
		uint32(rate), uint32(rate * sampleBytes), uint16(sampleBytes), uint16(8 * sampleBytes),
		[]byte("data"), size,
	} {
		file, _ = binary.Append(file, binary.LittleEndian, part) // fails only on a type of no fixed size
	}
	for range notes {
		pitch := pentatonic[d.roll(len(pentatonic))]
		for i := range noteSamples {
			fading := 1 - float64(i)/noteSamples
			level := min(1, float64(i)/40) * fading * fading
			file = binary.LittleEndian.AppendUint16(file, uint16(int16(9000*level*math.Sin(2*math.Pi*pitch*float64(i)/rate))))
		}
	}
	return file
}
