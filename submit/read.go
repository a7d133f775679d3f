package submit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"odysync/checkpoint/ledger"
	"odysync/submit/rows"
)

// rowsAtOnce are checked together. Most of a plan's time goes to reading phone numbers, which every core can share.
const rowsAtOnce = 512

// A preparedRow is a row of the file, and what its Kind has made of it.
type preparedRow struct {
	rows.Row
	candidate ledger.Candidate
	fault     error
}

func inColumn(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s %w", name, err)
}

// read adds every row of the file to the plan. Some rows are prepared while
// those before them are added and those after them are read.
func (p *Plan) read(ctx context.Context, path string, layout rows.Layout) error {
	var waiting, underWay []preparedRow
	var workers sync.WaitGroup
	defer workers.Wait()
	var stopped error // by something that is not the file's fault
	advance := func() error {
		workers.Wait()
		prepared := underWay
		underWay, waiting = waiting, nil
		p.startPreparing(&workers, underWay)
		for _, row := range prepared {
			candidate, err := p.withProblem(row)
			if err != nil {
				return err
			}
			if stopped = cmp.Or(p.rows.Add(ctx, candidate), context.Cause(ctx)); stopped != nil {
				return stopped
			}
		}
		return nil
	}
	count := 0
	err := rows.Read(path, layout, func(row rows.Row) error {
		if count++; count == 1 && row.Header != nil {
			p.Ignored, p.Renamed = row.Header.Ignored, row.Header.Renamed()
		}
		if waiting = append(waiting, preparedRow{Row: row}); len(waiting) < rowsAtOnce {
			return nil
		}
		p.Progress("checking", count, 0)
		return advance()
	})
	for err == nil && len(waiting)+len(underWay) > 0 {
		err = advance()
	}
	if err != nil && stopped == nil {
		return fmt.Errorf("%w: %s: %w", ErrInput, path, err)
	}
	return stopped
}

func (p *Plan) startPreparing(workers *sync.WaitGroup, list []preparedRow) {
	count := runtime.GOMAXPROCS(0)
	if p.terms.preparedInOrder {
		count = 1
	}
	for first := range count {
		workers.Go(func() {
			for i := first; i < len(list); i += count {
				list[i].candidate, list[i].fault = p.Kind.prepare(list[i].Row, p.Batch)
			}
		})
	}
}

// withProblem words why a row is bad, if it is. An error is a fault of the whole file.
func (p *Plan) withProblem(row preparedRow) (ledger.Candidate, error) {
	candidate := row.candidate
	candidate.Row = row.Number
	_, hasKeyColumn := row.Cells[p.terms.keyColumn]
	switch {
	case errors.Is(row.fault, rows.ErrMixedDates):
		return candidate, row.fault
	case row.Err != nil:
		candidate.Problem = row.Err.Error()
	case errors.Is(row.fault, errNoKey) && !hasKeyColumn && len(p.marks) == 0:
		return candidate, fmt.Errorf("name this list with --batch, so that a later run knows it again, or add a %s column", p.terms.keyColumn)
	case errors.Is(row.fault, errNoKey):
		candidate.Problem = fmt.Sprintf("has no %s: fill it in, or pass --batch", p.terms.keyColumn)
	case row.fault != nil:
		candidate.Problem = row.fault.Error()
	default:
		p.marks = append(p.marks, markOf(candidate))
	}
	return candidate, nil
}
