package main

import (
	"os"
	"path/filepath"
	"regexp"
)

// libraries has the reader for each table.
var libraries = map[string]func(includeDirs []string) (*release, error){
	"hip":       readHIP,
	"hsa":       readHSA,
	"rccl":      plainC(`^(nccl|rccl|msccl)`, "rccl.h"),
	"rocdecode": plainC(`^rocDec`, "rocdecode.h", "rocparser.h", "roc_bitstream_reader.h"),
	"rocjpeg":   plainC(`^rocJpeg`, "rocjpeg.h"),
	"rocshmem":  readRocSHMEM,
	"hipfile":   plainC(`^hipFile`, "hipfile.h"),
}

// hipForC includes HIP's interface, and claims the guards of the headers that only C++ can read.
const hipForC = `#define __HIP_PLATFORM_AMD__
#define HIP_INCLUDE_HIP_HIP_RUNTIME_H
#define HIP_INCLUDE_HIP_HIP_FP16_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H
typedef struct uint3 uint3;
#include <stdbool.h>
#include <hip/hip_runtime_api.h>
`

// plainC returns the reader for a C library. A release need not have all the headers.
func plainC(pattern string, headers ...string) func([]string) (*release, error) {
	return func(includeDirs []string) (*release, error) {
		source := hipForC
		for _, header := range headers {
			if findHeader(header, includeDirs) != "" {
				source += "#include <" + header + ">\n"
			}
		}
		return readRelease(source, includeDirs, matching(pattern))
	}
}

// findHeader returns the text of the first header with this name, without comments, or "".
func findHeader(name string, includeDirs []string) string {
	for _, dir := range includeDirs {
		if text, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
			return comment.ReplaceAllString(string(text), "")
		}
	}
	return ""
}

var comment = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)`)

// tableFields returns the functions of a dispatch table, in order. Such tables are C++.
func tableFields(header, table string) (names []string) {
	body := regexp.MustCompile(`(?s)\nstruct ` + table + ` \{.*?\n\};`).FindString(header)
	for _, field := range regexp.MustCompile(`(\w+?)(_fn)?\s*;`).FindAllStringSubmatch(body, -1) {
		if field[1] != "size" && field[1] != "version" {
			names = append(names, field[1])
		}
	}
	return names
}
