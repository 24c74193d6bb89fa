//go:build !linux

package gate

import (
	"errors"
	"os"
)

// socketPair serves only cages, and there is none here.
func socketPair() (ours, theirs *os.File, err error) { return nil, nil, errors.ErrUnsupported }
