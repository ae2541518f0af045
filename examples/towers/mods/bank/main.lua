-- `field.pay` needs the permission `gold`, which mod.toml asks for.
state = { paid = 0 }

function setup() timers.every(300, "interest", 0) end

function on_timer()
  local interest = math.min(field.gold() * settings.integer("interest") // 100, 50)
  field.pay(interest)
  state.paid = state.paid + interest
  screen.write("+" .. interest .. " gold", {
    shape = "label", a = { x = 876, y = 400 }, b = { x = 876, y = 360 },
    size = 20, color = 0xffd166, ticks = 90,
  })
end
