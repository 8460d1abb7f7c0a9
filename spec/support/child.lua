-- Runs scripts in processes of their own, for what would end or change the spec's process.
local assert = require "luassert"
local support = require "spec.support"

local child = {}

local function succeeded(output, status)
  assert.equal(0, status, output)
  return output
end

-- Asserts that the script succeeds, and returns its output.
function child.run(source, variables) return succeeded(support.script(source, variables)) end

-- PoCL leaks when its calls fail. These scripts have the shim count clcore's references instead.
local leaks = "LSAN_OPTIONS=suppressions=spec/support/driver_leaks.supp:print_suppressions=0"

-- The same for a script in spec/support, with its arguments.
function child.program(name, ...)
  local words = table.concat({ ... }, " ")
  local command = ("%s %s spec/support/%s.lua %s"):format(leaks, support.lua, name, words)
  return succeeded(support.shell(command))
end

return child
