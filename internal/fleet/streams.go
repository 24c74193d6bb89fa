package fleet

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// The subjects, each followed by a name. They are what permissions are given on.
const (
	queueSubject = "pawl.queue."    // a set of labels
	wordSubject  = "pawl.run.word." // a run
	logSubject   = "pawl.run.log."
	lineSubject  = "pawl.run.*."
	blobSubject  = "pawl.blob." // a hash, and a part
	// The server rings a bell for each word and entry, once it has stored that.
	wordBell = "pawl.bell.word."
	lineBell = "pawl.bell.*."
)

// noPeersYet is how a cluster that is still forming refuses a stream.
const noPeersYet jetstream.ErrorCode = 10005

func (f *Fleet) openStreams(ctx context.Context) error {
	var group errgroup.Group
	open := func(stream *jetstream.Stream, config jetstream.StreamConfig) {
		group.Go(func() (err error) {
			*stream, err = f.openStream(ctx, config)
			return err
		})
	}
	open(&f.queue, jetstream.StreamConfig{Name: "PAWL_QUEUE", Subjects: []string{queueSubject + "*"}, Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew})
	open(&f.runs, jetstream.StreamConfig{
		Name: "PAWL_RUNS", Subjects: []string{lineSubject + "*"}, Discard: jetstream.DiscardNew, Compression: jetstream.S2Compression,
		RePublish: &jetstream.RePublish{Source: "pawl.run.>", Destination: "pawl.bell.>", HeadersOnly: true},
	})
	open(&f.blobs, jetstream.StreamConfig{Name: "PAWL_BLOBS", Subjects: []string{blobSubject + "*.*"}, Discard: jetstream.DiscardNew, MaxMsgsPerSubject: 1, Compression: jetstream.S2Compression})
	return group.Wait()
}

// openStream leaves a stream that exists as its operator has it.
func (f *Fleet) openStream(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	if f.conn.ConnectedClusterName() != "" {
		config.Replicas = 3
	}
	return try(ctx, f, func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := f.js.Stream(ctx, config.Name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			return f.js.CreateStream(ctx, config)
		}
		return stream, err
	})
}

// subjects lists those that filter selects, and that a stream has messages on.
func (f *Fleet) subjects(ctx context.Context, stream jetstream.Stream, filter string) (map[string]uint64, error) {
	info, err := try(ctx, f, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		return stream.Info(ctx, jetstream.WithSubjectFilter(filter))
	})
	if err != nil {
		return nil, err
	}
	return info.State.Subjects, nil
}

// last returns the newest message on a subject, or nil.
func (f *Fleet) last(ctx context.Context, stream jetstream.Stream, subject string) (*jetstream.RawStreamMsg, error) {
	return orNil(try(ctx, f, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return stream.GetLastMsgForSubject(ctx, subject)
	}))
}

// next returns the first message of the runs' stream after seq on a subject, or
// nil. It needs no consumer, so a reader costs the servers no state.
func (f *Fleet) next(ctx context.Context, subject string, seq uint64) (*jetstream.RawStreamMsg, error) {
	return orNil(try(ctx, f, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return f.runs.GetMsg(ctx, seq+1, jetstream.WithGetMsgSubject(subject))
	}))
}

func orNil(m *jetstream.RawStreamMsg, err error) (*jetstream.RawStreamMsg, error) {
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return m, err
}
