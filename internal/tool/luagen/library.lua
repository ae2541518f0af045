--- What the mod keeps here outlasts a reload, an update and a saved game. It may hold
--- booleans, numbers, strings and tables, but no function, coroutine or resource.
state = {}

--- The metatables that tables in `state` keep, by name, as in `metatables.Enemy = Enemy`.
---@type table<string, table>
metatables = {}

--- Is called, if the script defines it, once `state` has been restored.
function on_restored() end

--- Runs a script once, and returns what it did. "a.b" is scripts/a/b.lua, and
--- "base:util" is scripts/util.lua in the dependency `base`.
---@param name string
---@return unknown
function require(name) end

--- The mod's own clock, which starts at the year 2000 and moves a microsecond at each reading.
---@class pfx.os
---@field clock fun(): number
---@field date fun(format?: string, time?: integer): string|table
---@field difftime fun(later: integer, earlier: integer): number
---@field time fun(date?: table): integer
os = {}

---@class pfx.debug
---@field traceback fun(...): string
debug = {}
