package main

import (
	"errors"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"
)

func (t *table) merge(name string, r *release) error {
	var err error
	for _, symbol := range slices.Sorted(maps.Keys(r.functions)) {
		f := r.functions[symbol]
		if known := t.functions[symbol]; known != nil {
			var conflict error
			if f, conflict = combine(symbol, known, f); conflict != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", symbol, conflict))
			}
		}
		t.functions[symbol] = f
	}
	if !slices.Contains(t.releases, name) {
		t.releases = append(t.releases, name)
	}
	return errors.Join(err, t.checkSlots())
}

// combine returns a description that is safe with either of two releases.
func combine(symbol string, known, added *function) (*function, error) {
	f, other := *added, known
	if len(known.parameters) > len(added.parameters) {
		f, other = *known, added
	}
	f.stackWords = max(f.stackWords, other.stackWords)
	f.parameters = slices.Clone(f.parameters)
	for i, p := range f.parameters {
		same := func(q parameter) bool { return q.word == p.word && reach(q.format) == reach(p.format) }
		if reach(p.format) != "" && !slices.ContainsFunc(other.parameters, same) {
			log.Printf("%s: releases disagree on %s, so the probe will not read through it", symbol, p.name)
			f.parameters[i].format = "x64"
		}
	}
	if isStatus(f.result) != isStatus(other.result) {
		return &f, errors.New("it returns a status in only some releases")
	}
	var err1, err2 error
	f.slot, err1 = agree(known.slot, added.slot)
	f.oldSlot, err2 = agree(known.oldSlot, added.oldSlot)
	return &f, errors.Join(err1, err2)
}

// reach says what the probe reads through a pointer with this format, or returns "".
func reach(format string) string {
	switch target, isOutput := strings.CutPrefix(format, "out:"); {
	case format == "string":
		return format
	case !isOutput:
		return ""
	case !strings.HasPrefix(target, "enum:") && strings.HasSuffix(target, "64"):
		return "8 bytes"
	default:
		return "4 bytes"
	}
}

func isStatus(result string) bool { return strings.HasPrefix(result, "status:") }

func agree(known, added string) (string, error) {
	if known == none {
		return added, nil
	}
	if added != none && added != known {
		return known, fmt.Errorf("it is in slot %s here, but %s in the table", added, known)
	}
	return known, nil
}

func (t *table) checkSlots() error {
	owners := map[string]string{}
	for symbol, f := range t.functions {
		for _, place := range []string{f.domain + " slot " + f.slot, f.domain + " old slot " + f.oldSlot} {
			if owners[place] != "" && !strings.HasSuffix(place, none) {
				return fmt.Errorf("%s and %s are both in %s", symbol, owners[place], place)
			}
			owners[place] = symbol
		}
	}
	return nil
}
