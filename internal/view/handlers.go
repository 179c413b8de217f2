package view

import "github.com/roclens/roclens/internal/analysis"

// Handlers answers the page's requests about some traces, by name.
func Handlers(_, _ []analysis.Input) map[string]Handler {
	return map[string]Handler{}
}
