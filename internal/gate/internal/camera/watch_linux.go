package camera

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/maphash"

	"golang.org/x/sys/unix"
)

const (
	// The last close of a file opened for writing is the only word of a mapping
	// that came and went between two looks.
	folderEvents = unix.FAN_MODIFY | unix.FAN_CLOSE_WRITE | unix.FAN_ATTRIB |
		unix.FAN_CREATE | unix.FAN_DELETE | unix.FAN_MOVE | unix.FAN_ONDIR | unix.FAN_EVENT_ON_CHILD
	rootEvents = folderEvents | unix.FAN_MOVE_SELF | unix.FAN_DELETE_SELF

	// maxNotices keeps a writer that never rests from holding a look for ever.
	maxNotices = 1 << 15
)

// A watch is a fanotify group with a mark on each folder, which needs no
// privilege from Linux 5.17 on.
type watch struct {
	fd     int
	buffer [32 << 10]byte
}

// newWatch returns nil where fanotify is not to be had.
func newWatch() *watch {
	const flags = unix.FAN_CLASS_NOTIF | unix.FAN_CLOEXEC | unix.FAN_NONBLOCK | unix.FAN_REPORT_DFID_NAME_TARGET
	fd, err := unix.FanotifyInit(flags, unix.O_RDONLY)
	if err != nil {
		return nil
	}
	return &watch{fd: fd}
}

func (w *watch) mark(f folder, root bool) bool {
	events := uint64(folderEvents)
	if root {
		events = rootEvents
	}
	return unix.FanotifyMark(w.fd, unix.FAN_MARK_ADD, events, int(f), "") == nil
}

// close leaves the last reference to the kernel. Whoever drops that waits some ten
// milliseconds for the marks to be freed, and in pawl even the exit would wait. So
// the group is sent to a socket along with that socket, and both are closed. The
// kernel collects such cycles, since Linux 6.9 on a thread of its own.
func (w *watch) close() {
	if pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0); err == nil {
		_ = unix.Sendmsg(pair[0], []byte{0}, unix.UnixRights(w.fd, pair[1]), nil, 0) // If it fails, Close waits.
		defer unix.Close(pair[0])                                                    // This one sets off the collection.
		defer unix.Close(pair[1])
	}
	unix.Close(w.fd)
}

// drain returns the notices that are waiting, and whether they tell all that
// has happened. Those of a nil watch never do.
func (w *watch) drain() (notices []notice, complete bool) {
	if w == nil {
		return nil, false
	}
	complete = true
	for len(notices) < maxNotices {
		n, err := unix.Read(w.fd, w.buffer[:])
		if n <= 0 {
			return notices, complete && errors.Is(err, unix.EAGAIN)
		}
		// An event starts with its length; that of its metadata is at offset 6.
		for events := w.buffer[:n]; len(events) > 0; {
			size := binary.NativeEndian.Uint32(events)
			notice := parseNotice(events[binary.NativeEndian.Uint16(events[6:]):size])
			if notice.name == "" { // The queue overflowed.
				complete = false
			} else {
				notices = append(notices, notice)
			}
			events = events[size:]
		}
	}
	return notices, false
}

// parseNotice reads an event's fanotify_event_info_fid records.
func parseNotice(records []byte) (n notice) {
	const sizeAt, handleSizeAt, handleTypeAt, handleAt = 2, 12, 16, 20
	for len(records) > 0 {
		record := records[:binary.NativeEndian.Uint16(records[sizeAt:])]
		records = records[len(record):]
		kind := record[0]
		if kind != unix.FAN_EVENT_INFO_TYPE_DFID_NAME && kind != unix.FAN_EVENT_INFO_TYPE_FID {
			continue
		}
		end := handleAt + binary.NativeEndian.Uint32(record[handleSizeAt:])
		id := handleIdentity(binary.NativeEndian.Uint32(record[handleTypeAt:]), record[handleAt:end])
		if kind == unix.FAN_EVENT_INFO_TYPE_FID {
			n.file = id
		} else {
			name, _, _ := bytes.Cut(record[end:], []byte{0})
			n.folder, n.name = id, string(name)
		}
	}
	return n
}

// identify returns the identity by which notices will speak of name.
func (f folder) identify(name string, s stamp) identity {
	handle, _, err := unix.NameToHandleAt(int(f), name, unix.AT_HANDLE_FID)
	if errors.Is(err, unix.EINVAL) { // The flag came with Linux 6.5.
		handle, _, err = unix.NameToHandleAt(int(f), name, 0)
	}
	if err != nil {
		return s.identity()
	}
	return handleIdentity(uint32(handle.Type()), handle.Bytes()) // Only the bits matter.
}

func handleIdentity(kind uint32, handle []byte) identity {
	return identity(maphash.Bytes(seed, handle) + uint64(kind))
}
