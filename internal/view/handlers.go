package view

import (
	"context"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/timeline"
	"github.com/roclens/roclens/internal/view/overview"
)

// Handlers answers the page's requests about some traces, by name. It starts to index them.
func Handlers(inputs, compared []analysis.Input) map[string]Handler {
	handlers := overview.New(inputs, compared).Handlers()
	t := timeline.Open(inputs)
	handlers["layout"] = func(ctx context.Context, _ []byte) (any, error) { return t.Layout(), ctx.Err() }
	handlers["view"] = overview.Decoding(t.View)
	handlers["details"] = overview.Decoding(t.Details)
	handlers["arrows"] = overview.Decoding(t.Arrows)
	handlers["search"] = overview.Decoding(t.Search)
	handlers["statistics"] = overview.Decoding(t.Statistics)
	return handlers
}
