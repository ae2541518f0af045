package solver

const MaxWork = maxWork

var Within = resolveWithin
