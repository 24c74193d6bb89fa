package text

import (
	"math"
	"strconv"
	"strings"
)

// Count returns n with noun in the right number: "1 file", "3 files", "2 fixes".
func Count(n int, noun string) string {
	if n != 1 {
		noun = plural(noun)
	}
	return strconv.Itoa(n) + " " + noun
}

func plural(noun string) string {
	for _, ending := range [][2]string{
		{"criterion", "criteria"}, {"s", "ses"}, {"x", "xes"}, {"ch", "ches"}, {"sh", "shes"},
		{"ay", "ays"}, {"ey", "eys"}, {"oy", "oys"}, {"y", "ies"},
	} {
		if stem, ok := strings.CutSuffix(noun, ending[0]); ok {
			return stem + ending[1]
		}
	}
	return noun + "s"
}

// Bytes returns a size for a person to read: "512 B", "16 KB", "1.2 MB". Each
// unit is 1024 of the one before.
func Bytes(n int64) string {
	size, units := float64(n), []string{"B", "KB", "MB", "GB", "TB", "PB", "EB"}
	for math.Abs(size) >= 1023.95 { // From there on it would be rounded to 1024.
		size, units = size/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(size, 'f', 1, 64), ".0") + " " + units[0]
}
