package main

import (
	"os"
	"path/filepath"
	"regexp"
)

// libraries has the reader for each table.
var libraries = map[string]func(includeDirs []string) (*release, error){
	"hip": readHIP,
	"hsa": readHSA,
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
