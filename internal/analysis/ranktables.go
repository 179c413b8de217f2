package analysis

// rankTables compare the ranks of a job.
var rankTables []Definition
