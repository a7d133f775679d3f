package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"odysync/api/sandbox"
	"odysync/checkpoint"
	"odysync/record"
)

// claim is something that a reason may say, and whether it is so.
type claim struct {
	phrase string
	isTrue bool
}

// checkReason wants each part of a partial stream's reason to be known here, and true.
// None but the limits of the scenario can be true after a run that finished.
func (n *nights) checkReason(stream, reason string, finished bool) {
	claims := n.claimsAbout(stream, finished)
	for part := range strings.SplitSeq(reason, "; ") {
		if !slices.ContainsFunc(claims, func(c claim) bool { return c.isTrue && strings.Contains(part, c.phrase) }) {
			n.fail("%s is partial, but this is not so: %s", stream, part)
		}
	}
}

func (n *nights) claimsAbout(stream string, finished bool) []claim {
	hidden := n.scenario.hidesForGood() && n.history.ever(n.closesAHeldConversation)
	claims := []claim{
		{"the last fetch failed", !finished},
		{"list hides", hidden},
	}
	switch stream {
	case contacts, conversations:
		return append(claims, claim{"has not been read to its end", !finished})
	case calls:
		// New calls that just fill a reply leave nothing out, but nothing can show that.
		gap := n.mostUnseenCalls >= n.scenario.CallsPerReply
		return append(claims, claim{"lists only the newest", gap}, claim{"out of reach", gap})
	case record.Media:
		lacking := slices.DeleteFunc([]string{contacts, conversations, threads}, func(stream string) bool {
			return n.manifest("export").Streams[stream].Coverage == checkpoint.Complete
		})
		return append(claims,
			claim{"not fetched yet", !finished},
			claim{"not been downloaded yet", !finished},
			claim{"have changed since", !finished},
			claim{"not saved", n.files.hasProblems},
			claim{"since " + english.WordSeries(lacking, "and") + " are not complete", len(lacking) > 0},
		)
	default:
		capped := n.scenario.capsForGood() && n.history.ever(n.exceedsTheCap)
		return append(claims,
			claim{"yet to be read", !finished},
			claim{"have changed since", !finished},
			claim{"the list of conversations is not complete", !finished},
			claim{"Ody answered 404", n.listsADeletedConversation()},
			claim{"hints at more pages", capped},
			claim{"counts more messages", capped},
		)
	}
}

func (n *nights) closesAHeldConversation(m moment) bool {
	return anyConversation(m, func(c sandbox.Conversation) bool { return c.Closed && n.held[conversations][c.ID] != "" })
}

func (n *nights) exceedsTheCap(m moment) bool {
	return anyConversation(m, func(c sandbox.Conversation) bool { return len(c.Messages) > n.scenario.ThreadCap })
}

// listsADeletedConversation is whether one that the export still lists has gone from Ody.
func (n *nights) listsADeletedConversation() bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(n.held[conversations])), func(id string) bool { return !n.history.now().has(conversations, id) })
}

func anyConversation(m moment, holds func(sandbox.Conversation) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(m.conversations)), holds)
}

// checkProgress wants the work to end. Without a budget, that follows from each
// good night's reasons, so it is enough that there are good nights.
func (n *nights) checkProgress(night int) {
	if night+1 == n.nightsNeeded() {
		for id := range n.history[0].conversations {
			if n.history.now().has(threads, id) && n.held[threads][id] == "" && !n.cannotBeKnown(id, n.history) {
				n.fail("after %d nights, the thread of %s has never been read", night+1, id)
			}
		}
		if n.goodNights == 0 && n.canKeepUp() {
			n.fail("none of the first %d nights was good", night+1)
		}
	}
	if night == 29 && n.canKeepUp() && n.goodNights < (30-n.nightsNeeded())/2 {
		n.fail("only %d nights were good", n.goodNights)
	}
}

// canKeepUp is false where every thread changes daily, and a night's budget does not cover them.
func (n *nights) canKeepUp() bool { return n.scenario.budget == 0 || !n.scenario.DailyField }

// nightsNeeded is the first export's requests over what a night has left after
// the lists, which are swept twice to confirm deletes. Faults and meddling add a
// quarter to each, and a few nights are given up.
func (n *nights) nightsNeeded() int {
	const givenUp, probes = 3, 5
	if n.scenario.budget == 0 {
		return givenUp + 1
	}
	s, first := n.scenario, n.history[0]
	nightly, once := 2*((s.Contacts+s.Conversations)/s.PageSize+probes), 0
	for _, c := range first.conversations {
		if once++; s.ThreadCapSign == sandbox.PagedThreads {
			once += (len(c.Messages) - 1) / s.ThreadCap
		}
	}
	if s.ThreadCapSign == sandbox.PagedThreads {
		nightly += s.budget / 5 // for the threads that are half read when the budget ends, and start over the next night
	}
	if s.Media.Links == sandbox.RedirectLinks {
		once += len(first.files)
	}
	return givenUp + 1 + once*5/4/(s.budget-nightly*5/4)
}
