//go:build !linux

package gate

import (
	"errors"
	"os"
)

// These serve only cages, and there is none here.

func memory() int64 { return 0 }

func backlog(*os.File) (size int64, held bool) { return 0, false }

func socketPair() (ours, theirs *os.File, err error) { return nil, nil, errors.ErrUnsupported }
