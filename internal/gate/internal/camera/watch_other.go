//go:build !linux

package camera

// There is no watch without fanotify: every look is a walk.
type watch struct{}

func newWatch() *watch                            { return nil }
func (*watch) mark(folder, bool) bool             { return false }
func (*watch) drain() (_ []notice, complete bool) { return nil, false }
func (*watch) close()                             {}

func (folder) identify(_ string, s stamp) identity { return s.identity() }
