package fleet

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"

	"pawl/internal/event"
	"pawl/internal/journal"
	"pawl/internal/tree"
)

// A blob is a head, which is written last, and so vouches for the parts before it.
// A small one is all head, and a large one's is cheap to ask for.
const (
	headSize    = 32 << 10
	partSize    = 512 << 10 // fits the server's default max_payload, also in base64
	partsHeader = "Pawl-Parts"
	maxParts    = 4096
	inFlight    = 8 // blobs at once
)

func partSubject(hash tree.Hash, part int) string {
	return blobSubject + hex.EncodeToString(hash[:]) + "." + strconv.Itoa(part)
}

// put stores content, unless the fleet has it.
func (f *Fleet) put(ctx context.Context, hash tree.Hash, content []byte) error {
	if head, err := f.last(ctx, f.blobs, partSubject(hash, 0)); head != nil || err != nil {
		return err
	}
	head := &nats.Msg{Subject: partSubject(hash, 0), Data: content}
	if len(content) > headSize {
		parts := slices.Collect(slices.Chunk(content, partSize))
		for i, part := range parts {
			if err := f.publish(ctx, &nats.Msg{Subject: partSubject(hash, i+1), Data: part}); err != nil {
				return err
			}
		}
		head.Data, head.Header = nil, nats.Header{partsHeader: {strconv.Itoa(len(parts))}}
	}
	return f.publish(ctx, head)
}

func (f *Fleet) publish(ctx context.Context, m *nats.Msg) error {
	_, err := try(ctx, f, func(ctx context.Context) (*jetstream.PubAck, error) { return f.js.PublishMsg(ctx, m) })
	return err
}

// get returns the content that hash names.
func (f *Fleet) get(ctx context.Context, hash tree.Hash) (content []byte, _ error) {
	for part, parts := 0, 0; part <= min(parts, maxParts); part++ {
		m, err := f.last(ctx, f.blobs, partSubject(hash, part))
		if err != nil {
			return nil, err
		}
		if m == nil {
			return nil, fmt.Errorf("the fleet no longer has the blob %s", hash.Short())
		}
		if content = append(content, m.Data...); part == 0 {
			parts, _ = strconv.Atoi(m.Header.Get(partsHeader)) // Without it there are none.
		}
	}
	if tree.Sum(content) != hash {
		return nil, fmt.Errorf("the fleet's blob %s is damaged", hash.Short())
	}
	return content, nil
}

// upload has the fleet store blobs of a journal.
func (f *Fleet) upload(ctx context.Context, j *journal.Journal, hashes []tree.Hash) error {
	return each(hashes, func(hash tree.Hash) error {
		content, err := j.Blob(hash)
		if err != nil {
			return err
		}
		return f.put(ctx, hash, content)
	})
}

// download has a run of a journal hold blobs of the fleet.
func (f *Fleet) download(ctx context.Context, j *journal.Journal, run event.RunID, hashes []tree.Hash) error {
	return each(hashes, func(hash tree.Hash) error {
		return j.Hold(run, hash, func() ([]byte, error) { return f.get(ctx, hash) })
	})
}

// each works on a few items at once, and starts on no more after a failure.
func each[T any](items []T, do func(T) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(inFlight)
	for _, item := range items {
		if failed.Err() == nil {
			group.Go(func() error { return do(item) })
		}
	}
	return group.Wait()
}
