package record

// The causes of loss, as users read them. Each names what its count counts.
const (
	lossUnfinished  = "kernels or copies that had not finished when their process ended"
	lossAbandoned   = "kernels or copies whose queue or signal was destroyed before they finished"
	lossUntimed     = "kernels or copies without times, because no signal could be had for them"
	lossStamps      = "kernels or copies for which the runtime gave no valid times"
	lossKernelName  = "kernels without a name, because their code was not loaded through HSA"
	lossCopySize    = "copies shown only as kernels, because this HIP release's copy kernel is unknown"
	lossQueue       = "queues that were not traced, such as those that another tool intercepts"
	lossNoHSA       = "HIP launches without their kernels, because the HSA runtime did not load the probe"
	lossOpenRanges  = "ranges without an end, because too many were open at once"
	lossNoRing      = "threads that were not traced, because they could not map a buffer"
	lossUnreadRing  = "threads that were not traced, because the recorder could not map their buffer"
	lossOverwritten = "stretches of records that the program overwrote"
	lossStillAlive  = "processes that were still running when recording stopped"
)
