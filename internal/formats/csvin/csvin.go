// Package csvin reads profilers' CSV files, also after a spreadsheet has saved them again.
package csvin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unsafe"

	"github.com/roclens/roclens/internal/formats"
)

// A Header is the names of a file's columns.
type Header struct {
	Names     []string
	Line      int // its own, from 1
	separator byte
	lineEnd   byte
	offset    int // of the line after it
}

// FindHeader returns the first of a file's opening lines that has the wanted columns. Titles may come before it.
func FindHeader(f *formats.File, wanted func(Header) bool) (Header, bool) {
	const mostTitles = 20
	h := Header{lineEnd: '\n'}
	if i := bytes.IndexAny(f.Head, "\r\n"); i >= 0 && !bytes.HasPrefix(bytes.TrimLeft(f.Head[i:], "\r"), []byte("\n")) {
		h.lineEnd = '\r'
	}
	for line := range bytes.SplitAfterSeq(f.Head, []byte{h.lineEnd}) {
		if h.offset, h.Line = h.offset+len(line), h.Line+1; h.Line > mostTitles || bytes.IndexByte(line, 0) >= 0 {
			break
		}
		for _, h.separator = range []byte(",;\t") {
			s := splitter{separator: h.separator}
			_ = s.split(string(line), func() (string, error) { return "", io.EOF }) // a line that is not CSV has no names that are wanted
			h.Names = s.fields
			for i, name := range h.Names {
				h.Names[i] = strings.TrimSpace(name)
			}
			if len(h.Names) > 1 && wanted(h) {
				return h, true
			}
		}
	}
	return Header{}, false
}

// Column returns the place of the first of the names that is there, in any case, or -1.
func (h Header) Column(names ...string) int {
	for _, name := range names {
		if i := slices.IndexFunc(h.Names, func(have string) bool { return strings.EqualFold(have, name) }); i >= 0 {
			return i
		}
	}
	return -1
}

// Has reports whether all the columns are there.
func (h Header) Has(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return h.Column(name) < 0 })
}

// A Row is valid until the next. Its methods take -1 for a column that is not there.
type Row struct {
	Header
	fields []string
	number int // of the line on which it starts
	path   string
	err    error
}

// Read calls use for each row, until the first error of the file or of a Row's method.
func Read(f *formats.File, h Header, use func(*Row)) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	_, _ = io.CopyN(io.Discard, content, int64(h.offset)) // the head had these bytes
	in := &lines{in: content, end: h.lineEnd, count: h.Line}
	s, next := splitter{separator: h.separator, columns: len(h.Names)}, in.next
	for row := (&Row{Header: h, path: f.Path}); ; {
		row.number = in.count + 1
		line, err := in.next()
		if err == nil {
			err = s.split(line, next)
		}
		switch row.fields = s.fields; {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			row.Fail("%v", err)
		case isBlank(row.fields) || strings.TrimSpace(row.fields[0]) == h.Names[0] && slices.Equal(row.fields, h.Names): // as after cat
		case len(row.fields) < len(h.Names) && !isBlank(h.Names[len(row.fields):]):
			row.Fail("it has %d fields, and the header %d; the file may be cut short", len(row.fields), len(h.Names))
		case len(row.fields) > len(h.Names) && !isBlank(row.fields[len(h.Names):]):
			row.Fail("it has %d fields, and the header %d; a name may lack its quotes, or have one that is not doubled", len(row.fields), len(h.Names))
		default:
			use(row)
		}
		if row.err != nil {
			return row.err
		}
	}
}

func isBlank(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" })
}

// Fail ends the reading with an error that names the line.
func (r *Row) Fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s, line %d: %s", r.path, r.number, fmt.Sprintf(format, args...))
	}
}

// String shares the memory of many lines: keep only what Builder.Text or Builder.Kernel makes of it.
func (r *Row) String(column int) string {
	if uint(column) >= uint(len(r.fields)) {
		return ""
	}
	return r.fields[column]
}

// Bytes is String for Builder.Text. It must not be changed.
func (r *Row) Bytes(column int) []byte {
	text := r.String(column)
	return unsafe.Slice(unsafe.StringData(text), len(text))
}
