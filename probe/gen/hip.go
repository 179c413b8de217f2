package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"modernc.org/cc/v4"
)

// mergeHIPHeaders adds one HIP release to the tables. Functions of other
// releases stay, so one probe serves them all.
func mergeHIPHeaders(includeDirs []string) error {
	functions, err1 := readTable(functionsFile)
	codes, err2 := readTable(errorsFile)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	if err := readHIPHeaders(includeDirs, functions, codes); err != nil {
		return err
	}
	return errors.Join(functions.write(functionsFile), codes.write(errorsFile))
}

func readHIPHeaders(includeDirs []string, functions, codes table) error {
	ast, err := parseC("#define __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime_api.h>\n", includeDirs)
	if err != nil {
		return err
	}
	for name, d := range declared[*cc.Declarator](ast) {
		t, isFunction := d.Type().(*cc.FunctionType)
		if !isFunction || d.IsTypename() || d.IsStatic() || !isTraced(name) {
			continue
		}
		signature, err := describe(name, t)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if known := functions.rows[name]; known != nil && !slices.Equal(known, signature) {
			return fmt.Errorf("%s is %v in %s, but %v in the table", name, signature, filepath.Base(d.Position().Filename), known)
		}
		functions.rows[name] = signature
	}
	for name, e := range declared[*cc.Enumerator](ast) {
		// Where a code has two names, the later one is the deprecated alias.
		code := fmt.Sprintf("%04d", e.Value())
		if strings.HasPrefix(name, "hipError") && codes.rows[code] == nil && !isAlias(ast, e) {
			codes.rows[code] = []string{name}
		}
	}
	return nil
}

func isAlias(ast *cc.AST, e *cc.Enumerator) bool {
	for name, other := range declared[*cc.Enumerator](ast) {
		if strings.HasPrefix(name, "hipError") && other.Value() == e.Value() && other.Position().Line < e.Position().Line {
			return true
		}
	}
	return false
}

// isTraced leaves out the compiler's own calls and the interface for other tracers.
func isTraced(name string) bool {
	forTracers := []string{"hipApiName", "hipKernelNameRef", "hipKernelNameRefByPtr", "hipGetStreamDeviceId",
		"hipRegisterApiCallback", "hipRemoveApiCallback", "hipRegisterActivityCallback", "hipRemoveActivityCallback"}
	return strings.HasPrefix(name, "hip") && !slices.Contains(forTracers, name)
}

// hostCopy matches the functions that HIP may carry out with the CPU.
var hostCopy = regexp.MustCompile(`^hipMemcpy(2D|HtoD|DtoH|ToSymbol|FromSymbol)?(Async|WithStream)?(_spt)?$`)

// describe returns a function's words for the table: its result, then its parameters.
func describe(name string, t *cc.FunctionType) ([]string, error) {
	if t.IsVariadic() {
		return nil, errors.New("a variadic function cannot be wrapped")
	}
	result, err := class(t.Result())
	if typedefName(t.Result()) == "hipError_t" {
		result = "status"
	}
	words, names := []string{result}, []string{""}
	for _, p := range t.Parameters() {
		if p.Type().Kind() == cc.Void {
			continue
		}
		word, classErr := class(p.Type())
		if typedefName(p.Type()) == "hipStream_t" && p.Type().(*cc.PointerType).Elem().Kind() == cc.Struct && !slices.Contains(words, "stream") {
			word = "stream"
		}
		words, names, err = append(words, word), append(names, p.Name()), errors.Join(err, classErr)
	}
	if hostCopy.MatchString(name) {
		roles := map[string]string{"dst": "destination", "src": "source", "symbol": "symbol", "sizeBytes": "bytes", "width": "bytes", "height": "rows"}
		for i, parameter := range names {
			if roles[parameter] != "" {
				words[i] = roles[parameter]
			}
		}
	}
	return words, err
}

func typedefName(t cc.Type) string {
	if d := t.Typedef(); d != nil {
		return d.Name()
	}
	return ""
}

// class says how the x86-64 calling convention passes a type.
func class(t cc.Type) (string, error) {
	switch kind := t.Kind(); {
	case kind == cc.Float:
		return "float", nil
	case kind == cc.Ptr || kind == cc.Array || kind == cc.Enum || cc.IsIntegerType(t):
		return "word", nil
	case kind == cc.Struct && t.Size()%4 == 0 && (t.Size() > 16 || onlyIntegers(t.(*cc.StructType))):
		return fmt.Sprint("struct", t.Size()), nil
	}
	return "", fmt.Errorf("cannot pass a %v", t)
}

func onlyIntegers(t *cc.StructType) bool {
	for i := range t.NumFields() {
		if word, _ := class(t.FieldByIndex(i).Type()); word != "word" || t.FieldByIndex(i).Type().Kind() == cc.Array {
			return false
		}
	}
	return true
}
