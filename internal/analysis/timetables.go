package analysis

// timeTables say where the time went.
var timeTables []Definition
