// Package csvin reads profilers' CSV files, also after a spreadsheet has saved them again.
package csvin

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/roclens/roclens/internal/formats"
	"github.com/roclens/roclens/trace"
)

// A Header is the names of a file's columns.
type Header struct {
	Names     []string
	separator rune
	offset    int // of the line after it
	line      int
}

// FindHeader returns the first of a file's opening lines that has the wanted columns. Titles may come before it.
func FindHeader(f *formats.File, wanted func(Header) bool) (Header, bool) {
	const mostTitles = 20
	h := Header{}
	for line := range bytes.Lines(f.Head) {
		if h.offset, h.line = h.offset+len(line), h.line+1; h.line > mostTitles {
			break
		}
		for _, h.separator = range ",;\t" {
			h.Names, _ = newCSV(bytes.NewReader(line), h.separator).Read() // a line that is not CSV has no names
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

func newCSV(in io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(in)
	// rocprofv3 does not escape the quotes in a name.
	r.Comma, r.LazyQuotes, r.FieldsPerRecord, r.ReuseRecord, r.TrimLeadingSpace = separator, true, -1, true, separator != '\t'
	return r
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
	csv    *csv.Reader
	path   string
	err    error
}

// maxLineBytes leaves room for a name at the trace's limit, with every byte a doubled quote.
const maxLineBytes = 4 * trace.MaxTextBytes

// Read calls use for each row, until the first error of the file or of a Row's method.
func Read(f *formats.File, h Header, use func(*Row)) error {
	content, err := f.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	limited := &rowLimit{Reader: content}
	in := bufio.NewReaderSize(limited, 1<<16)
	_, _ = in.Discard(h.offset) // the head had these bytes
	row := &Row{Header: h, csv: newCSV(in, h.separator), path: f.Path}
	for row.err == nil {
		limited.since = 0
		row.fields, err = row.csv.Read()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", f.Path, err)
		case isBlank(row.fields) || strings.TrimSpace(row.fields[0]) == h.Names[0] && slices.Equal(row.fields, h.Names): // as after cat
		case len(row.fields) < len(h.Names) && !isBlank(h.Names[len(row.fields):]) || len(row.fields) > len(h.Names) && !isBlank(row.fields[len(h.Names):]):
			row.Fail("it has %d fields, and the header %d; the file may be cut short, or a name may have a quote that is not doubled", len(row.fields), len(h.Names))
		default:
			use(row)
		}
	}
	return row.err
}

func isBlank(fields []string) bool {
	return !slices.ContainsFunc(fields, func(field string) bool { return strings.TrimSpace(field) != "" })
}

// A rowLimit keeps a quote that is never closed from taking the whole file into memory.
type rowLimit struct {
	io.Reader
	since int
}

func (l *rowLimit) Read(data []byte) (int, error) {
	n, err := l.Reader.Read(data)
	if l.since += n; l.since > maxLineBytes {
		return 0, fmt.Errorf("a row is longer than %d MiB, or a quote is never closed", maxLineBytes>>20)
	}
	return n, err
}

// Fail ends the reading with an error that names the line.
func (r *Row) Fail(format string, args ...any) {
	if r.err == nil {
		line, _ := r.csv.FieldPos(0)
		r.err = fmt.Errorf("%s, line %d: %s", r.path, r.line+line, fmt.Sprintf(format, args...))
	}
}

// String shares the memory of the whole line: keep only what Builder.Text or Builder.Kernel makes of it.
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

// Int returns trace.Unknown for an empty cell. It also takes hexadecimal, and numbers up to 2^64, which wrap.
func (r *Row) Int(column int) int64 {
	text := r.String(column)
	const safeDigits = 18
	if text == "" {
		return trace.Unknown
	} else if len(text) > safeDigits {
		return r.unusualInt(column)
	}
	var n int64
	for i := range len(text) {
		digit := text[i] - '0'
		if digit > 9 {
			return r.unusualInt(column)
		}
		n = 10*n + int64(digit)
	}
	return n
}

// Time returns 0, the time that is not known, for an empty cell.
func (r *Row) Time(column int) int64 { return max(0, r.Int(column)) }

// Span returns the times of an event, which has neither if it lacks its start.
func (r *Row) Span(startColumn, endColumn int) (start, end int64) {
	start, end = r.Time(startColumn), r.Time(endColumn)
	if start == 0 {
		return 0, 0
	} else if end != 0 && end < start {
		r.Fail("%s is %d, which is before %s, %d", r.Names[endColumn], end, r.Names[startColumn], start)
	}
	return start, end
}

var (
	rounded    = regexp.MustCompile(`^[0-9]([.,][0-9]+)?[eE]\+?[0-9]+$`)
	wholeFloat = regexp.MustCompile(`^([0-9]+)[.,](0|00|00000*)$`) // 1.000 could be a thousand
	grouped    = regexp.MustCompile(`^[1-9][0-9]{0,2}((,[0-9]{3})+|(\.[0-9]{3}){2,}|([ '\x{a0}\x{202f}][0-9]{3})+)$`)
	notDigit   = regexp.MustCompile(`[^0-9]`)
)

func (r *Row) unusualInt(column int) int64 {
	text := strings.TrimSpace(r.String(column))
	digits, base := wholeFloat.ReplaceAllString(text, "$1"), 10
	if grouped.MatchString(text) && (r.separator == ',' || strings.Count(text, ",") != 1) {
		digits = notDigit.ReplaceAllString(text, "")
	} else if hex, isHex := strings.CutPrefix(strings.ToLower(text), "0x"); isHex {
		digits, base = hex, 16
	}
	unsigned, err := strconv.ParseUint(digits, base, 64)
	signed, signedErr := strconv.ParseInt(digits, base, 64)
	switch {
	case text == "":
		return trace.Unknown
	case err == nil:
		return int64(unsigned)
	case signedErr == nil:
		return signed
	case rounded.MatchString(text):
		r.Fail("%s is %s: it has been rounded, as spreadsheets do to long numbers, and its digits are lost; use the file that the profiler wrote", r.Names[column], text)
	default:
		r.Fail("%s is %.40q, which is not a whole number", r.Names[column], text)
	}
	return trace.Unknown
}
