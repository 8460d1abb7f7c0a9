-- Numba, which runs twins.py in a process beside this one, to take its turn in each round.
local quote = require("bench.harness").quote

local numba = {}

local requests, answers

---Starts the process, and returns whether it has Numba.
---@return boolean
function numba.open()
  local pipe = os.tmpname()
  assert(os.remove(pipe))
  assert(os.execute("mkfifo " .. quote(pipe)))
  local python = os.getenv "NUMBA_PYTHON" or os.getenv "PYTHON" or "python3"
  answers =
    assert(io.popen(("%s bench/functions/twins.py < %s"):format(quote(python), quote(pipe))))
  requests = assert(io.open(pipe, "w"))
  os.remove(pipe)
  local is_ready = answers:read() == "ready"
  if not is_ready then numba.close() end
  return is_ready
end

function numba.close()
  requests:close()
  answers:close()
end

local function ask(request)
  assert(requests:write(request, "\n")):flush()
  return (assert(tonumber(answers:read() or ""), "Numba failed at: " .. request))
end

---Compiles and runs a program, and returns the mean magnitude of its first result.
---@param name string
---@param real string
---@param size integer
---@return number
function numba.prepare(name, real, size) return ask(("%s %s %d"):format(name, real, size)) end

---Runs that program again, and returns its seconds.
---@return number
function numba.run() return ask "run" end

return numba
