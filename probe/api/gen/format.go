package main

import (
	"fmt"
	"slices"
	"strings"

	"modernc.org/cc/v4"
)

// maxFields is the most fields of a struct that are worth showing.
const maxFields = 8

var (
	statusTypes = []string{"hipError_t", "hsa_status_t", "ncclResult_t", "rocDecStatus", "RocJpegStatus", "hipFileOpError_t"}
	// handleTypes are integers that stand for objects.
	handleTypes = []string{"uintptr_t"}
	// renumbered enums stay numbers, since any name would be wrong for some release.
	renumbered = []string{"hipGraphNodeType"}
)

func typedefName(t cc.Type) string {
	if d := t.Typedef(); d != nil {
		return d.Name()
	}
	return ""
}

func (r *release) resultFormat(t cc.Type) string {
	// hipFILE's result starts with its own status; HIP's follows.
	if s, ok := t.(*cc.StructType); ok && typedefName(t) == "hipFileError_t" {
		t = s.FieldByIndex(0).Type()
	}
	if t.Kind() == cc.Void {
		return "void"
	}
	format := r.valueFormat(t, typedefName(t))
	switch {
	case t.Kind() == cc.Enum && slices.Contains(statusTypes, typedefName(t)):
		return "status:" + format
	case isFloat(t) || strings.HasPrefix(format, "{"):
		// Only rax is recorded.
		return "opaque"
	}
	return format
}

func (r *release) valueFormat(t cc.Type, spelling string) string {
	name := strings.TrimPrefix(strings.TrimSpace(spelling), "enum ")
	t = t.Decay()
	switch enum, isEnum := t.(*cc.EnumType); {
	case t.Kind() == cc.Ptr || isHandle(t) || slices.Contains(handleTypes, name):
		return "x64"
	case t.Kind() == cc.Bool:
		return "bool"
	case isEnum && name != "" && t.Size() == 4 && !slices.Contains(renumbered, name):
		return r.addEnum(name, enum)
	case isFloat(t):
		return fmt.Sprint("f", 8*t.Size())
	case isEnum || cc.IsSignedInteger(t):
		return fmt.Sprint("i", 8*t.Size())
	case cc.IsIntegerType(t):
		return fmt.Sprint("u", 8*t.Size())
	}
	all := scalars(t, 0)
	if t.Kind() != cc.Struct || len(all) > maxFields {
		return "opaque"
	}
	var fields []string
	for i, s := range all {
		// Unions and bit fields overlap.
		if i > 0 && s.offset < all[i-1].offset+all[i-1].Size() {
			return "opaque"
		}
		fields = append(fields, fmt.Sprint(s.offset, "=", r.valueFormat(s.Type, typedefName(s.Type))))
	}
	return "{" + strings.Join(fields, ",") + "}"
}

// isHandle recognizes the structs that HSA uses for its objects.
func isHandle(t cc.Type) bool {
	s, ok := t.(*cc.StructType)
	return ok && s.Size() == 8 && s.NumFields() == 1 && s.FieldByIndex(0).Name() == "handle"
}
