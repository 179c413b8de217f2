//go:build tools

package formats

import (
	_ "github.com/ncruces/go-sqlite3"
	_ "go.yaml.in/yaml/v3"
)
