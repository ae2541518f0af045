-- The `calls` world and two of the kernels, for gopher-lua and for pfx.

function bump(n)
  return n + 1
end

function count(n)
  local next, total = game.next, 0
  for _ = 1, n do
    total = next(total)
  end
  return total
end

function steer(me, others)
  local prey = others[1] or me
  local least = prey.health
  for i = 2, #others do
    local unit = others[i]
    if unit.health < least then
      prey, least = unit, unit.health
    end
  end
  return { target = prey.id, dx = prey.x - me.x, dy = prey.y - me.y }
end

local function fib(n)
  if n < 2 then
    return n
  end
  return fib(n - 1) + fib(n - 2)
end

function recursion()
  return fib(27)
end

function sorting()
  local values, random, sum = {}, 1, 0
  for i = 1, 30000 do
    random = random * 48271 % 0x7fffffff
    values[i] = random % 0x1000000
  end
  table.sort(values)
  for i = 1, #values, 100 do
    sum = sum + values[i]
  end
  return sum
end

-- The rest of the world, which is not timed in Lua.
function idle() end
function chatter() end
function take_bytes() return 0 end
function give_bytes() return "" end
function take_floats() return 0 end
function give_floats() return {} end
