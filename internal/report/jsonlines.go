package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"strconv"

	"github.com/roclens/roclens/internal/analysis"
)

func jsonDialect() *dialect {
	var field bytes.Buffer
	quoter := json.NewEncoder(&field)
	quoter.SetEscapeHTML(false)
	return &dialect{absent: "null", quote: func(text string) []byte {
		field.Reset()
		_ = quoter.Encode(text) // any string can be encoded
		return bytes.Clone(bytes.TrimSuffix(field.Bytes(), []byte("\n")))
	}}
}

// JSONLines writes each row as an object on a line of its own, which begins with the field "type".
func JSONLines(out *bufio.Writer, rowType string, t analysis.Table) {
	prefixes := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		prefixes[i] = "," + strconv.Quote(c.Name) + ":"
	}
	prefixes[0] = `{"type":` + strconv.Quote(rowType) + prefixes[0]
	jsonDialect().writeRows(out, t, prefixes, "}\n", "")
}
