package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// wrapperHeaders turns the tables into the headers that hip.c expands.
func wrapperHeaders(functions, slots table) map[string]string {
	var wrappers strings.Builder
	structs := map[string]bool{}
	cType := func(word string) string {
		if bytes, isStruct := strings.CutPrefix(word, "struct"); isStruct {
			structs["HIP_STRUCT("+bytes+")\n"] = true
			return "STRUCT(" + bytes + ")"
		}
		if word == "status" || word == "float" {
			return word
		}
		return "word"
	}
	for _, name := range functions.keys() {
		result, words := functions.rows[name][0], functions.rows[name][1:]
		var parameters, arguments []string
		roles := map[string]string{}
		for i, word := range words {
			argument := fmt.Sprint("a", i)
			parameters, arguments, roles[word] = append(parameters, cType(word)+" "+argument), append(arguments, argument), argument
		}
		kind := "other"
		if result == "status" {
			kind = "status"
		}
		stream := streamOf(name, roles["stream"])
		before, after := hooks(name, roles, stream)
		fmt.Fprintf(&wrappers, "HIP_FUNCTION(%s, %s, %s, (%s), (%s), %s, %s, %s)\n", name, cType(result), kind,
			cmp.Or(strings.Join(parameters, ", "), "void"), strings.Join(arguments, ", "), stream, before, after)
	}
	var inTable strings.Builder
	for _, name := range slots.keys() {
		if functions.rows[name] != nil {
			fmt.Fprintf(&inTable, "HIP_SLOT(%s, %s)\n", slots.rows[name][0], name)
		}
	}
	return map[string]string{
		"hip_slots.h":     inTable.String(),
		"hip_functions.h": wrappers.String(),
		"hip_structs.h":   strings.Join(slices.Sorted(maps.Keys(structs)), ""),
	}
}

// streamOf returns the C expression for the stream that a call's GPU work goes to.
func streamOf(name, parameter string) string {
	perThread := strings.HasSuffix(name, "_spt")
	switch {
	case parameter != "" && perThread:
		return fmt.Sprintf("(%s ? %[1]s : STREAM_PER_THREAD)", parameter)
	case parameter != "":
		return parameter
	case strings.Contains(name, "Launch"): // its stream is inside an argument, or in an earlier call
		return "STREAM_UNKNOWN"
	case perThread:
		return "STREAM_PER_THREAD"
	}
	return "0"
}

func hooks(name string, roles map[string]string, stream string) (before, after string) {
	switch {
	case name == "hipStreamDestroy":
		return "stream_ends(" + stream + ")", ""
	case roles["bytes"] != "":
		symbol := "address_of(" + roles["symbol"] + ")"
		return "copy_begins()", fmt.Sprintf("copy_returned(result, %s, %s, %s * %s, %s)", cmp.Or(roles["destination"], symbol),
			cmp.Or(roles["source"], symbol), roles["bytes"], cmp.Or(roles["rows"], "1"), stream)
	}
	return "", ""
}
