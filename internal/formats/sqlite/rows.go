package sqlite

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ncruces/go-sqlite3"
)

// Name quotes the name of a table or a column.
func Name(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Each visits a table's rows in the order in which they are stored. A column that the table lacks is NULL,
// and a table that is not there has no rows. Errors, visit's too, come back with the file, the table and the row.
func (db *DB) Each(table string, columns []string, visit func(*Row) error) error {
	if !db.Has(table) {
		return nil
	}
	selected := make([]string, len(columns))
	for i, column := range columns {
		if selected[i] = "NULL"; db.hasColumn(table, column) {
			selected[i] = Name(column)
		}
	}
	var rows int64
	err := guard(func() error {
		return each(db.conn, "SELECT "+strings.Join(selected, ",")+" FROM "+Name(table)+" NOT INDEXED", func(row *Row) error {
			// Pages that point to each other can yield far more than a file can hold. UTF-16 grows by half, and numbers as text by more.
			if rows++; rows > db.bytes/4 || row.textBytes > 16*db.bytes {
				return errDamaged
			}
			return visit(row)
		})
	})
	if err != nil {
		err = fmt.Errorf("table %s, row %d: %w", table, max(rows, 1), plain(err))
	}
	return db.explain(err)
}

func each(conn *sqlite3.Conn, query string, visit func(*Row) error) error {
	statement, _, err := conn.Prepare(query)
	if err != nil {
		return err
	}
	return (&Row{statement: statement}).all(visit)
}

// A Row is valid during its visit. Its columns count from 0.
type Row struct {
	statement *sqlite3.Stmt
	textBytes int64
	err       error
}

func (r *Row) all(visit func(*Row) error) (err error) {
	for err == nil && r.statement.Step() {
		err = visit(r)
		err = cmp.Or(r.err, err)
	}
	return cmp.Or(err, r.statement.Err(), r.statement.Close())
}

// IsNull reports whether a column has no value.
func (r *Row) IsNull(column int) bool { return r.statement.ColumnType(column) == sqlite3.NULL }

// Int is 0 for NULL.
func (r *Row) Int(column int) int64 { return r.IntOr(column, 0) }

// IntOr returns absent for NULL and for empty text. Anything else that is not a whole number fails the row.
func (r *Row) IntOr(column int, absent int64) int64 {
	switch r.statement.ColumnType(column) {
	case sqlite3.INTEGER:
		return r.statement.ColumnInt64(column)
	case sqlite3.NULL:
		return absent
	case sqlite3.FLOAT:
		if f := r.Float(column); f == math.Trunc(f) && math.Abs(f) < math.MaxInt64 {
			return int64(f)
		}
	}
	text := strings.TrimSpace(r.Text(column))
	n, err := strconv.ParseInt(text, 10, 64)
	if text == "" {
		return absent
	} else if err != nil && r.err == nil {
		r.err = fmt.Errorf("%s is %.40q, which is not a whole number", r.statement.ColumnName(column), text)
	}
	return n
}

// Float is 0 for what is not a number.
func (r *Row) Float(column int) float64 { return r.statement.ColumnFloat(column) }

// Bytes returns a column as text, which is valid until the next column is read.
func (r *Row) Bytes(column int) []byte {
	text := r.statement.ColumnRawText(column)
	r.textBytes += int64(len(text))
	return text
}

// Text is empty for NULL.
func (r *Row) Text(column int) string { return string(r.Bytes(column)) }
