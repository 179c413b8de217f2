package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

// rocSHMEM is C++, so clang reads it and gives the symbols. Its host functions
// are then restated in C, under those symbols.

const (
	// HIP's own headers would bring the whole device library with them.
	rocSHMEMInput = `#define HIP_INCLUDE_HIP_HIP_RUNTIME_H
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __constant__ __attribute__((constant))
#define __global__ __attribute__((global))
#include <stddef.h>
#include <stdint.h>
typedef struct ihipStream_t *hipStream_t;
#include <rocshmem/rocshmem.hpp>
`
	// rocSHMEMTypes are the types that are passed by value.
	rocSHMEMTypes = `#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
typedef void *hipStream_t, *rocshmem_team_t, *MPI_Comm;
typedef struct { void *context, *team; } rocshmem_ctx_t;
`
)

var (
	// typedFamily matches the many hundreds of functions that repeat an operation for each C type.
	typedFamily  = regexp.MustCompile(`^rocshmem_(ctx_)?(float|double|half|bfloat16|[su]?char|u?(short|int|long|longlong)|u?int\d+|size|ptrdiff)_`)
	rocSHMEMType = regexp.MustCompile(`\brocshmem_\w+_t\b`)
)

// A clangNode is a node of clang's syntax tree.
type clangNode struct {
	Kind, Name, MangledName string
	Type                    struct{ QualType string }
	Inner                   []clangNode
}

func (n clangNode) has(kind string) bool {
	return slices.ContainsFunc(n.Inner, func(inner clangNode) bool { return inner.Kind == kind })
}

func readRocSHMEM(includeDirs []string) (*release, error) {
	namespaces, err := clangTrees(rocSHMEMInput, "rocshmem", includeDirs)
	if err != nil {
		return nil, err
	}
	var prototypes strings.Builder
	for _, namespace := range namespaces {
		for _, f := range namespace.Inner {
			if f.Kind == "FunctionDecl" && strings.HasPrefix(f.Name, "rocshmem_") && !typedFamily.MatchString(f.Name) &&
				!f.has("CUDADeviceAttr") && !f.has("CUDAGlobalAttr") && !f.has("CompoundStmt") {
				prototypes.WriteString(prototype(f))
			}
		}
	}
	// Other types are left incomplete, so a function that takes one by value is refused.
	source := rocSHMEMTypes
	for _, name := range rocSHMEMType.FindAllString(prototypes.String(), -1) {
		if !strings.Contains(source, name) {
			source += fmt.Sprintf("typedef struct %[1]s %[1]s;\n", name)
		}
	}
	return readRelease(source+prototypes.String(), nil, matching(`^(_ZN8)?rocshmem`))
}

func prototype(f clangNode) string {
	var parameters []string
	for _, p := range f.Inner {
		if p.Kind == "ParmVarDecl" {
			parameters = append(parameters, p.Type.QualType+" "+p.Name)
		}
	}
	result, _, _ := strings.Cut(f.Type.QualType, "(")
	text := fmt.Sprintf("%s %s(%s);\n", result, f.MangledName, cmp.Or(strings.Join(parameters, ", "), "void"))
	return strings.ReplaceAll(text, "rocshmem::", "")
}

// clangTrees returns the declarations of HIP source that have a name. CXX can name the clang to use.
func clangTrees(source, name string, includeDirs []string) (trees []clangNode, err error) {
	clang := exec.Command(cmp.Or(os.Getenv("CXX"), "clang++"), "-x", "hip", "--cuda-host-only", "-nogpuinc", "-nogpulib", "-std=c++17",
		"-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter="+name, "-")
	for _, dir := range includeDirs {
		clang.Args = append(clang.Args, "-I", dir)
	}
	var output, complaints strings.Builder
	clang.Stdin, clang.Stdout, clang.Stderr = strings.NewReader(source), &output, &complaints
	if err := clang.Run(); err != nil {
		return nil, errors.Join(fmt.Errorf("%w (set CXX to a clang++)", err), errors.New(complaints.String()))
	}
	for decoder := json.NewDecoder(strings.NewReader(output.String())); decoder.More(); {
		var tree clangNode
		if err := decoder.Decode(&tree); err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	return trees, nil
}
