package advice

// hostRules are about how the host drives the GPU.
var hostRules = []Rule{}
