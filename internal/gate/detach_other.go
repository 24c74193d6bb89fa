//go:build !unix

package gate

import "errors"

// Detach fails: this system has no cage to work in.
func Detach([]string, ...string) error { return errors.ErrUnsupported }
