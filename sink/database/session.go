package database

import (
	"context"
	"errors"

	"github.com/jmoiron/sqlx"
)

// Session is the single connection of a pool of its own, for an engine to build its Conn on.
type Session struct {
	*sqlx.Conn
	pool *sqlx.DB
}

// NewSession takes the pool over.
func NewSession(ctx context.Context, pool *sqlx.DB) (Session, error) {
	conn, err := pool.Connx(ctx)
	if err != nil {
		return Session{}, errors.Join(err, pool.Close())
	}
	return Session{conn, pool}, nil
}

// Close ends the connection.
func (s Session) Close() error {
	_ = s.Conn.Close() // it only returns to the pool, and fails if an error has broken it already
	return s.pool.Close()
}

// Run executes statements until one fails.
func (s Session) Run(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
