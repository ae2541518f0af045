-- The echo world in Lua. It imports `values` too, so its own is `values_`.
values_ = values

local held = {}

wallet = {
  echo_token = tokens.echo_token,
  echo_purse = tokens.echo_purse,
  mint = tokens.token.new,
  merge = tokens.token.merge,
}

function wallet.worth(token) return token:worth() end

function wallet.total(all)
  local sum = tokens.total(all)
  for _, token in ipairs(all) do
    local _ <close> = token
  end
  return sum
end

function wallet.hold(all) held = all end

function wallet.release()
  held = {}
  collectgarbage()
end

-- Each misuse is an error that the script can catch.
function wallet.crash()
  local function refused(...) return (select(2, pcall(...))) end
  local a, b = tokens.token.new(1), tokens.token.new(2)
  local errors = {
    refused(tokens.token.merge, a, a),
    refused(tokens.echo_purse, { first = a, rest = { b, 3 } }),
    a:worth() + b:worth(),
  }
  a:drop()
  errors[4] = refused(a.worth, a)
  error(table.concat(errors, "; "), 0)
end

local alive, counter = 0, {}
counter.__index = counter
counters = { counter = counter }

function counter.new(start)
  alive = alive + 1
  return setmetatable({ count = start }, counter)
end

function counter:add(n)
  self.count = self.count + n
  return self.count
end

function counter:drop() alive = alive - 1 end

function counter.merge(a, b)
  a:drop()
  return counter.new(a.count + b.count)
end

function counters.echo_rack(rack) return rack end

function counters.total(all)
  local sum = 0
  for _, each in ipairs(all) do sum = sum + each.count end
  return sum
end

function counters.alive() return alive end

local kept

function keep(cargo) kept = cargo end

function send()
  if kept then freight.receive(kept) end
end
