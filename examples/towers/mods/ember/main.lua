-- Edit this as the game runs. Whatever is in `state` is kept.
state = { burning = {}, lit = 0 }

local BURNS = 6 -- how many times a fire hurts
local FLAMES = {
  orange = 0xff7a2e,
  violet = 0xd05cff,
  green = 0x5cff8a,
}

local function near(place, spread)
  return {
    x = place.x + math.random(-spread, spread),
    y = place.y + math.random(-spread, spread),
  }
end

local function spark(from, to, ticks)
  screen.draw {
    shape = "spark", a = from, b = to, size = 20,
    color = FLAMES[settings.choice("flame")], ticks = ticks,
  }
end

function fire(shot)
  local at = field.inspect(shot.target).at
  local nozzle = {
    x = 0.7 * shot.origin.x + 0.3 * at.x,
    y = 0.7 * shot.origin.y + 0.3 * at.y,
  }
  for i = 1, 5 do
    spark(nozzle, near(at, 20), 8 + 4 * i)
  end
  for _, enemy in ipairs(field.nearby(at, 26, 3)) do
    field.hurt(enemy, shot.damage)
    if not state.burning[enemy] then
      state.lit = state.lit + 1
      timers.every(20, "burn", enemy)
    end
    state.burning[enemy] = BURNS
  end
end

local function put_out(enemy)
  state.burning[enemy] = nil
  timers.cancel("burn", enemy)
end

function on_timer(_, enemy)
  local at = field.inspect(enemy).at
  spark(at, { x = at.x, y = at.y - 22 }, 30)
  field.hurt(enemy, 1)
  state.burning[enemy] = state.burning[enemy] - 1
  if state.burning[enemy] == 0 then put_out(enemy) end
end

function on_killed(enemy) put_out(enemy) end

function on_wave()
  for enemy in pairs(state.burning) do put_out(enemy) end
end
