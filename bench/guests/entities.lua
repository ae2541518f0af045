-- The same as entities/src/lib.rs, in what Lua 5.1 and 5.4 have in common.

function update(id)
  local position, health = field.position(id), field.health(id)
  field.push(id, health < 30 and -position or position + health)
end

function update_all(entities)
  local shoves = {}
  for i = 1, #entities do
    local e = entities[i]
    shoves[i] = { id = e.id, speed = e.health < 30 and -e.position or e.position + e.health }
  end
  return shoves
end

function think(id, reach)
  local other = field.inspect(field.target(id))
  local near = other.x * other.x + other.y * other.y < reach * reach
  field.order(id, { action = near and other.team == "blue" and "attack" or "hold", x = other.x / 2, y = other.y / 2 })
  return other.armour > 50
end
