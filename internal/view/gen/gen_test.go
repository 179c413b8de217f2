package main

import (
	"bytes"
	"os"
	"testing"
)

func TestBundleIsFresh(t *testing.T) {
	files, err := bundle("..")
	if err != nil || len(files) != 3 {
		t.Fatalf("got %d files, want a page, a script and a style sheet: %v", len(files), err)
	}
	for _, file := range files {
		if committed, _ := os.ReadFile(file.Path); !bytes.Equal(committed, file.Contents) {
			t.Errorf("%s is older than its source: run go generate ./internal/view", file.Path)
		}
	}
}
