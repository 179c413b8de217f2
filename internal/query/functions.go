package query

import (
	"cmp"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/ext/stats"

	"github.com/roclens/roclens/internal/analysis"
)

// addFunctions adds statistics, at(seconds) for the time so long after the start, and its inverse seconds(time).
func (q *query) addFunctions() error {
	start := sync.OnceValue(func() int64 {
		if whole := analysis.Extent(q.fork(nil)); whole.From <= whole.To {
			return whole.From
		}
		return 0
	})
	at := func(ctx sqlite3.Context, arg ...sqlite3.Value) {
		if arg[0].Type() == sqlite3.NULL {
			return
		}
		after, err := time.ParseDuration(arg[0].Text())
		if arg[0].NumericType() <= sqlite3.FLOAT {
			const longest = 1 << 61
			after, err = time.Duration(max(-longest, min(longest, math.Round(arg[0].Float()*1e9)))), nil
		}
		if err != nil {
			ctx.ResultError(fmt.Errorf("at(%q): give the seconds after the start, as in at(2.5), or a time such as at('20ms')", arg[0].Text()))
			return
		}
		ctx.ResultInt64(start() + min(int64(after), math.MaxInt64-start()))
	}
	seconds := func(ctx sqlite3.Context, arg ...sqlite3.Value) {
		if arg[0].NumericType() <= sqlite3.FLOAT {
			ctx.ResultFloat(float64(arg[0].Int64()-start()) / 1e9)
		}
	}
	const pure = sqlite3.DETERMINISTIC | sqlite3.INNOCUOUS
	return cmp.Or(stats.Register(q.conn), q.conn.CreateFunction("at", 1, pure, at), q.conn.CreateFunction("seconds", 1, pure, seconds))
}
