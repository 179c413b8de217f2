// Package pmcfile reads the .txt input of rocprof and rocprofv3: lines of the form "key: values".
package pmcfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/roclens/roclens/internal/formats"
)

// A File is what an input file asks for.
type File struct {
	Path string
	// Passes holds the counters of each "pmc:" line that names some.
	Passes [][]string
	// PassLines holds the line number of each pass.
	PassLines []int
	// Others holds the lines with any other key. Which keys are known is the caller's business.
	Others []Line
}

// A Line is a key and its value, without the comment and the blanks around them.
type Line struct {
	Number int    // from 1
	Key    string // in lower case
	Value  string
}

// Parse reads a file. An error names the file, the line and the cause.
func Parse(path string) (*File, error) {
	text, err := Text(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

const maxBytes = 4 << 20

// Text returns a file that a person typed, without a byte order mark and with "\n" ending its lines.
func Text(path string) (string, error) {
	content, err := (&formats.File{Path: path}).Open()
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(content, maxBytes+1))
	if err := errors.Join(err, content.Close()); err != nil {
		return "", err
	}
	if len(data) > maxBytes {
		return "", fmt.Errorf("%s: larger than %d MB, so it is not an input file", path, maxBytes>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

var keyed = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z][\w-]*)[\s\pZ]*:(.*)$`) })

func parse(path, text string) (*File, error) {
	f := &File{Path: path}
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		parts := keyed().FindStringSubmatch(line)
		if parts == nil {
			return nil, fmt.Errorf(`%s: line %d: %.60q does not begin with a key and a colon, as in "pmc: SQ_WAVES"`, path, i+1, line)
		}
		if err := f.add(Line{i + 1, strings.ToLower(parts[1]), strings.TrimSpace(parts[2])}); err != nil {
			return nil, fmt.Errorf("%s: line %d: %w", path, i+1, err)
		}
	}
	return f, nil
}

func (f *File) add(line Line) error {
	if line.Key != "pmc" {
		f.Others = append(f.Others, line)
		return nil
	}
	counters, err := Counters(line.Value)
	if len(counters) > 0 {
		f.Passes, f.PassLines = append(f.Passes, counters), append(f.PassLines, line.Number)
	}
	return err
}

// Words splits a list at its blanks and commas.
func Words(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

// A counter is a name, perhaps with an instance (TCC_HIT[0]), or a block and an event's number (SQ:4).
var counter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][\w.]*(\[\d+\]\w*)?(:+\w+)?$`) })

// Counters splits a list of counters and checks how each is spelt.
func Counters(list string) ([]string, error) {
	names := Words(list)
	for _, name := range names {
		if !counter().MatchString(name) {
			return nil, fmt.Errorf("%.60q is not a counter's name; put blanks or commas between names", name)
		}
	}
	return names, nil
}
