state = { digest = 0 }

local function take(step)
  for i = 1, step.calls do
    local id = (step.seed + i) % 64
    state.digest = state.digest * 31 + #field.look_up(id).kind + field.tag(id).a
    field.push(id, field.position(id))
  end
  if step.deed == "trap" then error("it was told to") end
  if step.deed == "spin" then
    while true do end
  end
  return state.digest
end

update, on_killed = take, take

function digest(step, salt) return take(step) ~ salt end

function find(step) return field.look_up(take(step) % 64) end

function classify(step) return field.tag(take(step) % 64).c end

function weigh(step, load) return take(step) % 64 + load.light[8] end

function on_damage(step)
  take(step)
  if step.deed == "cancel" then return false end
  step.seed = (step.seed + 1) % (1 << 32)
end
