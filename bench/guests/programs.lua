-- The `compute` world, in the Lua that both 5.1 and 5.4 run. Each program returns a whole number.

local floor = math.floor

local function generator(seed)
  return function(n)
    seed = seed * 48271 % 2147483647
    return seed % n + 1
  end
end

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function recursion() return fib(24) end

local function tables()
  local list, sum = {}, 0
  for i = 1, 20000 do list[#list + 1] = i * 2 end
  for _ = 1, 5 do
    for i, v in ipairs(list) do sum = sum + v - i end
  end
  local map = {}
  for i = 1, 5000 do map[-i * 7919] = i end -- gopher-lua would make an array of positive keys
  for _, v in pairs(map) do sum = sum + v end
  return sum
end

local function strings()
  local parts = {}
  for i = 1, 4000 do parts[i] = string.format("%s:%d", "unit" .. i % 97, i):upper() end
  local text, sum = table.concat(parts, " "), 0
  for name, n in text:gmatch("(%w+):(%d+)") do sum = sum + #name + tonumber(n) end
  return sum
end

local function bodies()
  local all = {}
  for i = 1, 8 do all[i] = { x = i * 1.5, y = i * i * 0.25, vx = 0.0, vy = 0.0, mass = 1.0 + i } end
  for _ = 1, 600 do
    for i = 1, #all do
      local a = all[i]
      for j = i + 1, #all do
        local b = all[j]
        local dx, dy = a.x - b.x, a.y - b.y
        local squared = dx * dx + dy * dy + 1.0
        local pull = 0.001 / (squared * math.sqrt(squared))
        a.vx, a.vy = a.vx - dx * b.mass * pull, a.vy - dy * b.mass * pull
        b.vx, b.vy = b.vx + dx * a.mass * pull, b.vy + dy * a.mass * pull
      end
    end
    for _, a in ipairs(all) do a.x, a.y = a.x + a.vx * 0.01, a.y + a.vy * 0.01 end
  end
  return floor(all[1].x * 1000)
end

local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

local function nodes(t)
  if not t[1] then return 1 end
  return 1 + nodes(t[1]) + nodes(t[2])
end

local function trees()
  local sum = 0
  for _ = 1, 12 do sum = sum + nodes(tree(10)) end
  return sum
end

-- The rest are held out: nothing was tuned on them.

local Unit = {}
Unit.__index = Unit

function Unit:move() self.x = (self.x + self.speed) % 1000 end

function Unit:hurt(n)
  self.health = self.health - n
  if self.health <= 0 then self.health, self.deaths = 100, self.deaths + 1 end
end

local function objects()
  local units, sum = {}, 0
  for i = 1, 500 do units[i] = setmetatable({ x = i, speed = i % 7, health = 100, deaths = 0 }, Unit) end
  for _ = 1, 60 do
    for _, unit in ipairs(units) do
      unit:move()
      if unit.x < 500 then unit:hurt(9) end
    end
  end
  for _, unit in ipairs(units) do sum = sum + unit.deaths + unit.x end
  return sum
end

local function sorting()
  local random, items = generator(1), {}
  for i = 1, 5000 do items[i] = { score = random(1000000) } end
  table.sort(items, function(a, b) return a.score < b.score end)
  return items[1].score + items[2500].score
end

local function paths()
  local side, random, walls = 150, generator(7), {}
  for i = 1, side * side do walls[i] = random(10) <= 2 end
  local start = side * 75 + 75
  local distance, queue, head, sum = { [start] = 0 }, { start }, 1, 0
  local steps = { 1, -1, side, -side }
  while queue[head] do
    local at = queue[head]
    head, sum = head + 1, sum + distance[at]
    for i = 1, 4 do
      local to = at + steps[i]
      if walls[to] == false and not distance[to] then
        distance[to] = distance[at] + 1
        table.insert(queue, to)
      end
    end
  end
  return sum
end

local function coroutines()
  local actors, sum = {}, 0
  for i = 1, 50 do
    actors[i] = coroutine.wrap(function()
      for step = 1, math.huge do coroutine.yield(step * i) end
    end)
  end
  for _ = 1, 400 do
    for i = 1, #actors do sum = sum + actors[i]() end
  end
  return sum
end

local function words()
  local random, counts, most = generator(3), {}, 0
  for _ = 1, 12000 do
    local word = string.char(96 + random(12), 96 + random(12)) .. ("aeiou"):sub(random(5), 5)
    counts[word] = (counts[word] or 0) + 1
  end
  for word, n in pairs(counts) do most = math.max(most, n * 1000 + word:byte(1) + #word) end
  return most
end

local programs = { recursion, tables, strings, bodies, trees, objects, sorting, paths, coroutines, words }

function run(kernel) return programs[kernel + 1]() end
