package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const hsaInput = `#include <hsa/hsa.h>
#include <hsa/hsa_ext_image.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_finalize.h>
`

var hsaTables = map[string]string{
	"CoreApiTable": "hsa-core", "AmdExtTable": "hsa-amd", "ImageExtTable": "hsa-image", "FinalizerExtTable": "hsa-finalizer",
}

// tableOnly matches the declarations of the functions that no library exports, and of their callbacks.
var tableOnly = regexp.MustCompile(`(?m)^(typedef void \(\*hsa_amd_|hsa_status_t (HSA_API )?hsa_amd_)[^;]*;`)

// readHSA reads the functions of the dispatch tables. Every other export calls one of them.
func readHSA(includeDirs []string) (*release, error) {
	header := findHeader("hsa/hsa_api_trace.h", includeDirs)
	if header == "" {
		return nil, errors.New("hsa/hsa_api_trace.h is in none of the folders")
	}
	var names []string
	for table := range hsaTables {
		names = append(names, tableFields(header, table)...)
	}
	source := hsaInput + strings.Join(tableOnly.FindAllString(header, -1), "\n")
	r, err := readRelease(source, includeDirs, matching("^("+strings.Join(names, "|")+")$"))
	if err != nil {
		return nil, err
	}
	for table, domain := range hsaTables {
		fields := tableFields(header, table)
		// This function went into the middle of the table, the last time that slots moved.
		isOld := domain == "hsa-amd" && !slices.Contains(fields, "hsa_amd_memory_async_copy_on_engine")
		for slot, name := range fields {
			switch f := r.functions[name]; {
			case f == nil && r.refused[name] == nil:
				r.refused[name] = errors.New("it has a slot but no declaration")
			case f == nil:
			case f.domain != domain:
				return nil, fmt.Errorf("%s is in %s, but trace.DomainOf says %q", name, table, f.domain)
			case isOld:
				f.oldSlot = strconv.Itoa(slot)
			default:
				f.slot = strconv.Itoa(slot)
			}
		}
	}
	return r, nil
}
