-- Errors and yields are what pfx adds to the build, since WebAssembly has no longjmp.
print(pcall(error)) print(pcall(error, "plain", 0)) print(select("#", pcall(error, nil)))
print(pcall(function() local t = {} return t.a.b end))
print(pcall(function() return #5 end))
print(pcall(setmetatable, 1, 2))
print(xpcall(function() error({ code = 7 }) end, function(e) return e.code end))
print(pcall(table.sort, { 3, 1, 2 }, function() error("in sort") end))
print(pcall(string.gsub, "abc", ".", function(c) return c == "b" and error("in gsub") end))
print(load("x = = 1", "=chunk")) print(pcall(load, function() error("in a reader", 0) end))
print(#load("return " .. ("'a'.."):rep(150) .. "1")(), load("return " .. ("{("):rep(80) .. "1" .. (")}"):rep(80)) ~= nil)

local function closer(name, fails)
  return setmetatable({}, { __close = function(_, e) print("close", name, e) assert(not fails, name) end })
end
print(pcall(function()
  local a <close>, b = closer("a"), 1
  local c <close> = closer("c", true)
  error("body")
end))

local yielding = setmetatable({}, { __add = function() return coroutine.yield("add") end, __index = function(_, k) return coroutine.yield(k) end })
local co = coroutine.create(function(...)
  local held <close> = closer("held")
  print(pcall(function() print(yielding + 1, yielding.key) error("after yields") end))
  print(pcall(table.sort, { 1, 2 }, coroutine.yield))
  for x in coroutine.wrap(function() coroutine.yield(1) coroutine.yield(2) end) do coroutine.yield(x, ...) end
end)
for i = 1, 3 do print(coroutine.status(co), coroutine.resume(co, i)) end
print(coroutine.close(co), coroutine.resume(co))
print(pcall(coroutine.wrap(function() error("wrapped") end)))
print(pcall(coroutine.yield))

local caught = 0
for i = 1, 4000 do -- C's stack would run out if a throw leaked any of it
  caught = caught + (pcall(string.format, "%d %d", i, {}) and 0 or 1)
end
print(caught)

local weak, finalized = setmetatable({}, { __mode = "k" }), {}
for i = 1, 3 do weak[setmetatable({}, { __gc = function() finalized[#finalized + 1] = i end })] = i end
collectgarbage() collectgarbage()
table.sort(finalized)
print(next(weak), table.concat(finalized, ","), table.unpack(table.move({ 1, 2, 3 }, 1, 3, 2)))
for i = 1, 3 do
  if i == 2 then goto continue end
  print(i, select(-1, table.unpack({}, 1, 300)))
  ::continue::
end
