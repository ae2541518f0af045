-- Run the game with -watch, and save this file: the car changes its ways and keeps its state.

state = { won = 0 }

local function distance(a, b)
  return math.sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2)
end

-- Returns the car that is nearest to a place.
local function nearest(place, me)
  local best = me
  for _, car in ipairs(game.rivals()) do
    if distance(car.position, place) < distance(best.position, place) then
      best = car
    end
  end
  return best
end

function bump(me)
  local coin = game.coin()
  local favourite = nearest(coin, me)
  local target = favourite == me and coin or favourite.position
  -- Pushing against its own velocity keeps the car from circling.
  return {
    x = target.x - me.position.x - 6 * me.velocity.x,
    y = target.y - me.position.y - 6 * me.velocity.y,
  }
end

function collided(hit)
  if hit.won then
    state.won = state.won + 1
    print(("got %s; that makes %d"):format(hit.rival, state.won))
  end
end
