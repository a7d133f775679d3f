package sync

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"odysync/api"
	"odysync/api/ody"
	"odysync/record"
	"odysync/sync/media"
)

// downloadFiles runs the stage of package media, which follows all the others.
func (s *stage) downloadFiles(ctx context.Context) error {
	others := slices.DeleteFunc(slices.Clone(s.stages), func(other *stage) bool { return other == s })
	// Calls are read again and again until the downloads have caught up, so they are awaited last.
	listed := make(chan struct{})
	go func() {
		defer close(listed)
		for _, other := range others {
			if other.stream.Kind != record.RecentList {
				<-other.done
			}
		}
	}()
	awaitOthers := func() {
		s.goIdle()
		for _, other := range others {
			<-other.done
		}
	}
	// A frequent fetch of calls must not keep reading threads for the sake of files that are gone.
	var retried []string
	for _, other := range others {
		retried = append(retried, other.stream.Name)
	}
	downloader := api.NewDownloader(s.client.Client)
	defer downloader.Close()
	err := media.Run(ctx, s.mirror, s.progress, media.Options{
		State: s.state, Downloader: downloader, Reader: s.Reader, Concurrency: s.client.Concurrency, Full: s.Full, Meter: s.Meter,
		Retried: retried, Stored: s.anyStored, Listed: listed, AwaitRest: awaitOthers, Reread: s.readAgain,
	})
	awaitOthers()
	// Having no new records to follow is no achievement, if that is because every other stage failed.
	s.finished = err == nil && (len(others) == 0 || slices.ContainsFunc(others, func(other *stage) bool { return other.finished }))
	return err
}

// readAgain asks for records only for their fresh links, and stores nothing.
func (s *stage) readAgain(ctx context.Context, name string, ids []string, visit func(record.Record) error) error {
	stream, _ := record.StreamNamed(name)
	visit = s.visitWithoutErased(name, visit)
	if stream.Kind == record.PerConversation {
		return s.readThreadsAgain(ctx, ids, func(id string, reply []byte) error {
			return visit(record.Record{ID: id, JSON: s.Reader.FreshThreadRecord(id, reply, nil)})
		})
	}
	// Ody has no route for one record of a list.
	wanted := map[string]bool{}
	for _, id := range ids {
		wanted[id] = true
	}
	for _, query := range s.queriesOf(stream) {
		if err := s.findInList(ctx, stream, query, wanted, visit); err != nil && !refused(err) {
			return err
		}
	}
	if name != record.Conversations {
		return nil
	}
	// The thread of a conversation that no list shows may repeat its links.
	unlisted := slices.DeleteFunc(slices.Collect(maps.Keys(wanted)), isUnnamed)
	return s.readThreadsAgain(ctx, unlisted, func(id string, reply []byte) error {
		return visit(record.Record{ID: id, JSON: s.Reader.ConversationIn(id, reply)})
	})
}

// queriesOf lists the ways in which a run may have come by a stream's records.
func (s *stage) queriesOf(stream record.Stream) (queries []ody.Query) {
	if stream.Kind == record.SearchHits {
		for _, term := range s.Search {
			queries = append(queries, ody.Query{Term: term})
		}
	}
	queries = append(queries, ody.Query{})
	if stream.Name == record.Conversations {
		for _, status := range slices.Concat(s.ConversationStatuses, guessedStatuses) {
			queries = append(queries, ody.Query{Status: status})
		}
	}
	return queries
}

// findInList visits the wanted records and takes them out of the set, until it is empty or the list ends.
func (s *stage) findInList(ctx context.Context, stream record.Stream, query ody.Query, wanted map[string]bool, visit func(record.Record) error) error {
	for trail := newTrail(); len(wanted) > 0; {
		page, err := s.client.Page(ctx, stream, query)
		if err != nil {
			return err
		}
		content := ""
		for _, r := range page.Records {
			content += r.ID
			if wanted[r.ID] {
				delete(wanted, r.ID)
				if err := visit(r); err != nil {
					return err
				}
			}
		}
		if _, endless := trail.follow(query.Cursor, page.Next, content); page.Next == "" || endless != nil {
			break
		}
		query.Cursor = page.Next
	}
	return nil
}

func (s *stage) readThreadsAgain(ctx context.Context, ids []string, visit func(id string, reply []byte) error) error {
	// Few at once, since each then waits for its files while its links grow old.
	const threadsAtOnce = 8
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(threadsAtOnce)
	outage := s.newBreaker()
	for _, id := range ids {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error {
			reply, err := s.readThread(groupCtx, id)
			switch {
			case err == nil:
				outage.Success()
				return visit(id, reply.JSON)
			case refused(err), failedAlone(err) && !outage.Failure():
				return nil
			}
			return err
		})
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}
