package trace

// A Placement puts a rank's process among the others of its job. A recording has none: it is worked out when
// the ranks are read together, and kept if they are then merged into one trace.
type Placement struct {
	Host string `column:"7"`
	// Clock is the same for processes that were timed by one clock.
	Clock int64 `column:"8"`
	// Offset has been added to its times, to put them on the first rank's clock.
	Offset int64 `column:"9"`
	// Uncertainty is the most that its times may still be off, or Unknown.
	Uncertainty int64 `column:"10"`
	// CollectiveUncertainty is the same between the first and the last collective. It is 0 unless those gave the Offset.
	CollectiveUncertainty int64 `column:"11"`
}

// Shift adds to every time that the Reader gives from now on. Times that are not known stay 0.
func (r *Reader) Shift(by int64) {
	r.shift += by
	move(by, &r.Run.Start)
	if r.Ending != nil {
		move(by, &r.Ending.End)
	}
	for i := range r.chunks {
		c := &r.chunks[i]
		if move(by, &c.First); c.Last != Always.To {
			move(by, &c.Last)
		}
	}
}

func move(by int64, time *int64) {
	if *time != 0 {
		*time += by
	}
}

func shiftRows(t table, by int64) {
	for i := range t.columns {
		if c := &t.columns[i]; c.isStart || c.isEnd || t.schema == syncSchema && c.number == recordedColumn {
			times := cellsOf[int64](t, c)
			for row := range t.rows {
				move(by, times.at(row))
			}
		}
	}
}

// recordedColumn is Sync.Recorded, the one time that is not an event's own.
const recordedColumn = 7
