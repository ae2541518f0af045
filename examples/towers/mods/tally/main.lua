state = { seconds = { 0 } } -- the damage in each, oldest first

local BARS, LEFT, BOTTOM = 20, 786, 74

function setup() timers.every(60, "second", 0) end

function on_damage(hit)
  local seconds = state.seconds
  seconds[#seconds] = seconds[#seconds] + hit.amount
end

function on_timer()
  table.insert(state.seconds, 0)
  if #state.seconds > BARS then table.remove(state.seconds, 1) end
end

local function box(left, top, right, bottom, color)
  screen.draw {
    shape = "panel", a = { x = left, y = top }, b = { x = right, y = bottom },
    size = 10, color = color, ticks = 1,
  }
end

function on_draw()
  local seconds = state.seconds
  local most = math.max(1, table.unpack(seconds))
  box(LEFT - 12, 12, LEFT + 8 * BARS + 2, BOTTOM + 10, 0x10182b)
  for i, damage in ipairs(seconds) do
    local x = LEFT + 7.5 * (i - 1)
    box(x, BOTTOM - 3 - 32 * damage / most, x + 5, BOTTOM, 0x5eead4)
  end
  local title = ("%.0f %s"):format(seconds[#seconds - 1] or 0, settings.text("title"))
  local at = { x = LEFT + 75, y = 26 }
  screen.write(title, { shape = "label", a = at, b = at, size = 12, color = 0xe8eefc, ticks = 1 })
end
