package query

import (
	"errors"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/roclens/roclens/internal/analysis"
)

const schemaHint = "`roclens sql --schema` lists the tables and their columns"

var errReadOnly = errors.New("a query can only SELECT from the trace's tables; " + schemaHint)

// explain adds to SQLite's error what the user could have meant.
func (q *query) explain(err error, sql string) error {
	if err == nil {
		return nil
	}
	switch text := err.Error(); {
	case errors.Is(err, sqlite3.AUTH), strings.Contains(text, "not authorized"), strings.Contains(text, "may not be"):
		return errReadOnly
	case strings.Contains(text, "no such table"):
		return fmt.Errorf("%w; the tables are %s", err, analysis.TableNames())
	case strings.Contains(text, "no such column"), strings.Contains(text, "cannot join using"):
		for _, t := range q.tables {
			err = fmt.Errorf("%w\n%s has %s", err, t.Name, t.columnNames())
		}
	case strings.Contains(text, "syntax error") && !strings.Contains(strings.ToLower(sql), "select"):
		return fmt.Errorf("%w; %w", err, errReadOnly)
	}
	return err
}
