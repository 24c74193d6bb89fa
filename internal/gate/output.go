package gate

import (
	"fmt"
	"os"
	"path"
	"slices"
	"sync"

	"pawl/internal/text"
)

// An Output keeps the head and the tail of a stream in bounded memory. It is
// safe for concurrent use.
type Output struct {
	half  int
	spill *spill // nil if the middle is simply dropped

	mu         sync.Mutex
	head, tail []byte
	size       int64 // written since the last Take
}

// NewOutput returns an Output that keeps limit bytes.
func NewOutput(limit int) *Output { return &Output{half: limit / 2} }

// Output is NewOutput for a role, which can read more of a long stream from a
// file in the cage.
func (c *Cage) Output(limit int) *Output {
	return &Output{half: limit / 2, spill: &spill{cage: c}}
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.size += int64(len(p)); o.spill != nil && o.size > int64(2*o.half) {
		if o.spill.name == "" {
			o.spill.write(slices.Concat(o.head, o.tail))
		}
		o.spill.write(p)
	}
	room := min(o.half-len(o.head), len(p))
	o.head = append(o.head, p[:room]...)
	if o.tail = append(o.tail, p[max(room, len(p)-o.half):]...); len(o.tail) > 2*o.half {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-o.half:]...)
	}
	return len(p), nil
}

// Take returns what was written since the last Take, and says where it left
// something out.
func (o *Output) Take() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	kept, tail := o.head, o.tail[max(len(o.tail)-o.half, 0):]
	if dropped := o.size - int64(len(kept)+len(tail)); dropped > 0 {
		kept = fmt.Appendf(kept, "\n[pawl: %s left out%s]\n", text.Bytes(dropped), o.spill.end())
	}
	o.head, o.tail, o.size = nil, nil, 0
	return append(kept, tail...)
}

// A spill is the file that holds the start of a long stream.
type spill struct {
	cage *Cage
	name string   // empty until the first write
	file *os.File // nil if it could not be made, or is full
	size int64
	cut  bool
}

func (s *spill) write(p []byte) {
	if s.name == "" {
		s.name, s.file = s.cage.gate.spills.create(s.cage)
	}
	if s.file == nil {
		s.cut = true
		return
	}
	n, _ := s.file.Write(p[:min(int64(len(p)), s.cage.gate.Limits.Spill-s.size)])
	if s.size += int64(n); n < len(p) {
		s.file.Close()
		s.file, s.cut = nil, true
	}
}

// end closes the file, and returns a clause that names it.
func (s *spill) end() string {
	if s == nil {
		return ""
	}
	defer func() { *s = spill{cage: s.cage} }()
	s.file.Close()
	_, dir := s.cage.Temp()
	switch file := path.Join(dir, s.name); {
	case s.size == 0:
		return ""
	case s.cut:
		return fmt.Sprintf("; the first %s are in %s", text.Bytes(s.size), file)
	default:
		return "; the whole output is in " + file
	}
}

// spills numbers a run's spill files, and deletes the oldest as they reach the
// limit for all of them.
type spills struct {
	mu   sync.Mutex
	made int
	kept []func() error // each removes one, the oldest first
}

func (s *spills) create(c *Cage) (string, *os.File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if limits := c.gate.Limits; len(s.kept) > 0 && int64(len(s.kept)+1)*limits.Spill > limits.SpillTotal {
		_ = s.kept[0]() // The role may have removed it, or its cage have closed.
		s.kept = s.kept[1:]
	}
	s.made++
	name := fmt.Sprintf("output-%d.log", s.made)
	temp, _ := c.Temp()
	s.kept = append(s.kept, func() error { return temp.root.Remove(name) })
	file, _ := temp.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) // Without it, head and tail remain.
	return name, file
}
