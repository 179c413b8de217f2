package main

import (
	"maps"
	"os"
	"slices"
	"strings"
)

const (
	functionsFile = "hip_functions.txt"
	errorsFile    = "hip_errors.txt"
	slotsFile     = "hip_slots.txt"
)

// A table is a text file with a key and its words on each line, after a heading of comments.
type table struct {
	heading string
	rows    map[string][]string
}

func readTable(path string) (table, error) {
	text, err := os.ReadFile(path)
	t := table{rows: map[string][]string{}}
	for line := range strings.Lines(string(text)) {
		if words := strings.Fields(line); strings.HasPrefix(line, "#") {
			t.heading += line
		} else if len(words) > 0 {
			t.rows[words[0]] = words[1:]
		}
	}
	return t, err
}

func (t table) keys() []string { return slices.Sorted(maps.Keys(t.rows)) }

func (t table) write(path string) error {
	text := t.heading
	for _, key := range t.keys() {
		text += key + " " + strings.Join(t.rows[key], " ") + "\n"
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
