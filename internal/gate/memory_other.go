//go:build !linux

package gate

// memory returns zero, for no cap: there is no cage here to apply one.
func memory() int64 { return 0 }
