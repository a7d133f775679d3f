// Package postgres is the database engine for PostgreSQL.
//
// Its rules: nothing that Ody can send makes a publish fail, what users built on
// our tables outlives a change of type, and the password reaches no message.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"

	"odysync/internal/secret"
	"odysync/sink"
	"odysync/sink/database"
)

// Server is a database on a server.
type Server struct{ url *url.URL }

// Parse reads a postgres:// URL.
func Parse(spec string) (Server, error) {
	u, err := url.Parse(spec)
	// A bare / ? or # in a password ends the host early, and leaves the rest of it in plain sight.
	if err != nil || u.Opaque != "" || strings.Contains(spec, "#") || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return Server{}, sink.Refuse("a PostgreSQL destination must read postgres://USER@HOST:PORT/DATABASE: " +
			"percent-encode any / ? # @ or %% in its parts, or give the password in PGPASSWORD")
	}
	return Server{u}, nil
}

// String leaves out the password, and the parameters, which may hold one.
func (s Server) String() string {
	shown := url.URL{Scheme: s.url.Scheme, Host: s.url.Host, Path: cmp.Or(s.url.Path, "/")}
	if user := s.url.User.Username(); user != "" {
		shown.User = url.User(user)
	}
	return shown.String()
}

// Place is the same for two URLs that plainly name one database.
func (s Server) Place() string {
	query := s.url.Query()
	return fmt.Sprintln(cmp.Or(query.Get("host"), strings.ToLower(s.url.Hostname())), cmp.Or(query.Get("port"), s.url.Port(), "5432"),
		cmp.Or(query.Get("dbname"), strings.TrimPrefix(s.url.Path, "/"), s.url.User.Username()))
}

// Schema returns the engine that keeps its tables in one schema.
func (s Server) Schema(name string) database.Engine { return &engine{Server: s, schema: name} }

type engine struct {
	Server
	schema   string
	password string // wherever the last connection found it
}

func (e *engine) Connect(ctx context.Context, _ bool) (database.Conn, error) {
	if len(e.schema) > 63 || strings.HasPrefix(e.schema, "pg_") {
		return nil, sink.Refuse("--schema takes at most 63 bytes, and cannot start with pg_")
	}
	config, err := pgx.ParseConfig(e.url.String())
	if err != nil { // its text quotes the URL
		return nil, sink.Refuse("%s: check the URL's parameters and the PG* variables", e.conceal(cmp.Or(errors.Unwrap(err), errors.New("invalid settings"))))
	}
	e.password = config.Password
	if err := dropClientOptions(config.RuntimeParams); err != nil {
		return nil, err
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 20*time.Second)
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // nothing outlives a transaction, so a pooler may stand between
	config.RuntimeParams["client_encoding"] = "UTF8"
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "odysync")
	session, err := database.NewSession(ctx, sqlx.NewDb(stdlib.OpenDB(*config), "pgx"))
	if sqlState(err) == undefinedObject {
		return nil, sink.Refuse("%s: remove that parameter from the URL", e.conceal(err))
	}
	if err != nil { // not wrapped: a missing socket is not a database that has yet to be created
		return nil, fmt.Errorf("%s: check that the server is up, and the URL and PGPASSWORD", e.conceal(err))
	}
	return &conn{Session: session, schema: e.schema}, nil
}

// clientOptions are parameters that libpq, or a hosting service's own client, takes from a
// URL. pgx does not know them, and would pass them to the server, which refuses them.
// None bears on what is written or on who can read it, and Go sends keepalives anyway.
var clientOptions = []string{
	"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count",
	"gssencmode", "gsslib", "gssdelegation", "sslcompression", "fallback_application_name", "load_balance_hosts",
	"pgbouncer", "connection_limit", "pool_timeout", "supa",
}

func dropClientOptions(params map[string]string) error {
	if params["gssencmode"] == "require" {
		return sink.Refuse("odysync cannot encrypt with GSSAPI: replace gssencmode=require by sslmode=verify-full")
	}
	for _, name := range clientOptions {
		delete(params, name)
	}
	return nil
}

// The SQLSTATE codes that have a remedy.
const (
	untranslatableCharacter = "22P05"
	insufficientPrivilege   = "42501"
	undefinedObject         = "42704"
	diskFull                = "53100"
	lockNotAvailable        = "55P03"
)

var remedies = map[string]string{
	untranslatableCharacter: ": the database's encoding cannot hold every character of the records; publish to one that was created with ENCODING 'UTF8'",
	insufficientPrivilege:   ": the role must own its tables, and needs CREATE on the schema and TEMPORARY on the database",
	diskFull:                ": free some space on the server",
	lockNotAvailable:        ": a long query or another publish holds a lock; run again when it has ended",
}

func (e *engine) Explain(err error) error {
	return errors.New(e.conceal(err) + remedies[sqlState(err)])
}

// conceal is an error's text, without the password from any place that may have given it.
func (e *engine) conceal(err error) string {
	inURL, _ := e.url.User.Password()
	query := e.url.Query()
	return secret.Hide(err.Error(), e.password, inURL, query.Get("password"), query.Get("sslpassword"), os.Getenv("PGPASSWORD"))
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return ""
}
