-- What the specs of the array engine share.
local A = require "clcore.array"
local cl = require "clcore"
local support = require "spec.support"

local helpers = {}

-- The numbers 1, 2, 3... in a shape, stored, with no kernel to build.
function helpers.counting(shape, type)
  local count = 1
  for _, length in ipairs(shape) do
    count = count * length
  end
  return A.array(support.ramp(count), type or "int"):reshape(shape)
end

-- The lists of several vectors of one length. One kernel computes them all, as each takes a third
-- of a second to build.
function helpers.together(vectors)
  local row, all = helpers.counting { #vectors, 1 }, vectors[1]
  for i = 2, #vectors do
    all = A.where(row:eq(i), vectors[i], all)
  end
  return all:totable()
end

-- A list as text, in which NaN equals NaN and -0 differs from 0.
function helpers.text(list)
  local words = {}
  for i, value in ipairs(list) do
    words[i] = value ~= value and "nan" or ("%.9g"):format(value)
  end
  return table.concat(words, " ")
end

-- The launches that `fn` makes, by kernel name, and their number.
function helpers.launches(fn)
  local calls, total = {}, 0
  for _, row in ipairs(cl.profile(fn)) do
    if row.kind == "kernel" then
      calls[row.name], total = row.calls, total + row.calls
    end
  end
  return calls, total
end

return helpers
