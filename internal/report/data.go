package report

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"io"
	"strconv"
	"strings"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/names"
)

// A dialect writes cells for programs. It quotes each distinct text only once.
type dialect struct {
	quote  func(string) []byte
	absent string

	texts  names.Index
	quoted [][]byte
}

func (d *dialect) appendCell(out []byte, unit analysis.Unit, cell *analysis.Cell) []byte {
	switch {
	case cell.Absent:
		return append(out, d.absent...)
	case unit == analysis.Text || unit == analysis.Symbol:
		const remembered = 1 << 17
		if len(d.quoted) == remembered {
			d.texts.Reset()
			d.quoted = d.quoted[:0]
		}
		number := d.texts.Number(cell.Text)
		if number == len(d.quoted) {
			d.quoted = append(d.quoted, d.quote(cell.Text))
		}
		return append(out, d.quoted[number]...)
	case unit == analysis.Percent:
		return strconv.AppendFloat(out, float64(cell.Number)/100, 'f', 2, 64)
	case unit == analysis.Address:
		return strconv.AppendUint(out, uint64(cell.Number), 10)
	case unit == analysis.Flag:
		return strconv.AppendBool(out, cell.Number != 0)
	}
	return strconv.AppendInt(out, cell.Number, 10)
}

// writeRows writes each row's cells behind their prefixes, and returns how many rows there were.
func (d *dialect) writeRows(out *bufio.Writer, t analysis.Table, prefixes []string, suffix, between string) (rows int) {
	var line []byte
	for row := range t.Rows {
		if line = line[:0]; rows > 0 {
			line = append(line, between...)
		}
		for i := range row {
			line = d.appendCell(append(line, prefixes[i]...), t.Columns[i].Unit, &row[i])
		}
		line = append(line, suffix...)
		if _, err := out.Write(line); err != nil {
			break // Flush returns it
		}
		rows++
	}
	return rows
}

const bufferBytes = 1 << 16

// CSV writes a table with a heading. A text that a spreadsheet would run as a
// formula gets an apostrophe in front.
func CSV(w io.Writer, t analysis.Table) error {
	var field bytes.Buffer
	quoter := csv.NewWriter(&field)
	d := dialect{quote: func(text string) []byte {
		if strings.IndexAny(text, "=+-@\t\r") == 0 {
			text = "'" + text
		}
		field.Reset()
		_ = quoter.WriteAll([][]string{{text}}) // a bytes.Buffer does not fail
		return bytes.Clone(bytes.TrimSuffix(field.Bytes(), []byte("\n")))
	}}
	out := bufio.NewWriterSize(w, bufferBytes)
	heading, prefixes := "", make([]string, len(t.Columns))
	for i, c := range t.Columns {
		prefixes[i] = ","[:min(i, 1)]
		heading += prefixes[i] + c.Name
	}
	_, _ = out.WriteString(heading + "\n")
	d.writeRows(out, t, prefixes, "\n", "")
	return out.Flush()
}

// JSON writes a table as an array with an object on each line.
func JSON(w io.Writer, t analysis.Table) error {
	out := bufio.NewWriterSize(w, bufferBytes)
	writeJSON(out, t)
	_ = out.WriteByte('\n')
	return out.Flush()
}

// SummaryJSON writes an object with each table that a summary has.
func SummaryJSON(w io.Writer, s *analysis.Summary) error {
	out := bufio.NewWriterSize(w, bufferBytes)
	_, _ = out.WriteString(`{"simulated": ` + strconv.FormatBool(s.Simulated()))
	notes := []string{}
	for _, src := range s.Sources {
		for _, note := range src.Catalog.Notes {
			notes = append(notes, note.Text)
		}
	}
	quoted, _ := json.Marshal(notes) // any strings can be encoded
	_, _ = out.WriteString(",\n\"notes\": " + string(quoted))
	for _, d := range analysis.Definitions {
		if d.FromSummary != nil {
			_, _ = out.WriteString(",\n" + strconv.Quote(d.Name) + ": ")
			writeJSON(out, d.FromSummary(s))
		}
	}
	_, _ = out.WriteString("}\n")
	return out.Flush()
}

func writeJSON(out *bufio.Writer, t analysis.Table) {
	var field bytes.Buffer
	quoter := json.NewEncoder(&field)
	quoter.SetEscapeHTML(false)
	d := dialect{absent: "null", quote: func(text string) []byte {
		field.Reset()
		_ = quoter.Encode(text) // any string can be encoded
		return bytes.Clone(bytes.TrimSuffix(field.Bytes(), []byte("\n")))
	}}
	prefixes := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		prefixes[i] = "," + strconv.Quote(c.Name) + ":"
	}
	prefixes[0] = "\n{" + prefixes[0][1:]
	_ = out.WriteByte('[')
	if d.writeRows(out, t, prefixes, "}", ",") > 0 {
		_ = out.WriteByte('\n')
	}
	_ = out.WriteByte(']')
}
