-- Loads the parts that most scripts never use, at their first use. Whatever is in Lua's heap slows
-- every full collection, and a loop over large arrays needs one or two of those in each step.
local cl, internal = ...

local next, rawget = next, rawget

---@generic T: table
---@param original T
---@return T
function internal.copy(original)
  local result = {}
  for name, value in next, original do
    result[name] = value
  end
  return result
end

-- The script may change its globals, so a file that is loaded later gets copies.
internal.globals = {
  coroutine = internal.copy(coroutine),
  debug = { traceback = debug.traceback },
  io = io and { stderr = io.stderr },
  math = internal.copy(math),
  string = internal.copy(string),
  table = internal.copy(table),
  utf8 = { len = utf8.len },
  error = error,
  ipairs = ipairs,
  load = load,
  next = next,
  pairs = pairs,
  pcall = pcall,
  rawequal = rawequal,
  rawget = rawget,
  rawlen = rawlen,
  require = require,
  select = select,
  setmetatable = setmetatable,
  tonumber = tonumber,
  tostring = tostring,
  type = type,
  warn = warn,
}

-- The compiler adds the names of the Lua functions that do much work in doubles, for the profile.
---@type table<string, boolean>
internal.heavy_doubles = {}

internal.clock, internal.dispatch = cl.clock, cl.dispatch

setmetatable(internal, {
  __index = function(_, name)
    local chunk = internal.load_part(name, internal.globals)
    if chunk then chunk(internal) end
    return rawget(internal, name)
  end,
})

function cl.progress(...) return internal.progress(...) end

for _, name in ipairs { "run", "sleep", "spawn", "wait_all", "wait_any" } do
  cl[name] = function(...) return internal.tasks[name](...) end
end

cl.scheduler {
  owns = function(co) return rawget(internal, "tasks") and internal.tasks.owns(co) end,
  suspend = function(...) return internal.tasks.suspend(...) end,
}
