-- Stored samples are of these very files, so neither may change.
local trials = require "trials"

state = { tries = 0 }

function try(name)
  state.tries = state.tries + 1
  local parts = table.pack(state.tries, trials[name]())
  for i = 1, parts.n do parts[i] = tostring(parts[i]) end
  return table.concat(parts, ", ")
end
