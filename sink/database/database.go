// Package database is every SQL destination; an Engine supplies what differs.
//
// Its rule: a publish is two transactions. The first only widens tables, and
// changes no value's meaning. The second holds all the rows and the new run.
package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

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
	// Run executes statements until one fails.
	Run(ctx context.Context, statements ...string) error
	Close() error
	Dialect

	// Begin starts a transaction that keeps other publishers out.
	Begin(ctx context.Context) error
	// Inspect tells what bears a name.
	Inspect(ctx context.Context, name string) (Found, error)
	// Retype changes a column's type, and keeps its values and all that users have built on it.
	// If it had to retire the old column for that, it returns the name which that now has.
	Retype(ctx context.Context, t *table.Table, from, to table.Column) (retired string, err error)
	// Load returns how many rows it added or changed, and any note for the summary.
	Load(ctx context.Context, load Load) (written int64, note string, err error)
	// Purge follows the last commit, and takes the values that were replaced or removed off the disk.
	Purge(ctx context.Context) error
}

// Found is what the database has under a name.
type Found struct {
	Exists  bool
	Ours    bool // it is a table with our Stamp
	Columns []string
}

// Load is rows on their way into a table.
type Load struct {
	Table    *table.Table
	Mode     LoadMode
	Rows     Rows
	SyncedAt time.Time
}

// LoadMode says what to do about rows that are there already.
type LoadMode int

// The modes.
const (
	Create  LoadMode = iota // there is no table yet
	Update                  // replace those whose record differs
	Rewrite                 // replace those in which any of our columns differs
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
		updates, err := planUpdates(ctx, conn, p)
		for _, u := range updates {
			if err == nil && u.Inherited {
				err = matchInherited(ctx, conn, p, u.Table)
			}
		}
		return err
	})
}

// Write implements sink.Sink.
func (s *Sink) Write(ctx context.Context, p *sink.Publication) error {
	dateAfterLast(p)
	return s.with(ctx, true, func(conn Conn) error {
		updates, err := writeRun(ctx, conn, p)
		if err != nil {
			return err
		}
		p.Written.Place = strings.TrimPrefix(s.Name, "sqlite:")
		if err := purge(ctx, conn, updates); err != nil {
			p.Notes = append(p.Notes, fmt.Sprintf("values that were dropped, hashed or erased have left the tables but are still in the file (%v): "+
				"the next publish removes them", s.Engine.Explain(err)))
		}
		return nil
	})
}

// dateAfterLast gives runs that fall in one second distinct times, or a reader
// that asks for the rows with a later _synced_at would miss those of the second run.
func dateAfterLast(p *sink.Publication) {
	if p.Last == nil {
		return
	}
	if ahead := p.Last.PublishedAt.Sub(p.Manifest.PublishedAt); ahead >= 0 && ahead < time.Minute {
		p.Manifest.PublishedAt = p.Last.PublishedAt.Add(time.Second)
	}
}

func writeRun(ctx context.Context, conn Conn, p *sink.Publication) ([]*tableUpdate, error) {
	if err := begin(ctx, conn, p); err != nil {
		return nil, err
	}
	updates, err := planUpdates(ctx, conn, p)
	if err != nil {
		return nil, err
	}
	if err := alterTables(ctx, conn, p, updates); err != nil {
		return nil, err
	}
	if err := applyErasures(ctx, conn, p, updates); err != nil {
		return nil, err
	}
	for _, u := range updates {
		if err := u.load(ctx, conn, p); err != nil {
			return nil, fmt.Errorf("write %s: %w", u.Table.Name, err)
		}
	}
	p.Written.Tables = len(updates)
	if err := saveRun(ctx, conn, p.Manifest, updates); err != nil {
		return nil, err
	}
	return updates, conn.Run(ctx, "COMMIT")
}

// purge clears Unpurged only once it has succeeded, so after a failure or a kill the next publish tries again.
func purge(ctx context.Context, conn Conn, updates []*tableUpdate) error {
	if !slices.ContainsFunc(updates, func(u *tableUpdate) bool { return u.Unpurged }) {
		return nil
	}
	if err := conn.Purge(ctx); err != nil {
		return err
	}
	for _, u := range updates {
		u.Unpurged = false
		if err := u.save(ctx, conn); err != nil {
			return err
		}
	}
	return nil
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
