package catalog

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	sqlitedriver "modernc.org/sqlite"
)

// maxStatements is above the number of different statements that starting, stopping and storing a match use.
const maxStatements = 128

// openPrepared opens a database whose connections keep their statements prepared, as PostgreSQL's driver does by
// itself. SQLite otherwise spends as long on parsing our statements as on running them.
func openPrepared(source string) (*sql.DB, error) {
	connector, err := sqlitedriver.NewConnector(source)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(preparingConnector{connector}), nil
}

type preparingConnector struct{ driver.Connector }

func (c preparingConnector) Connect(ctx context.Context) (driver.Conn, error) {
	statements, err := simplelru.NewLRU(maxStatements, func(_ string, s sqliteStatement) {
		_ = s.Close() // it can only repeat the error of its last run
	})
	if err != nil {
		return nil, err
	}
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &preparingConn{sqliteConn: conn.(sqliteConn), statements: statements}, nil
}

// sqliteConn and sqliteStatement are what database/sql uses of the driver's.
type (
	sqliteConn interface {
		driver.Conn
		driver.ConnBeginTx
		driver.SessionResetter
		driver.Validator
	}
	sqliteStatement interface {
		driver.Stmt
		driver.StmtExecContext
		driver.StmtQueryContext
	}
)

var errRowsOpen = errors.New("a statement was run while the rows of another were still open")

// preparingConn runs one statement at a time, as a connection to PostgreSQL does. Running a statement
// again, or dropping it, would spoil its open rows.
type preparingConn struct {
	sqliteConn
	statements *simplelru.LRU[string, sqliteStatement]
	rowsOpen   bool
}

func (c *preparingConn) statement(query string) (sqliteStatement, error) {
	if c.rowsOpen {
		return nil, errRowsOpen
	}
	if s, ok := c.statements.Get(query); ok {
		return s, nil
	}
	prepared, err := c.Prepare(query)
	if err != nil {
		return nil, err
	}
	s := prepared.(sqliteStatement)
	c.statements.Add(query, s)
	return s, nil
}

func (c *preparingConn) ExecContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Result, error) {
	s, err := c.statement(query)
	if err != nil {
		return nil, err
	}
	return s.ExecContext(ctx, args)
}

func (c *preparingConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	s, err := c.statement(query)
	if err != nil {
		return nil, err
	}
	rows, err := s.QueryContext(ctx, args)
	if err != nil {
		return nil, err
	}
	c.rowsOpen = true
	return openRows{rows, c}, nil
}

func (c *preparingConn) Close() error {
	c.statements.Purge()
	return c.sqliteConn.Close()
}

type openRows struct {
	driver.Rows
	conn *preparingConn
}

func (r openRows) Close() error {
	r.conn.rowsOpen = false
	return r.Rows.Close()
}
