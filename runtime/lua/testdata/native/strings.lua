print(("%5d|%-5d|%05d|%+d|%x|%X|%o|%c|%i"):format(1, 2, 3, 4, -1, 255, 8, 65, math.mininteger))
print(("%f|%.3f|%10.2e|%g|%g|%a|%.20g|%.99f"):format(1 / 3, 2.0005, 12345.678, 1e20, 1e-5, 1.5, 0.1, 1e-30))
print(("%q|%q|%q|%10s|%-10s|%.2s"):format("a\0\"", 0.1, math.mininteger, "r", "l", "cut"))
local text = "The (quick (brown)) fox_1, 22 times; done."
for _, pattern in ipairs { "%a+", "%b()", "%f[%w]%w", "(%d)(%d?)", "()o()", "[^%s%p]+$", "^.-%s", "(.)%1", "[a-f]", "%u", "[", "%" } do
  print(pattern, pcall(string.gsub, text, pattern, "<%0>"))
  print(pcall(string.find, text, pattern, -30))
end
print(text:gsub("%w+", { The = "A", done = false }), text:upper(), text:reverse(), text:byte(-3, -1))
print(("ab"):rep(3, ","), text:sub(-5), text:sub(0), "a" < "B", "a\0b" < "a\0c")
for size = 0, 80 do -- each way of copying and comparing
  local s = (text .. text):sub(1, size)
  print(s .. "|" .. s, (s .. "a" .. s):find(s .. "a", 1, true), (s .. "a") == (s .. "b"))
end
print(string.unpack("<i2 >I3 z s1 d", string.pack("<i2 >I3 z s1 d", -2, 70000, "zero", "sized", 0.1)))
print(utf8.char(72, 228, 8364, 128512), utf8.len("häß€"), utf8.len("\xff"), utf8.offset("häß€", 3), utf8.codepoint("ä€", 1, -1))
for at, code in utf8.codes("aä€") do print(at, code) end
print(os.date("!%Y-%m-%d %H:%M:%S %a %b %j %U %p", 1e9 // 1), os.time { year = 2024, month = 14, day = -3, hour = 1 }, os.difftime(5, 3))
