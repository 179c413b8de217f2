package advice

import (
	"fmt"

	"github.com/roclens/roclens/internal/units"
)

// tinyCopies finds at least 32 copies of at most 16 KiB, outside graphs, that each directly follow another in the same direction.
//
// The gain is what joining each run into one copy wins: the time in which the later ones ran alone, and in which
// the GPU waited for their calls. The host's own code between them does not count.
var tinyCopies = hostRule("tiny-copies", "copies", tinyHabit, describeTinyCopies)

// A link moves tinyCopyBytes in under a microsecond, so such a copy is nearly all overhead.
const tinyCopyBytes, leastTinyCopies = 16 << 10, 32

// tinyCopy returns the habit of the turn's copy, if it could be joined with the one before.
func (w *hostWalk) tinyCopy() *habit {
	t, before := w.turn, w.gpu.tinyDirection
	w.gpu.tinyDirection = ""
	if c := t.Copy; c == nil || c.Bytes <= 0 || c.Bytes > tinyCopyBytes || c.Fill != 0 || !byProgram(&c.Work) {
		return nil
	}
	if w.gpu.tinyDirection = t.Direction; t.Direction != before {
		return nil
	}
	return w.occurAtWork(habitKey{kind: tinyHabit, name: t.Call})
}

func describeTinyCopies(w *hostWalk, h *habit, f *Finding) bool {
	f.Title = "Many tiny copies in a row"
	f.Evidence = fmt.Sprintf("%s each came right after another. They cost the GPU %s apiece, nearly all of it overhead.",
		h.copies("copies"), units.Duration(f.Gain/h.count))
	f.Try = w.remedy("Pack the pieces into one buffer and copy that once. Use hipMemcpy2DAsync for rows with a stride, and pass single values as kernel arguments.",
		"Move one tensor and not its elements or pieces: torch.stack or torch.cat first, then one .to() or .tolist().")
	return h.count >= leastTinyCopies
}
