package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
	"modernc.org/cc/v4"

	"github.com/roclens/roclens/probe/internal/cparse"
	"github.com/roclens/roclens/trace"
)

// A release is what one set of headers says.
type release struct {
	ast       *cc.AST
	functions map[string]*function
	refused   map[string]error
	enums     enums
}

// readRelease describes the functions of C source that symbolOf gives a symbol.
// It is also offered the typedefs of function pointers.
func readRelease(source string, includeDirs []string, symbolOf func(name string) string) (*release, error) {
	ast, err := cparse.Parse(source, includeDirs)
	if err != nil {
		return nil, err
	}
	r := &release{ast: ast, functions: map[string]*function{}, refused: map[string]error{}, enums: enums{}}
	declarations := map[string]*cc.Declarator{}
	for name, d := range cparse.Declared[*cc.Declarator](ast) {
		symbol := symbolOf(name)
		if symbol == "" || functionType(d) == nil || d.IsStatic() || d.IsTypename() && symbol == name {
			continue
		}
		// The public declaration has the documented names.
		if known := declarations[symbol]; known == nil || known.IsTypename() {
			declarations[symbol] = d
		}
	}
	for symbol, d := range declarations {
		if f, err := r.describe(symbol, d); err != nil {
			r.refused[symbol] = err
		} else {
			r.functions[symbol] = f
		}
	}
	if len(r.functions) == 0 {
		return nil, errors.New("the headers declare none of the library's functions")
	}
	return r, nil
}

// matching returns a symbolOf for the names that match a pattern.
func matching(pattern string) func(string) string {
	wanted := regexp.MustCompile(pattern)
	return func(name string) string {
		if wanted.MatchString(name) {
			return name
		}
		return ""
	}
}

func functionType(d *cc.Declarator) *cc.FunctionType {
	t := d.Type()
	if pointer, ok := t.(*cc.PointerType); ok && d.IsTypename() {
		t = pointer.Elem()
	}
	f, _ := t.(*cc.FunctionType)
	return f
}

func (r *release) describe(symbol string, d *cc.Declarator) (*function, error) {
	t := functionType(d)
	if t.IsVariadic() {
		return nil, errors.New("it is variadic")
	}
	name := demangle.Filter(symbol, demangle.NoParams)
	name = name[strings.LastIndexByte(name, ':')+1:]
	f := &function{domain: trace.DomainOf(name), slot: none, oldSlot: none, result: r.resultFormat(t.Result())}
	frame, err := newFrame(t.Result())
	if err != nil {
		return nil, err
	}
	spellings := spellParameters(d)
	for i, declared := range t.Parameters() {
		if declared.Type().Kind() == cc.Void {
			continue
		}
		p := parameter{name: declared.Name(), spelling: spellings[i]}
		if p.name == "" {
			p.name = fmt.Sprint("arg", i)
		}
		if p.word, err = frame.place(declared.Type()); err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
		p.format = r.valueFormat(declared.Type(), p.spelling)
		if isString(p) {
			p.format = "string"
		} else if target := outputTarget(name, f, p, declared.Type()); target != nil {
			p.format = "out:" + r.valueFormat(target, strings.TrimSuffix(p.spelling, "*"))
		}
		f.parameters = append(f.parameters, p)
	}
	f.stackWords = frame.stack
	limitReads(f)
	return f, nil
}

// spellParameters returns the types as the header writes them. The parser's types lose typedefs and const.
func spellParameters(d *cc.Declarator) (spellings []string) {
	types := d.DirectDeclarator.ParameterTypeList
	if types == nil {
		return nil
	}
	for list := types.ParameterList; list != nil; list = list.ParameterList {
		var words []string
		p := list.ParameterDeclaration
		for _, token := range cc.NodeTokens(p) {
			if text := token.SrcStr(); text != "" {
				words = append(words, text)
			}
		}
		if p.Declarator != nil {
			words = slices.DeleteFunc(words, func(word string) bool { return word == p.Declarator.Name() })
		}
		if slices.Contains(words, "(") {
			words = []string{"function", "*"}
		}
		spelling := strings.NewReplacer("* ", "*", "_Bool", "bool").Replace(strings.Join(words, " "))
		if array, _, ok := strings.Cut(spelling, "["); ok {
			spelling = strings.TrimSpace(array) + "[]"
		}
		if !strings.ContainsAny(spelling, "*[") {
			spelling = strings.TrimPrefix(spelling, "const ")
		}
		spellings = append(spellings, spelling)
	}
	return spellings
}
