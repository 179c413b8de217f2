// Package formats holds what the exports word alike. Each format is a folder below it.
package formats

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/roclens/roclens/internal/symbol"
	"github.com/roclens/roclens/trace"
)

// Simulated is the notice in an export of a run on the virtual GPU.
const Simulated = "simulated: kernel times are modelled, not measured"

// FrameName is a frame's function or, if that is not known, its place in its library.
func FrameName(f trace.Frame) string {
	switch {
	case f.Function != "":
		return symbol.Demangle(f.Function)
	case f.Library != "":
		return fmt.Sprintf("%s+%#x", filepath.Base(f.Library), uint64(f.Address))
	}
	return fmt.Sprintf("%#x", uint64(f.Address))
}

// RangePath spells out a Work's Ranges.
func RangePath(ranges string) string { return strings.ReplaceAll(ranges, trace.RangeSeparator, " > ") }

// Text makes a string fit for a protocol buffer, which takes only UTF-8.
func Text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
