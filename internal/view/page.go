// Package view shows traces in a browser: it serves the page, or writes it to one file with its data.
package view

import _ "embed"

//go:generate go run ./gen

var (
	//go:embed dist/index.html
	pageHTML string
	//go:embed dist/page.js
	pageScript string
	//go:embed dist/page.css
	pageStyle string
)

// policy forbids whatever is not allowed after it.
const policy = "default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; require-trusted-types-for 'script'"
