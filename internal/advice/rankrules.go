package advice

// rankRules compare the ranks of a job.
var rankRules = []Rule{}
