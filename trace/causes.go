package trace

// Causes of a Loss that readers act on.
const (
	LossOfStamps   = "kernels or copies for which the runtime gave no valid times"
	LossOfReversed = "times of events that end before they start"
)
