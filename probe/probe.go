// Package probe holds the library that roclens preloads into programs, and
// describes what that library writes. Its source is in src; layout.go mirrors
// src/layout.h.
package probe

import (
	_ "embed"
	"strconv"
	"strings"
)

//go:generate go run ./gen

// Library is the probe, built for x86-64 Linux.
//
//go:embed probe.so
var Library []byte

var (
	//go:embed hip_functions.txt
	hipFunctions string
	//go:embed hip_errors.txt
	hipErrors string
)

func rows(table string) (all [][2]string) {
	for line := range strings.Lines(table) {
		if key, rest, _ := strings.Cut(strings.TrimSpace(line), " "); key != "" && key[0] != '#' {
			all = append(all, [2]string{key, rest})
		}
	}
	return all
}

// HIPFunctions returns the symbols of the wrapped functions, by the number that records give them.
func HIPFunctions() (symbols []string) {
	for _, row := range rows(hipFunctions) {
		symbols = append(symbols, row[0])
	}
	return symbols
}

// HIPError returns the name of a HIP result code.
func HIPError(code int) string {
	for _, row := range rows(hipErrors) {
		if n, _ := strconv.Atoi(row[0]); n == code {
			return row[1]
		}
	}
	return "hipError " + strconv.Itoa(code)
}
