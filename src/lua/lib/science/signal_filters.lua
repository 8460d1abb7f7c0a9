-- Recursive filters, as cascades of second-order sections.
--
-- A long signal is cut into blocks, which run side by side, twice. The first run starts each from
-- rest. The filter is linear, so the states at which those runs end tell the state at which each
-- block really begins, and the second run starts from there.
local A, internal, use = ...

local common = use "common"
local min, slice, span = math.min, common.slice, common.span

---@class clcore.signal
local signal = {}

-- A block's length is no power of two, so that neighbours do not share a set of the cache.
local BLOCK, LONGEST_BLOCK, MOST_SECTIONS, MOST_HOST_STEPS = 1000, 30000, 4, 8192
local ENOUGH_ROWS = { cpu = 64, gpu = 16384 }

---The kernel: one block through some sections. `states` has two numbers for each section, and is
---left as it is at the block's end.
---
---This is the transposed direct form with `1 / (z - shift)` in place of each delay. A narrow
---filter has poles near 1 or -1, and with that shift its states no longer cancel each other.
---@param item integer
---@param sections table<string, number>[]
---@param x number[][]
---@param y number[][] written if it has any rows
---@param states number[][]
---@param length integer
---@param blocks integer in each row
local function filter_block(item, sections, x, y, states, length, blocks)
  local row, before = (item - 1) // blocks + 1, (item - 1) % blocks * length
  local state, u, v = states[item], {}, {}
  for k = 1, #sections do
    u[k], v[k] = state[2 * k - 1], state[2 * k]
  end
  for t = before + 1, min(before + length, #x[row]) do
    local input = x[row][t]
    for k = 1, #u do
      local s = sections[k]
      local output = s.b0 * input + u[k]
      u[k] = s.shift * u[k] + (s.b1 * input + v[k] - s.a1 * output)
      v[k] = s.shift * v[k] + (s.b2 * input - s.a2 * output)
      input = output
    end
    if #y > 0 then y[row][t] = input end
  end
  for k = 1, #u do
    state[2 * k - 1], state[2 * k] = u[k], v[k]
  end
end

---The sections as the kernel takes them, and the shift of each.
---@param sos clcore.Array
---@return table<string, number>[], number[]
local function shifted(sos)
  local sections, shifts = {}, {}
  for k, row in ipairs(sos:totable()) do
    local b0, b1, b2, _, a1, a2 = table.unpack(row)
    local shift = a1 < -1 and 1.0 or a1 > 1 and -1.0 or 0.0
    shifts[k], sections[k] =
      shift, {
        shift = shift,
        b0 = b0,
        b1 = b1 + 2 * shift * b0,
        b2 = (shift * b0 + b1) * shift + b2,
        a1 = a1 + 2 * shift,
        a2 = (shift + a1) * shift + a2,
      }
  end
  return sections, shifts
end

---Adds to the second state of each section a multiple of the first.
---@param states clcore.Array of shape { rows, sections, 2 }
---@param factors clcore.Array
---@return clcore.Array
local function shear(states, factors)
  local first, second = slice(states, 3, 1), slice(states, 3, 2)
  return A.stack({ first, second + factors * first }, 3)
end

---The state at the start of each block, by a scan that doubles its reach in each step.
---@param added clcore.Array { rows, blocks, states }: what each start gets from the block before
---@param transition clcore.Array what a block of silence makes of each unit state
---@return clcore.Array
local function carry(added, transition)
  local reach, blocks = 1, added.shape[2]
  while reach < blocks do
    local carried = slice(added, 2, { 1, blocks - reach }):matmul(transition)
    added = (added + carried:pad { { 0, 0 }, { reach, 0 }, { 0, 0 } }):eval()
    reach, transition = 2 * reach, transition:matmul(transition)
  end
  return added
end

---Runs the kernel's function in Lua itself, so that a short signal needs no build.
---@param sections table<string, number>[]
---@param x clcore.Array
---@param starts clcore.Array
---@return clcore.Array y, clcore.Array ends
local function run_on_host(sections, x, starts)
  local rows, states = x:totable(), starts:totable()
  for row = 1, #rows do
    filter_block(row, sections, rows, rows, states, #rows[row], 1)
  end
  return common.constant(x, rows), common.constant(x, states)
end

---@param sections table<string, number>[]
---@param x clcore.Array
---@param starts clcore.Array with a row for each of `x`
---@return clcore.Array y, clcore.Array ends
local function run_in_blocks(sections, x, starts)
  local kernel = use("functions").kernel("sosfilt", filter_block, x)
  local rows, n, width = #x, x.shape[2], 2 * #sections
  local is_wide = rows >= (ENOUGH_ROWS[x.context.devices[1].type] or ENOUGH_ROWS.gpu)
  local length = is_wide and n <= LONGEST_BLOCK and n or BLOCK
  local blocks = (n + length - 1) // length

  ---Gives the states at the ends.
  local function run(input, output, given)
    local states = given:reshape({ -1, width }):copy()
    kernel(#states, sections, input, output, states, length, #states // #input)
    -- What follows needs no builds if the host has its arrays.
    internal.fetch(states, 1)
    internal.fetch(output, 1)
    return states:reshape(given.shape)
  end

  starts = starts:expand_dims(2)
  if blocks > 1 then
    local none, units =
      common.zeros(x, { 0, 0 }), A.eye(width, { type = x.type, context = x.context })
    local transition = run(common.zeros(x, { width, length }), none, units)
    local ends = run(x, none, common.zeros(x, { rows, blocks, width }))
    starts = carry(A.concatenate({ starts, slice(ends, 2, { 1, -2 }) }, 2), transition)
  end
  local y = x:zeros_like()
  return y, slice(run(x, y, starts), 2, blocks)
end

---Filters each row of a matrix by a few sections.
---@param sos clcore.Array
---@param x clcore.Array
---@param zi clcore.Array of shape { rows, sections, 2 }
---@return clcore.Array y, clcore.Array zf
local function filter_rows(sos, x, zi)
  local sections, shifts = shifted(sos)
  local factors = common.constant(x, shifts)
  local run = x.count * #sections <= MOST_HOST_STEPS and run_on_host or run_in_blocks
  local y, ends = run(sections, x, shear(zi, factors):reshape { #x, -1 })
  return y, shear(ends:reshape(zi.shape), factors:negative())
end

---@type fun(sos: clcore.Array, x: clcore.Array, zi: clcore.Array): clcore.Array, clcore.Array
local cascade

---The rule of one section. Its sums, b x - a y + zi, go on for two steps past the end, where they
---are the final state. Their gradient, `w`, follows the same recurrence backwards in time.
---@param call clcore.Call
---@return clcore.Array ...
local function backward(call)
  local sos, x, y, n = call[1], call[2], call.results[1], call[2].shape[2]
  local of_y, of_zf = table.unpack(call.cotangents())
  local function coefficient(k) return slice(sos, 2, { k, k }) end
  local a1, a2, g1, g2 = coefficient(5), coefficient(6), slice(of_zf, 3, 1), slice(of_zf, 3, 2)
  local poles = A.concatenate({ common.constant(sos, { { 1, 0, 0, 1 } }), a1, a2 }, 2)
  local w = cascade(poles, of_y:flip(2), A.stack({ -a1 * g1 - a2 * g2, -a2 * g1 }, 3))
  w = A.concatenate({ w:flip(2), g1, g2 }, 2)

  local of_x, of_sos = x:zeros_like(), {}
  for k = 1, 3 do
    local later = slice(w, 2, { k, n + k - 1 })
    of_x = of_x + coefficient(k) * later
    of_sos[k] = (later * x):sum(nil, common.KEEP)
    of_sos[3 + k] = k == 1 and a1:zeros_like() or -(later * y):sum(nil, common.KEEP)
  end
  return A.concatenate(of_sos, 2), of_x, slice(w, 2, { 1, 2 }):expand_dims(2)
end

function cascade(sos, x, zi)
  local has_rule, finals = internal.is_differentiated(sos, x, zi), {}
  local step = has_rule and 1 or MOST_SECTIONS
  for first = 1, #sos, step do
    local range = { first, first + step - 1 }
    local some, states = slice(sos, 1, range), slice(zi, 2, range)
    if has_rule then
      x, states =
        use("gradients/rules").call_with("sosfilt", filter_rows, backward, some, x, states)
    else
      x, states = filter_rows(some, x, states)
    end
    finals[#finals + 1] = states
  end
  return x, A.concatenate(finals, 2)
end

---@param sos clcore.Array
---@return clcore.Array sos a matrix of floats
---@return number[][] rows
local function read_sections(sos)
  if sos.ndim > 2 or sos.shape[sos.ndim] ~= 6 or sos.count == 0 or internal.is_complex(sos) then
    internal.refuse("sos needs a row of 6 real numbers for each section, got the shape %s", sos)
  end
  sos = common.at_least_float(sos):reshape { -1, 6 }
  local rows = A.stop_gradient(sos):totable()
  for k, row in ipairs(rows) do
    if row[4] ~= 1 then internal.refuse("a0 must be 1, and is %g in section %d", row[4], k) end
  end
  return sos, rows
end

---Filters along the last axis.
---@param sos clcore.Array
---@param x clcore.Array
---@param zi clcore.Array of shape { sections, ..., 2 }, or one that broadcasts to that
---@return clcore.Array y, clcore.Array zf
local function filter(sos, x, zi)
  if internal.is_complex(x, zi) then
    local real, real_state = filter(sos, x:real(), zi:real())
    local imaginary, imaginary_state = filter(sos, x:imag(), zi:imag())
    return A.complex(real, imaginary), A.complex(real_state, imaginary_state)
  end
  local name, shape = common.promote(common.promote(sos.type, x.type), zi.type), x.shape
  local rows, states =
    span(shape, 1, #shape - 1), { #sos, table.unpack(common.ending(shape, 1, 2)) }
  x, zi = x:astype(name), zi:astype(name):broadcast_to(states)
  if x.count == 0 then return x, zi end
  local y, zf =
    cascade(sos:astype(name), x:reshape { rows, -1 }, zi:reshape({ #sos, rows, 2 }):moveaxis(1, 2))
  return y:reshape(shape), zf:moveaxis(2, 1):reshape(states)
end

---@param x clcore.Array
---@param axis integer?
---@return integer
local function read_axis(x, axis) return internal.axis(common.axis_or_last(x, axis), x.ndim) end

---Filters along an axis, the last by default, by second-order sections such as `butter` gives. With
---an initial state `zi` it also gives the final one, so a signal can be filtered in pieces. A state
---has an axis for the sections, and then those of `x` with 2 for its `axis`.
---@param sos clcore.ArrayLike
---@param x clcore.ArrayLike
---@param axis? integer
---@param zi? clcore.ArrayLike
---@return clcore.Array y
---@return clcore.Array? zf
function signal.sosfilt(sos, x, axis, zi)
  axis = read_axis(x, axis)
  x, zi = x:moveaxis(axis, -1), zi and zi:copy()
  sos = read_sections(sos)
  if not zi then return (filter(sos, x, common.zeros(sos, {})):moveaxis(-1, axis):copy()) end
  local wanted = { #sos, table.unpack(x:moveaxis(-1, axis).shape) }
  wanted[axis + 1] = 2
  if table.concat(zi.shape, " ") ~= table.concat(wanted, " ") then
    internal.refuse("zi must have the shape %s, got %s", common.zeros(zi, wanted), zi)
  end
  local y, zf = filter(sos, x, zi:moveaxis(axis + 1, -1))
  return y:moveaxis(-1, axis):copy(), zf:moveaxis(-1, axis + 1):copy()
end

---@param sos clcore.Array
---@param rows number[][] the same
---@return clcore.Array
local function steady_state(sos, rows)
  for k, row in ipairs(rows) do
    if 1 + row[5] + row[6] == 0 then
      internal.refuse("section %d has a pole at 1, and so no steady state", k)
    end
  end
  local b0, b1, b2, _, a1, a2 = sos:unstack(2)
  local gains = (b0 + b1 + b2) / (1 + a1 + a2)
  local inputs = slice(gains:pad({ 1, 0 }, "constant", { value = 1 }), 1, { 1, -2 }):cumprod()
  return A.stack({ inputs * (gains - b0), inputs * (b2 - a2 * gains) }, 2)
end

---The state that a constant input of 1 leads to, of shape `{ sections, 2 }`. Times a signal's first
---sample, it is a `zi` with which `sosfilt` starts smoothly.
---@param sos clcore.ArrayLike
---@return clcore.Array
function signal.sosfilt_zi(sos) return steady_state(read_sections(sos)) end

---Three times the filter's taps, of which a section of the first order has one fewer.
---@param rows number[][]
---@return integer
local function default_padding(rows)
  local short_b, short_a = 0, 0
  for _, row in ipairs(rows) do
    short_b, short_a = short_b + (row[3] == 0 and 1 or 0), short_a + (row[6] == 0 and 1 or 0)
  end
  return 3 * (2 * #rows + 1 - min(short_b, short_a))
end

---@param x clcore.Array
---@param padtype string
---@param count integer
---@return clcore.Array
local function extend(x, padtype, count)
  if count == 0 then return x end
  local function beyond(edge, inside)
    edge, inside = slice(x, x.ndim, { edge, edge }), slice(x, x.ndim, inside)
    return padtype == "odd" and 2 * edge - inside
      or padtype == "even" and inside
      or edge:broadcast_to(inside.shape)
  end
  local before, after = beyond(1, { count + 1, 2, -1 }), beyond(-1, { -2, -count - 1, -1 })
  return A.concatenate({ before, x, after }, x.ndim)
end

---Filters forwards and then backwards, which delays nothing and squares the gain. Each end is first
---extended by `padlen` samples, as `padtype` says: `odd` (the default), `even`, `constant` or
---`none`.
---@param sos clcore.ArrayLike
---@param x clcore.ArrayLike
---@param axis? integer
---@param padtype? string
---@param padlen? integer
---@return clcore.Array
function signal.sosfiltfilt(sos, x, axis, padtype, padlen)
  axis, padtype = read_axis(x, axis), common.choice(padtype, "padtype", "odd even constant none")
  x = x:moveaxis(axis, -1)
  local sections, rows = read_sections(sos)
  local n, last = x.shape[x.ndim], x.ndim
  padlen = padtype == "none" and 0 or internal.count(padlen or default_padding(rows), "padlen")
  if n <= padlen then
    internal.refuse("axis %d has %d samples, and needs more than padlen, %d", axis, n, padlen)
  end
  local y = extend(x:astype(common.promote(sections.type, x.type)), padtype, padlen)
  local steady = steady_state(sections:astype(common.real_type(y.type)), rows)
  for _ = 2, last do
    steady = steady:expand_dims(2)
  end
  for _ = 1, 2 do
    y = filter(sections, y, steady * slice(y, last, { 1, 1 })):flip(last)
  end
  return slice(y, last, { padlen + 1, padlen + n }):moveaxis(-1, axis):copy()
end

return signal
