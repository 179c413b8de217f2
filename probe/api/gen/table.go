package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A function is a row of a table. Package api describes the formats.
type function struct {
	domain        string
	slot, oldSlot string // or none
	stackWords    int
	result        string
	parameters    []parameter
}

const none = "-"

type parameter struct {
	name             string
	word             int
	format, spelling string
}

// A table holds the functions of all the releases of a library, by symbol.
type table struct {
	releases  []string
	functions map[string]*function
}

const (
	releasesLine = "# Releases: "
	tableHeading = `# Generated. "go run ./gen %s RELEASE INCLUDE_DIR..." in probe/api adds a release.
# symbol domain slot oldSlot stackWords result; name word format type; ...
`
)

// readText takes a missing file for an empty one, so that tables can be made afresh.
func readText(path string) (string, error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

func readTable(folder, library string) (*table, error) {
	text, err := readText(filepath.Join(folder, library+".txt"))
	t := &table{functions: map[string]*function{}}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if list, ok := strings.CutPrefix(line, releasesLine); ok {
			t.releases = strings.Split(list, "; ")
		} else if !strings.HasPrefix(line, "#") {
			symbol, f, err := parseRow(line)
			if err != nil {
				return nil, fmt.Errorf("%s.txt: %q: %w", library, line, err)
			}
			t.functions[symbol] = f
		}
	}
	return t, err
}

func parseRow(line string) (symbol string, f *function, err error) {
	parts, f := strings.Split(line, "; "), &function{}
	if _, err := fmt.Sscan(parts[0], &symbol, &f.domain, &f.slot, &f.oldSlot, &f.stackWords, &f.result); err != nil {
		return "", nil, err
	}
	for _, part := range parts[1:] {
		var p parameter
		if _, err := fmt.Sscan(part, &p.name, &p.word, &p.format, &p.spelling); err != nil {
			return "", nil, err
		}
		p.spelling = strings.Join(strings.Fields(part)[3:], " ")
		f.parameters = append(f.parameters, p)
	}
	return symbol, f, nil
}

func (t *table) write(folder, library string) error {
	text := fmt.Appendf(nil, tableHeading+releasesLine+"%s\n", library, strings.Join(t.releases, "; "))
	for _, symbol := range slices.Sorted(maps.Keys(t.functions)) {
		f := t.functions[symbol]
		text = fmt.Appendf(text, "%s %s %s %s %d %s", symbol, f.domain, f.slot, f.oldSlot, f.stackWords, f.result)
		for _, p := range f.parameters {
			text = fmt.Appendf(text, "; %s %d %s %s", p.name, p.word, p.format, p.spelling)
		}
		text = append(text, '\n')
	}
	return os.WriteFile(filepath.Join(folder, library+".txt"), text, 0o644)
}
