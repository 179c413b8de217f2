package main

import (
	"cmp"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"modernc.org/cc/v4"

	"github.com/roclens/roclens/probe/internal/cparse"
)

// writeLayout writes Go's view of the header's constants and structs.
func writeLayout(header, output string) error {
	source, err := layoutSource(header)
	if err != nil {
		return err
	}
	return os.WriteFile(output, source, 0o644)
}

func parseHeader(header string) (*cc.AST, error) {
	return cparse.Parse(fmt.Sprintf("#include %q\n", filepath.Base(header)), []string{filepath.Dir(header)})
}

func constantsOf(header string) (map[string]uint32, error) {
	ast, err := parseHeader(header)
	if err != nil {
		return nil, err
	}
	constants := map[string]uint32{}
	for name, e := range cparse.Declared[*cc.Enumerator](ast) {
		value, _ := e.Value().(cc.Int64Value)
		constants[name] = uint32(value)
	}
	return constants, nil
}

func layoutSource(header string) ([]byte, error) {
	ast, err := parseHeader(header)
	if err != nil {
		return nil, err
	}
	out := "// Code generated from src/layout.h by gen. DO NOT EDIT.\n\npackage probe\n\nconst (\n"
	for _, e := range inOrder[*cc.Enumerator](ast, header) {
		out += fmt.Sprintf("%s = %d\n", goName(e.Token.SrcStr()), e.Value())
	}
	out += ")\n"
	for _, s := range inOrder[*cc.StructOrUnionSpecifier](ast, header) {
		t, end := s.Type().(*cc.StructType), int64(0)
		out += fmt.Sprintf("\ntype %s struct {\n", goType(t))
		for i := range t.NumFields() {
			field := t.FieldByIndex(i)
			out += goName(field.Name()) + " " + goType(field.Type()) + "\n"
			end += field.Type().Size()
		}
		if end != t.Size() {
			return nil, fmt.Errorf("%s has implicit padding", goType(t))
		}
		out += "}\n"
	}
	return format.Source([]byte(out))
}

func inOrder[T cc.Node](ast *cc.AST, header string) (nodes []T) {
	for _, node := range cparse.Declared[T](ast) {
		if filepath.Base(node.Position().Filename) == filepath.Base(header) {
			nodes = append(nodes, node)
		}
	}
	slices.SortFunc(nodes, func(a, b T) int { return cmp.Compare(a.Position().Offset, b.Position().Offset) })
	return nodes
}

func goType(t cc.Type) string {
	switch t := t.(type) {
	case *cc.ArrayType:
		return fmt.Sprintf("[%d]%s", t.Len(), goType(t.Elem()))
	case *cc.StructType:
		tag := t.Tag()
		return goName(tag.SrcStr())
	default:
		return fmt.Sprintf("uint%d", 8*t.Size())
	}
}

func goName(name string) (camel string) {
	initialisms := []string{"gpu", "hip", "hsa", "id", "lds", "ns", "pci", "pid", "tid", "tsc"}
	for word := range strings.SplitSeq(strings.ToLower(name), "_") {
		if slices.Contains(initialisms, word) {
			camel += strings.ToUpper(word)
		} else {
			camel += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return camel
}
