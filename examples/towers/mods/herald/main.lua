local TITLES = { "The Swarm", "The Skitter", "The Gnawing" }

function on_wave(number)
  -- Here is the bug: Lua counts from 1.
  local title = TITLES[(number - 1) % #TITLES]
  screen.write(title:upper(), {
    shape = "label", a = { x = 480, y = 110 }, b = { x = 480, y = 80 },
    size = 44, color = 0xfff1d6, ticks = 180,
  })
end
