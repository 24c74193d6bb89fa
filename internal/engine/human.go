package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"pawl/internal/delivery"
	"pawl/internal/event"
	"pawl/internal/rundir"
	"pawl/internal/text"
)

const maxExhibit = 64 << 20

// Waive records that a run may go on without a check that needs a device or a host.
func (e *Engine) Waive(record *rundir.Record, w delivery.Waiver) error {
	if err := record.VetHuman(w.Check); err != nil {
		return event.Usagef("%v", err)
	}
	secrets, err := e.Secrets(record.Workspace)
	if err != nil {
		return err
	}
	if w.Reason = secrets.String(strings.TrimSpace(w.Reason)); w.Reason == "" {
		return event.Usagef("say with --reason why the run may go on without it")
	}
	if err := e.Journal.Thread(record.ID, event.Human).Record(w); err != nil {
		return err
	}
	return e.settleAsks(record.ID, w.Check, "waived")
}

// Attest records a human's account of a check, with the files at paths, for the
// source that was last judged.
func (e *Engine) Attest(record *rundir.Record, a delivery.Attestation, paths []string) error {
	if err := record.VetHuman(a.Check); err != nil {
		return event.Usagef("%v", err)
	}
	matrix := record.Round().Matrix
	if c, _ := record.Frozen.Check(a.Check); matrix == nil || c.Phase != record.Round().Phase() || len(record.Handoffs) <= record.Fixes && record.Mode == delivery.Deliver {
		return event.Usagef("%s is not at the stage that %s checks", record.ID, a.Check)
	}
	secrets, err := e.Secrets(record.Workspace)
	if err != nil {
		return err
	}
	thread := e.Journal.Thread(record.ID, event.Human)
	a.Source, a.Build, a.Observed = matrix.Source, secrets.String(a.Build), secrets.String(strings.TrimSpace(a.Observed))
	if a.Observed == "" {
		return event.Usagef("say with --observed what you saw")
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxExhibit {
			return event.Usagef("%s is no file of up to %s", path, text.Bytes(maxExhibit))
		}
		content, err := os.ReadFile(path)
		if err != nil {
			return event.Usagef("%v", err)
		}
		hash := thread.Keep(secrets.Bytes(content))
		name := fmt.Sprintf("evidence/%s-%s-%s", a.Check, hash.Short(), text.Line(filepath.Base(path), 100))
		a.Files = append(a.Files, delivery.Exhibit{Path: name, Hash: hash})
	}
	if err := thread.Record(a); err != nil {
		return err
	}
	return e.settleAsks(record.ID, a.Check, "attested")
}
