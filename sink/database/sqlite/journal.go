package sqlite

import (
	"context"
	"os"
)

// A publish runs under a write-ahead log, so that it and the readers never wait for
// each other. But a reader that may not write to the folder can open such a file
// only while the log's two files exist and it may read them too:
// https://www.sqlite.org/wal.html#readonly. So those files are kept. Any other
// program may remove them, so a file that is shared with other users rests without a log.

// persistWAL is SQLITE_FCNTL_PERSIST_WAL.
const persistWAL = 10

// keepLogFiles has the log emptied, and not removed, when this connection is the last to close.
func (c *conn) keepLogFiles(ctx context.Context) error {
	if c.shared {
		return nil
	}
	type fileController interface {
		SetFileControlInt(database string, operation, argument int) error
	}
	if err := c.Raw(func(driver any) error { return driver.(fileController).SetFileControlInt("main", persistWAL, 1) }); err != nil {
		return err
	}
	return c.Run(ctx, `PRAGMA journal_size_limit = 0`)
}

// rest leaves the file as readers need it. If another program has it open, it stays as
// it is, which suits that program; the next publish tries again.
func (c *conn) rest(ctx context.Context) {
	_ = c.Run(ctx, `ROLLBACK`) // fails if no transaction is open
	info, err := os.Stat(c.path)
	switch {
	case err != nil || info.Size() == 0:
	case c.shared:
		_ = c.Run(ctx, `PRAGMA journal_mode = DELETE`)
	default:
		_ = c.Run(ctx, `PRAGMA journal_mode = WAL`, `SELECT count(*) FROM sqlite_schema`) // the first read creates the log's files
	}
}
