// Package database is every SQL destination; an Engine supplies what differs.
//
// Its rule: a publish is two transactions. The first only widens tables, and
// changes no value's meaning. The second holds all the rows and the new mark.
package database

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"odysync/sink"
	"odysync/sink/table"
)

// Engine is one kind of database.
type Engine interface {
	// Connect opens a connection. To read one that does not exist yet is fs.ErrNotExist.
	Connect(ctx context.Context, write bool) (Conn, error)
	// Explain adds a remedy to an error, and takes any password out of it.
	Explain(err error) error
}

// Conn is one connection. Closing it undoes an open transaction.
type Conn interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	GetContext(ctx context.Context, row any, query string, args ...any) error
	SelectContext(ctx context.Context, rows any, query string, args ...any) error
	Close() error
	Dialect

	// Begin starts a transaction that keeps other publishers out.
	Begin(ctx context.Context) error
	// Inspect tells what bears a name.
	Inspect(ctx context.Context, name string) (Found, error)
	// Retype changes a column's type, and keeps its values and all that users have built on it.
	// If it had to retire the old column for that, it returns the name which that now has.
	Retype(ctx context.Context, t *table.Table, from, to table.Column) (retired string, err error)
	// Load writes rows, and returns any note for the summary.
	Load(ctx context.Context, t *table.Table, how LoadMode, rows Rows) (note string, err error)
	// Settle follows the last commit. With scrub, values that were replaced should leave the disk.
	Settle(ctx context.Context, scrub bool) error
}

// Found is what the database has under a name.
type Found struct {
	Exists  bool
	Ours    bool // it is a table with our Stamp
	Columns []string
}

// LoadMode says what to do about rows that are there already.
type LoadMode int

// The modes.
const (
	Create  LoadMode = iota // there is no table yet
	Update                  // replace those whose record differs
	Rewrite                 // replace them all
)

// Rows gives rows to visit, one at a time.
type Rows func(visit func(table.Row) error) error

// Sink is a SQL destination.
type Sink struct {
	Name   string
	File   string // the database's path, if it is a file
	Engine Engine
}

func (s *Sink) String() string { return s.Name }

func (s *Sink) with(ctx context.Context, write bool, use func(Conn) error) error {
	conn, err := s.Engine.Connect(ctx, write)
	if err == nil {
		err = errors.Join(use(conn), conn.Close())
	} else if !write && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil || errors.Is(err, sink.ErrSettings) {
		return err
	}
	return s.Engine.Explain(err)
}

// LocalFile implements sink.Sink.
func (s *Sink) LocalFile() (path string, local bool) { return s.File, s.File != "" }

// Last implements sink.Sink.
func (s *Sink) Last(ctx context.Context) (last *sink.Manifest, err error) {
	err = s.with(ctx, false, func(conn Conn) (err error) {
		last, err = lastRun(ctx, conn)
		return err
	})
	return last, err
}

// Check implements sink.Sink.
func (s *Sink) Check(ctx context.Context, p *sink.Publication) error {
	if _, err := p.Tables(); err != nil {
		return err
	}
	return s.with(ctx, false, func(conn Conn) error {
		plans, err := makePlans(ctx, conn, p)
		for _, plan := range plans {
			if err == nil && plan.Inherited {
				err = matchInherited(ctx, conn, p, plan.Table)
			}
		}
		return err
	})
}

// Write implements sink.Sink.
func (s *Sink) Write(ctx context.Context, p *sink.Publication) error {
	return s.with(ctx, true, func(conn Conn) error {
		if err := begin(ctx, conn, p); err != nil {
			return err
		}
		plans, err := makePlans(ctx, conn, p)
		if err != nil {
			return err
		}
		if err := alterTables(ctx, conn, p, plans); err != nil {
			return err
		}
		for _, plan := range plans {
			if err := plan.load(ctx, conn, p); err != nil {
				return err
			}
		}
		if err := saveRun(ctx, conn, p.Manifest, plans); err != nil {
			return err
		}
		if _, err := conn.ExecContext(ctx, "COMMIT"); err != nil {
			return err
		}
		p.Written.Place, p.Written.Tables = strings.TrimPrefix(s.Name, "sqlite:"), len(plans)
		scrub := slices.ContainsFunc(plans, func(plan *plan) bool { return p.RulesChanged(plan.Table.Stream) })
		if err := conn.Settle(ctx, scrub); err != nil {
			p.Notes = append(p.Notes, sink.UntidyNote(s.Engine.Explain(err)))
		}
		return nil
	})
}

func begin(ctx context.Context, conn Conn, p *sink.Publication) error {
	if err := conn.Begin(ctx); err != nil {
		return err
	}
	last, err := lastRun(ctx, conn)
	if err == nil && !last.SameRun(p.Last) {
		return sink.ErrOvertaken
	}
	return err
}
