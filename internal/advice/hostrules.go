package advice

// hostRules are about how the host drives the GPU. They share one walk through the GPUs' work: see hostWalk.
var hostRules = []Rule{
	launchBound, needlessSync, pageableCopies, blockingCopies, tinyCopies, repeatedCopies, allocationInLoop, nullStream, hostCode,
}
