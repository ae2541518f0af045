-- `cold` is the interface that the mod Frost, in Rust, offers to others.

function on_damage(hit)
  if not cold.is_chilled(hit.enemy) then return end
  hit.amount = hit.amount * settings.number("factor")
  if hit.amount >= 12 and settings.boolean("numbers") then
    local at = field.inspect(hit.enemy).at
    screen.write(("%.0f"):format(hit.amount), {
      shape = "label", a = at, b = { x = at.x, y = at.y - 34 },
      size = 15, color = 0xd8f6ff, ticks = 40,
    })
  end
end
