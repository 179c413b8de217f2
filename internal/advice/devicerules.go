package advice

// deviceRules are about kernels, the runtime and the driver.
var deviceRules = []Rule{}
