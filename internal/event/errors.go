package event

import "fmt"

// A UsageError is a bad flag, setting or brief. pawl exits 2 on it, before any
// model call.
type UsageError struct {
	File  string // empty for a flag
	Line  int    // zero where no line is to blame
	Cause string
}

// Usagef returns a UsageError that belongs to no file.
func Usagef(format string, args ...any) error {
	return &UsageError{Cause: fmt.Sprintf(format, args...)}
}

func (e *UsageError) Error() string {
	switch {
	case e.File == "":
		return e.Cause
	case e.Line == 0:
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

// A BlockedError is a missing prerequisite: a tool, a credential, a provider or
// a cage. It is no defect of the work, so pawl exits 4 and can resume.
type BlockedError struct {
	Missing string // what is wrong, as a clause
	Remedy  string // what the user can do about it, as a clause
}

func (e *BlockedError) Error() string { return e.Missing + "; " + e.Remedy }
