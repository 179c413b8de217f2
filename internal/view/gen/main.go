// Gen bundles the page's TypeScript and CSS into dist/. Run it in the viewer's folder.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/evanw/esbuild/pkg/api"
)

func main() {
	log.SetFlags(0)
	files, err := bundle(".")
	for _, file := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file.Path), 0o755), os.WriteFile(file.Path, file.Contents, 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}

// bundle makes page.js, and page.css from the styles that the scripts import. index.html refers to both.
func bundle(folder string) ([]api.OutputFile, error) {
	folder, err := filepath.Abs(folder)
	if err != nil {
		return nil, err
	}
	result := api.Build(api.BuildOptions{
		AbsWorkingDir:    folder,
		EntryPoints:      []string{"page/main.ts"},
		Outfile:          "dist/page.js",
		Bundle:           true,
		Format:           api.FormatIIFE,
		Target:           api.ES2022,
		MinifyWhitespace: true,
		MinifySyntax:     true,
		LineLimit:        200,
	})
	if problems := api.FormatMessages(append(result.Errors, result.Warnings...), api.FormatMessagesOptions{}); len(problems) > 0 {
		return nil, errors.New(strings.Join(problems, ""))
	}
	page, err := os.ReadFile(filepath.Join(folder, "page/index.html"))
	return append(result.OutputFiles, api.OutputFile{Path: filepath.Join(folder, "dist/index.html"), Contents: page}), err
}
