package main

import (
	"errors"
	"fmt"

	"modernc.org/cc/v4"
)

// The parts of a frame, as the probe saves it.
const (
	integerRegisters = 6
	floatRegisters   = 2
	frameWords       = 32
)

// A frame places parameters by the x86-64 System V convention.
type frame struct{ integers, floats, stack int }

func newFrame(result cc.Type) (*frame, error) {
	switch {
	case result.Kind() == cc.Void:
		return &frame{}, nil
	case result.Align() > 8:
		return nil, fmt.Errorf("cannot return a %v", result)
	case result.Size() > 16:
		// The caller passes the result's address first.
		return &frame{integers: 1}, nil
	}
	return &frame{}, nil
}

// place returns the first word of the next parameter.
func (f *frame) place(t cc.Type) (word int, err error) {
	t = t.Decay()
	if t.Size() <= 0 || t.Align() > 8 {
		return 0, fmt.Errorf("cannot pass a %v", t)
	}
	words := int(t.Size()+7) / 8
	switch floats := floatWords(t); {
	case floats == words:
		word, f.floats = integerRegisters+f.floats, f.floats+words
		if f.floats > floatRegisters {
			return 0, fmt.Errorf("it needs more than %d SSE registers", floatRegisters)
		}
	case floats > 0:
		return 0, errors.New("it is split between integer and SSE registers")
	case words <= 2 && f.integers+words <= integerRegisters:
		word, f.integers = f.integers, f.integers+words
	default:
		word, f.stack = integerRegisters+floatRegisters+f.stack, f.stack+words
		if word+words > frameWords {
			return 0, fmt.Errorf("it needs more than %d words", frameWords)
		}
	}
	return word, nil
}

// floatWords counts the words of a value that go in SSE registers: those with only floats in them.
func floatWords(t cc.Type) (count int) {
	if t.Size() > 16 {
		return 0
	}
	var hasInteger [2]bool
	for _, s := range scalars(t, 0) {
		hasInteger[s.offset/8] = hasInteger[s.offset/8] || !isFloat(s.Type)
	}
	for word := range (t.Size() + 7) / 8 {
		if !hasInteger[word] {
			count++
		}
	}
	return count
}

func isFloat(t cc.Type) bool { return t.Kind() == cc.Float || t.Kind() == cc.Double }

type scalar struct {
	cc.Type
	offset int64
}

// scalars flattens a type.
func scalars(t cc.Type, offset int64) (all []scalar) {
	switch t := t.(type) {
	case interface {
		NumFields() int
		FieldByIndex(int) *cc.Field
	}:
		for i := range t.NumFields() {
			all = append(all, scalars(t.FieldByIndex(i).Type(), offset+t.FieldByIndex(i).Offset())...)
		}
		return all
	case *cc.ArrayType:
		for i := range t.Len() {
			all = append(all, scalars(t.Elem(), offset+i*t.Elem().Size())...)
		}
		return all
	}
	return []scalar{{t, offset}}
}
