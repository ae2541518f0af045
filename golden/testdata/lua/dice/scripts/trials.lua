-- What a native Lua leaves to the machine, or to chance.
local trials = {}

function trials.pairs()
  local keys, order = { 1, 2.5, true, "a", "b", "a longer string than forty bytes, which is not interned", {}, {}, print, function() end }, {}
  local t = {}
  for i, key in ipairs(keys) do t[key] = i end
  for _, i in pairs(t) do order[#order + 1] = i end
  return table.concat(order, " "), tostring(t)
end

function trials.random()
  local first = math.random(1 << 40)
  math.randomseed()
  return first, math.random(), math.random(6)
end

function trials.nans()
  local bits = {}
  for i, nan in ipairs { 0 / 0, -(0 / 0), math.huge - math.huge, math.sqrt(-1), math.fmod(1.0, 0.0), (-1) ^ 0.5, math.log(-1) } do
    bits[i] = ("%x"):format((string.unpack("i8", string.pack("d", nan))))
  end
  return table.concat(bits, " "), tostring(0 / 0)
end

function trials.floats()
  return ("%a %a %a %a %.17g"):format(math.sin(1e22), math.exp(0.1), 2 ^ 0.3, math.atan(3, 7), tonumber("0.1e-310"))
end

function trials.finalizers()
  local order, weak = {}, setmetatable({}, { __mode = "v" })
  for i = 1, 400 do
    weak[i] = setmetatable({ ("0123456789"):rep(i // 8) }, { __gc = function() order[#order + 1] = i end })
  end
  return #order, order[1], order[#order], next(weak), collectgarbage("count")
end

function trials.coroutines()
  local log = {}
  local co = coroutine.wrap(function(n)
    local _ <close> = setmetatable({}, { __close = function() log[#log + 1] = "closed" end })
    log[#log + 1] = select(2, pcall(function() error(coroutine.yield(n + 1), 0) end))
    return "done"
  end)
  return co(1), co("thrown"), table.concat(log, " ")
end

function trials.sorting()
  local items = {}
  for i = 1, 300 do items[i] = { key = i % 3, i = i } end
  table.sort(items, function(a, b) return a.key < b.key end)
  return items[1].i, items[150].i, items[300].i
end

function trials.clock() return os.time(), os.clock(), os.date() end

function trials.error() error("it went wrong") end

function trials.loop()
  while true do end
end

return trials
