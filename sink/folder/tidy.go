package folder

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"odysync/internal/osfile"
	"odysync/sink"
)

// A marker is named for its run, and holds the id of the state that wrote it.
const markerPrefix = ".unfinished-"

// runName keeps pruning, and a mangled marker, away from anything but a run's folder.
var runName = regexp.MustCompile(`^\d{8}T\d{6}Z-[0-9a-z]+$`)

func (s *Sink) markUnfinished(ctx context.Context, run string, p *sink.Publication) error {
	return s.putBytes(ctx, markerPrefix+run, []byte(p.Manifest.State))
}

func (s *Sink) discard(ctx context.Context, run string) error {
	if err := s.Store.RemoveFolder(ctx, run); err != nil {
		return err
	}
	return s.Store.Remove(ctx, markerPrefix+run)
}

// tidy follows a commit. The run is safe by now, so trouble is only noted.
func (s *Sink) tidy(ctx context.Context, p *sink.Publication, prunedFirst bool) {
	clearErr := s.clearUnfinished(ctx, p, true)
	pruned, pruneErr := s.prune(ctx, p, p.Manifest)
	if err := errors.Join(clearErr, pruneErr, s.pruneMedia(ctx)); err != nil {
		p.Notes = append(p.Notes, "the run is whole, but tidying up after it failed: "+err.Error())
	}
	if (prunedFirst || pruned) && s.Store.KeepsRemoved(ctx) {
		p.Notes = append(p.Notes, "the bucket has versioning, so the runs that --keep removed can still be read as old versions: "+
			"give the prefix a lifecycle rule with NoncurrentVersionExpiration")
	}
	if s.Keep != 1 && slices.ContainsFunc(p.Streams, p.RulesChanged) {
		p.Notes = append(p.Notes, "--drop or --hash changed, and the folders of earlier runs stay as they were: --keep 1 removes them")
	}
	if s.Keep != 1 && p.FollowsErasure() {
		p.Notes = append(p.Notes, "someone has been erased, and the folders of earlier runs still hold them: --keep 1 removes those")
	}
}

// clearUnfinished removes what failed runs left, and the marker of the run that
// the manifest names. It runs both before and after p is committed.
func (s *Sink) clearUnfinished(ctx context.Context, p *sink.Publication, committed bool) error {
	current := p.Last
	if committed {
		current = p.Manifest
	}
	names, err := s.Store.List(ctx, "")
	if err != nil {
		return err
	}
	for _, name := range names {
		switch run, marked := strings.CutPrefix(name, markerPrefix); {
		case !marked:
		case current != nil && run == current.Run:
			err = s.Store.Remove(ctx, name)
		case runName.MatchString(run):
			err = s.discardIfDead(ctx, run, p, committed)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Sink) discardIfDead(ctx context.Context, run string, p *sink.Publication, committed bool) error {
	// Another state's run may still be under way, and may hold calls that this state never saw.
	if owner, err := s.Store.Read(ctx, markerPrefix+run); err != nil || string(owner) != p.Manifest.State {
		return err
	}
	// One that got as far as its own manifest may have a commit in flight, until ours has shut that out.
	if _, err := s.Store.Read(ctx, run+"/"+ManifestName); !committed && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.discard(ctx, run)
}

// prune keeps newest and, of this state's runs before it, enough to make s.Keep.
// A restored state does not know the runs after its backup, and leaves them too.
// While the state is damaged, an older run may hold the only copy of some records.
func (s *Sink) prune(ctx context.Context, p *sink.Publication, newest *sink.Manifest) (pruned bool, err error) {
	if s.Keep <= 0 || newest == nil || p.StateIsDamaged() {
		return false, nil
	}
	older, err := s.runsBefore(ctx, p, newest)
	if err != nil {
		return false, err
	}
	slices.SortFunc(older, func(a, b *sink.Manifest) int {
		return cmp.Or(cmp.Compare(b.Sequence, a.Sequence), cmp.Compare(b.Run, a.Run))
	})
	for _, run := range older[min(s.Keep-1, len(older)):] {
		// Marked first, so that a kill leaves no half of a run for good. A full disk has no room even for that.
		if err := s.markUnfinished(ctx, run.Run, p); err != nil && !osfile.IsFull(err) {
			return pruned, err
		}
		if err := s.discard(ctx, run.Run); err != nil {
			return pruned, err
		}
		pruned = true
	}
	return pruned, nil
}

func (s *Sink) runsBefore(ctx context.Context, p *sink.Publication, newest *sink.Manifest) (runs []*sink.Manifest, err error) {
	names, err := s.Store.List(ctx, "")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !runName.MatchString(name) || name == newest.Run {
			continue
		}
		run, _, err := s.readManifest(ctx, name+"/"+ManifestName)
		if err != nil && !errors.Is(err, sink.ErrSettings) {
			return nil, err
		}
		if run == nil || run.Run != name || run.Sequence > newest.Sequence {
			continue
		}
		if known, err := p.Published(ctx, run); err != nil {
			return nil, err
		} else if known {
			runs = append(runs, run)
		}
	}
	return runs, nil
}
