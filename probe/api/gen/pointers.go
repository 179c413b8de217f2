package main

import (
	"regexp"
	"strings"

	"modernc.org/cc/v4"
)

// The probe reads through strings and outputs inside the program, where a mistake
// is a crash. C's types do not tell one value from many or text from bytes, so names
// decide. After adding a release, read its new "string" and "out:" parameters.

// The most that a record has room for.
const (
	maxStrings = 4
	maxOutputs = 6
)

var (
	textName = regexp.MustCompile(`(?i)(name|path|options|^symbol|^pciBusId|_str)$`)
	// manyName matches arrays, which may be empty. singleName matches single values that look like them.
	manyName   = regexp.MustCompile(`(?i)(s|list|mask|_?arr|ptrArray)(_out)?$|^(extra|from|to)$`)
	singleName = regexp.MustCompile(`(?i)(flags|status|address|access|bytes|class)(_out)?$|^p?_?num|^(ms|pbias|perms|maxWidthInElements)$`)
	// notOutput matches "function parameter" for the rest: inputs, arrays and device memory.
	notOutput = regexp.MustCompile(`^(` + strings.Join([]string{
		`hip\w+GetAttributes \w+`,
		`hipTexRef[GS]etBorderColor \w+`,
		`hsa_amd_pointer_info accessible`,
		`hip(Ext|Drv)?Mem\w*Batch\w* \w+`,
		`hsa_amd_(queue_create|memory_async_batch_copy) \w+`,
	}, "|") + `)$`)
	constTarget = regexp.MustCompile(`\bconst\b[^*]*\*$`)
)

func isString(p parameter) bool {
	return p.spelling == "const char *" && textName.MatchString(p.name)
}

// outputTarget returns the type of the one value that a function stores through a parameter, or nil.
func outputTarget(name string, f *function, p parameter, t cc.Type) cc.Type {
	pointer, isPointer := t.(*cc.PointerType)
	switch {
	case !isStatus(f.result) || f.domain != "hip" && !strings.HasPrefix(f.domain, "hsa-"),
		!isPointer || !strings.HasSuffix(p.spelling, "*") || constTarget.MatchString(p.spelling),
		manyName.MatchString(p.name) && !singleName.MatchString(p.name),
		notOutput.MatchString(name + " " + p.name):
		return nil
	}
	target := pointer.Elem()
	isValue := target.Kind() == cc.Ptr || target.Kind() == cc.Enum || cc.IsIntegerType(target) || isFloat(target) || isHandle(target)
	if !isValue || target.Size() != 4 && target.Size() != 8 {
		return nil
	}
	return target
}

// limitReads shows strings and outputs beyond the limits as plain pointers.
func limitReads(f *function) {
	texts, outputs := 0, 0
	for i, p := range f.parameters {
		count, limit := &outputs, maxOutputs
		if p.format == "string" {
			count, limit = &texts, maxStrings
		}
		if reach(p.format) == "" {
			continue
		}
		if *count++; *count > limit {
			f.parameters[i].format = "x64"
		}
	}
}
