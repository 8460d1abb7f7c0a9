-- Ways to read an array, for spec/numpy/readings.py. Each gives its elements by their row-major
-- places, or those of them that it sees.
local A = require "clcore.array"

local ways = {}

local function flat(a) return a:flatten():totable() end

function ways.totable(a) return flat(a) end
function ways.evaluated(a) return flat(a:eval()) end
function ways.element(a) return { [a.count] = a:flatten()[-1] } end
function ways.slice(a) return flat(a[{ { 1, (#a + 1) // 2 } }]) end
function ways.doubled(a) return flat((a + a):eval() / 2) end
function ways.transposed(a) return flat(a.T:copy():eval().T) end
function ways.rolled(a) return flat(a:roll(1, 1):eval():roll(-1, 1)) end
function ways.gathered(a) return flat(a[A.range(#a)]) end

-- The value comes from one reduction, and its place from another.
function ways.largest(a) return { [a:argmax()] = a:max() } end

-- The array is computed once for the reduction, and again to be compared with the result.
function ways.compared(a)
  local least = a:min()
  local found = a:eq(least)
  assert(least ~= least or found:any(), "no element equals the least")
  return least == least and { [found:argmax()] = least } or {}
end

local readings = {}

-- `reads` has pairs of a place in `arrays` and a way. Each must agree with a last reading of all.
function readings.agree(arrays, reads)
  local seen = {}
  for i, read in ipairs(reads) do
    seen[i] = ways[read[2]](arrays[read[1]])
  end
  for i, read in ipairs(reads) do
    local all = flat(arrays[read[1]])
    for place, value in pairs(seen[i]) do
      local last = all[place]
      if ("%a"):format(value) ~= ("%a"):format(last) and (value == value or last == last) then
        local message = "element %d of v[%d] was %a when read as '%s', and then %a"
        error(message:format(place, read[1], value, read[2], last), 0)
      end
    end
  end
  return true
end

return readings
