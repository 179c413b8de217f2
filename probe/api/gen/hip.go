package main

import (
	_ "embed"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// agreedSlots is how many slots of HIP's dispatch table mean the same in every
// release. Branches of 6.3 order the later ones differently.
const agreedSlots = 445

//go:embed hip_input.h
var hipInput string

var hipTypedef = regexp.MustCompile(`typedef [^;(]*\(\s*\*t_\w+\)[^;]*;`)

// readHIP also reads the dispatch table's typedefs, since the public headers lack
// the compiler's calls and those kept for old programs.
func readHIP(includeDirs []string) (*release, error) {
	tables := findHeader("hip/amd_detail/hip_api_trace.hpp", includeDirs)
	r, err := readRelease(hipForC+hipInput+strings.Join(hipTypedef.FindAllString(tables, -1), "\n"), includeDirs, hipSymbol)
	if err != nil {
		return nil, err
	}
	for _, table := range []string{"HipDispatchTable", "HipCompilerDispatchTable"} {
		for slot, name := range tableFields(tables, table) {
			if f := r.functions[name]; f != nil && slot < agreedSlots {
				f.slot = strconv.Itoa(slot)
			}
		}
	}
	return r, nil
}

var (
	hipName    = regexp.MustCompile(`^(t_)?hip|^t___hip(Pop|Push|Register|Unregister)|^_Z`)
	forTracers = []string{"hipApiName", "hipKernelNameRef", "hipKernelNameRefByPtr", "hipGetStreamDeviceId", "hipGetCmdName",
		"hipRegisterApiCallback", "hipRemoveApiCallback", "hipRegisterActivityCallback", "hipRemoveActivityCallback"}
)

// hipSymbol leaves out the interface for other tracers.
func hipSymbol(name string) string {
	if symbol := strings.TrimPrefix(name, "t_"); hipName.MatchString(name) && !slices.Contains(forTracers, symbol) {
		return symbol
	}
	return ""
}
