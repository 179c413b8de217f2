// Package cparse reads C headers for the generators.
package cparse

import (
	"iter"
	"slices"

	"modernc.org/cc/v4"
)

// Parse parses and type-checks C for x86-64 Linux.
func Parse(source string, includeDirs []string) (*cc.AST, error) {
	config, err := cc.NewConfig("linux", "amd64")
	if err != nil {
		return nil, err
	}
	config.IncludePaths = append(append([]string{""}, includeDirs...), config.IncludePaths...)
	config.SysIncludePaths = slices.Concat(includeDirs, config.SysIncludePaths)
	return cc.Translate(config, []cc.Source{
		{Name: "<predefined>", Value: config.Predefined},
		{Name: "<builtin>", Value: cc.Builtin},
		{Name: "input.c", Value: source},
	})
}

// Declared yields the file-scope nodes of one type, in no order.
func Declared[T cc.Node](ast *cc.AST) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for name, nodes := range ast.Scope.Nodes {
			for _, node := range nodes {
				if t, ok := node.(T); ok && !yield(name, t) {
					return
				}
			}
		}
	}
}
