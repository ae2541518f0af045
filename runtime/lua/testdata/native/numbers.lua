local values = { 0, 1, -1, 7, -7, 1 << 31, 1 << 53, math.maxinteger, math.mininteger, 0.0, -0.0, 0.1, -2.5, -3.0, 99999999999999.0, 1e14, 1e100, 2 ^ 63, math.huge, "10", "0x1p4" }
local function shown(ok, v)
  return v ~= v and "nan" or tostring(v) -- the sign of a NaN is the processor's
end
for _, operator in ipairs { "+", "-", "*", "/", "//", "%", "&", "~", "<<", ">>", "<", "<=", "==", ".." } do
  local f = load("local a, b = ... return a " .. operator .. " b", "=" .. operator)
  for _, a in ipairs(values) do
    local row = {}
    for i, b in ipairs(values) do row[i] = shown(pcall(f, a, b)) end
    print(table.concat(row, " "))
  end
end
for _, name in ipairs { "abs", "ceil", "floor", "sqrt", "sin", "cos", "tan", "exp", "log", "atan", "tointeger", "type", "modf" } do
  local row = {}
  for i = 1, #values - 2 do row[i] = shown(pcall(math[name], values[i])) end
  print(name, table.concat(row, " "))
end
for _, s in ipairs { "1e", " 0x10 ", "1e-400", "9223372036854775808", ".5", "0x.1", "1 2", "inf", "" } do print(s, tonumber(s)) end
print(tonumber("zz", 36), math.ult(1, -1), math.fmod(-7, 2), 2 ^ 0.5, math.pi)
math.randomseed(42)
print(math.random(100), math.random(), math.random(0), math.random(-5, 5))
for i = math.maxinteger - 1, math.maxinteger do print(i) end
for x = 1, 0, -0.25 do print(x) end
