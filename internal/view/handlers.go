package view

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/roclens/roclens/internal/analysis"
	"github.com/roclens/roclens/internal/timeline"
	"github.com/roclens/roclens/internal/view/overview"
)

// Handlers answers the page's requests about some traces, by name. It starts to index them.
func Handlers(inputs, compared []analysis.Input) map[string]Handler {
	handlers := overview.New(inputs, compared).Handlers()
	t := timeline.Open(inputs)
	handlers["layout"] = func(ctx context.Context, _ []byte) (any, error) { return t.Layout(), ctx.Err() }
	handlers["view"] = decoding(t.View)
	handlers["details"] = decoding(t.Details)
	handlers["arrows"] = decoding(t.Arrows)
	handlers["search"] = decoding(t.Search)
	handlers["statistics"] = decoding(t.Statistics)
	return handlers
}

func decoding[Request, Answer any](answer func(context.Context, Request) (Answer, error)) Handler {
	return func(ctx context.Context, body []byte) (any, error) {
		var request Request
		if err := json.Unmarshal(body, &request); err != nil {
			return nil, fmt.Errorf("the request is not understood: %w", err)
		}
		return answer(ctx, request)
	}
}
