package submit

import (
	"sync"

	"odysync/checkpoint/ledger"
)

// backlog bounds the rows that wait in memory for their lane.
const backlog = 4096

// lanes keep the rows of one recipient in file order.
type lanes struct {
	mu      sync.Mutex
	queues  map[string][]ledger.PlannedRow // rows that wait behind one at work
	stalled map[string]bool                // lanes with a row that is left for later
	waiting chan struct{}                  // a token for each row in queues
}

func newLanes() *lanes {
	return &lanes{queues: map[string][]ledger.PlannedRow{}, stalled: map[string]bool{}, waiting: make(chan struct{}, backlog)}
}

// take reports whether the row may start now. Otherwise it follows its lane's
// last row or, if the lane has stalled, is left for later too.
func (l *lanes) take(row ledger.PlannedRow) bool {
	if row.Lane == "" {
		return true
	}
	l.waiting <- struct{}{}
	l.mu.Lock()
	defer l.mu.Unlock()
	queue, busy := l.queues[row.Lane]
	if busy && !l.stalled[row.Lane] {
		l.queues[row.Lane] = append(queue, row)
		return false
	}
	<-l.waiting
	if l.stalled[row.Lane] {
		return false
	}
	l.queues[row.Lane] = nil
	return true
}

// stall keeps a lane's later rows from overtaking one that is left for later.
func (l *lanes) stall(lane string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.stalled[lane] = true
}

// next passes a lane on, or stalls it if its row is not finished.
func (l *lanes) next(lane string, finished bool) (row ledger.PlannedRow, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := l.queues[lane]
	if finished && len(queue) > 0 {
		l.queues[lane] = queue[1:]
		<-l.waiting
		return queue[0], true
	}
	for range queue {
		<-l.waiting
	}
	delete(l.queues, lane)
	if !finished {
		l.stalled[lane] = true
	}
	return row, false
}
