package resolve

const MaxWork = maxWork

var Within = resolveWithin
