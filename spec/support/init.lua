-- What the specs share.
local assert = require "luassert"
local cl = require "clcore"
local host = require "spec.support.host"

local support = {}

support.lua = os.getenv "CLCORE_LUA" or "lua5.4"
support.build = os.getenv "CLCORE_BUILD" or "build"

-- The file of a module in spec/native.
function support.module(name) return assert(package.searchpath(name, package.cpath)) end

-- The command that runs a C program of the build.
function support.program(name)
  local path = host.quote(support.build .. "/" .. name .. (host.is_wine and ".exe" or ""))
  return host.is_wine and "scripts/cross/wine " .. path or path
end

-- Asserts that fn(...) raises an error that contains `text`, and returns the message.
function support.raises(text, fn, ...)
  local ok, message = pcall(fn, ...)
  assert(not ok, "expected an error with: " .. text)
  assert.matches(text, message, 1, true)
  return message
end

-- A list of `count` numbers that go up by one, from `first` or from 1.
function support.ramp(count, first)
  local values = {}
  for i = 1, count do
    values[i] = (first or 1) + i - 1
  end
  return values
end

-- One word of a shell command.
support.quote = host.quote

-- Runs a shell command, and returns its output (with stderr) and its exit status.
function support.shell(command)
  local pipe = assert(host.popen(command .. " 2>&1"))
  local output = pipe:read "a"
  local _, how, status = pipe:close()
  return output, how == "exit" and status or 128 + status
end

-- Runs Lua source in a process of its own, with extra variables. Returns as support.shell does.
function support.script(source, variables)
  local words = { "env" }
  for name, value in pairs(variables or {}) do
    words[#words + 1] = support.quote(name .. "=" .. value)
  end
  return support.shell(
    ("%s %s -e %s"):format(table.concat(words, " "), support.lua, support.quote(source))
  )
end

local python

-- The command for a Python that has the specs' judges: NumPy, SciPy and Pillow.
function support.python()
  for _, name in ipairs { "python3", "/usr/bin/python3" } do
    python = python or select(2, support.shell(name .. " -c 'import scipy, PIL'")) == 0 and name
  end
  return assert(python, "install python3-scipy and python3-pil")
end

-- Runs examples/NAME.lua, asserts that it succeeds, and returns its output.
function support.example(name, ...)
  local words = { support.lua, support.quote("examples/" .. name .. ".lua") }
  for _, word in ipairs { ... } do
    words[#words + 1] = support.quote(word)
  end
  local output, status = support.shell(table.concat(words, " "))
  assert.equal(0, status, output)
  return output
end

-- Oclgrind is slow, and runs its work inside a flush, so nothing is ever "still running" there.
function support.simulated() return cl.default().device.platform.name == "Oclgrind" end

function support.has_double() return cl.default().device.extensions.cl_khr_fp64 end

-- The modules on top of the arrays.
support.MODULES = { "nn", "sparse", "special", "signal", "ndimage", "optimize", "integrate" }

-- Collects until finalisers have had their turn, and returns cl.stats().
function support.settled_stats()
  collectgarbage()
  collectgarbage()
  return cl.stats()
end

return support
