package digest

import "fmt"

// A Tone is how a piece of news should strike its reader.
type Tone string

// The tones.
const (
	Neutral Tone = "neutral"
	Good    Tone = "good"
	Bad     Tone = "bad"
	Wary    Tone = "wary"
	Busy    Tone = "busy"
)

// Mark returns a sign that tells the tones apart without colour.
func (t Tone) Mark() string {
	switch t {
	case Good:
		return "✓"
	case Bad:
		return "✗"
	case Wary:
		return "!"
	case Busy:
		return "●"
	default:
		return "·"
	}
}

// A Point is a few words, and their tone.
type Point struct {
	Tone  Tone
	Words string
}

func pointf(tone Tone, format string, args ...any) Point {
	return Point{tone, fmt.Sprintf(format, args...)}
}
