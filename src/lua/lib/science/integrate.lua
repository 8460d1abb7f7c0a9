-- Ordinary differential equations, by Dormand and Prince's pair of Runge-Kutta formulas. A gradient
-- goes through the steps that were taken, and their lengths count as constants.
local A, internal, use = ...

local common = use "common"
local abs, format, huge, max, min = math.abs, string.format, math.huge, math.max, math.min

---@class clcore.IvpOptions
---@field t_eval? number[]|clcore.Array The times to give, in order; by default those of the steps.
---@field rtol? number The error allowed in a step, as a share of the state; 1e-3 by default.
---@field atol? number|number[]|clcore.Array And besides that, for all or for each; 1e-6 by default.
---@field first_step? number Chosen from the slopes by default.
---@field max_step? number No step is longer.

---Differential equations, as `scipy.integrate` has them.
---@class clcore.integrate
local integrate = {}

-- For each stage after the first: how far into the step it is, and the weights of the slopes
-- before it. The last is the step's end, and so also the first of the next step.
local STAGES = {
  { at = 1 / 5, 1 / 5 },
  { at = 3 / 10, 3 / 40, 9 / 40 },
  { at = 4 / 5, 44 / 45, -56 / 15, 32 / 9 },
  { at = 8 / 9, 19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729 },
  { at = 1, 9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656 },
  { at = 1, 35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84 },
}

-- The weights of the formula of order 5, less those of order 4.
local ERROR = { 71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40 }

-- Those of the quartic term of the curve between a step's ends.
local QUARTIC = {
  -12715105075 / 11282082432,
  0,
  87487479700 / 32700410799,
  -10690763975 / 1880347072,
  701980252875 / 199316789632,
  -1453857185 / 822651844,
  69997945 / 29380423,
}

local SAFETY, LEAST_FACTOR, MOST_FACTOR = 0.9, 0.2, 10

---@class (private) clcore.Ivp
---@field slope fun(t: number, y: clcore.Array): clcore.Array
---@field from number
---@field to number
---@field direction integer
---@field y0 clcore.Array
---@field rtol number
---@field atol clcore.Array
---@field max_step number
---@field times number[]? Those that are asked for.
---@field t_eval clcore.Array? The same, if they are differentiated.

---@param weights number[]
---@param slopes clcore.Array[]
---@param h number
---@return clcore.Array
local function weighted(weights, slopes, h)
  local sum = h * weights[1] * slopes[1]
  for i = 2, #weights do
    if weights[i] ~= 0 then sum = sum + h * weights[i] * slopes[i] end
  end
  return sum
end

---The root of the mean square, in units of the error that is allowed in a state of this size.
---@param self clcore.Ivp
---@param a clcore.Array
---@param size clcore.Array
---@return number
local function measure(self, a, size)
  if a.count == 0 then return 0 end
  local shares = A.where(a:eq(0), 0, a:abs() / (self.atol + self.rtol * size))
  return A.linalg.vector_norm(A.stop_gradient(shares)) / math.sqrt(a.count)
end

---A length for the first step, from the first two derivatives, by Hairer, Norsett and Wanner's rule.
---@param self clcore.Ivp
---@param slope clcore.Array
---@return number
local function first_step(self, slope)
  local y, size = self.y0, self.y0:abs()
  local value, speed = measure(self, y, size), measure(self, slope, size)
  local trial = value >= 1e-5 and speed >= 1e-5 and speed < huge and 0.01 * value / speed or 1e-6
  trial = min(trial, abs(self.to - self.from))
  local h = trial * self.direction
  local change = measure(self, self.slope(self.from + h, y + h * slope) - slope, size) / trial
  local most = max(speed, change)
  if not (most > 1e-15 and most < huge) then return max(1e-6, trial * 1e-3) end
  return min(100 * trial, (0.01 / most) ^ (1 / 5))
end

---@class (private) clcore.IvpStep
---@field t number At its start.
---@field t_next number
---@field y clcore.Array At its start.
---@field y_next clcore.Array
---@field slopes clcore.Array[] Of each stage.

---Takes one step, of this length or as much less as the tolerances need.
---@param self clcore.Ivp
---@param t number
---@param y clcore.Array
---@param slope clcore.Array
---@param length number
---@return clcore.IvpStep, number length for the next
local function take_step(self, t, y, slope, length)
  local shortest, most_factor = max(abs(t) * 2 ^ -49, 2 ^ -1000), MOST_FACTOR
  length = min(max(length, shortest), self.max_step)
  while length >= shortest do
    local t_next = length < abs(self.to - t) and t + length * self.direction or self.to
    local h, slopes, y_next = t_next - t, { slope }, y
    for i, stage in ipairs(STAGES) do
      y_next = y + weighted(stage, slopes, h)
      slopes[i + 1] = self.slope(stage.at == 1 and t_next or t + stage.at * h, y_next)
    end
    -- A state that has overflowed would allow any error, so it is made to give NaN.
    local excess = measure(self, weighted(ERROR, slopes, h) + 0 * y_next, y:abs():maximum(y_next:abs()))
    local factor = excess < huge and SAFETY * excess ^ (-1 / 5) or 0
    length = abs(h) * min(max(factor, LEAST_FACTOR), most_factor)
    if excess < 1 then
      return { t = t, t_next = t_next, y = y, y_next = y_next, slopes = slopes }, length
    end
    most_factor = 1
  end
  local message = "the step has become too small at t = %.9g: the solution or its slope may not be \z
    finite there"
  return internal.fail("solve_ivp", format(message, t))
end

---The states at some of the times that are asked for, which are inside a step.
---@param self clcore.Ivp
---@param step clcore.IvpStep
---@param first integer
---@param last integer
---@return clcore.Array
local function interpolate(self, step, first, last)
  local h, y, slopes, shares, shape = step.t_next - step.t, step.y, step.slopes, {}, { -1 }
  for i = first, last do
    shares[#shares + 1] = (self.times[i] - step.t) / h
  end
  for axis = 1, y.ndim do
    shape[axis + 1] = 1
  end
  local s = common.constant(y, shares, common.real_type(step.y_next.type))
  if self.t_eval then
    local own = common.slice(self.t_eval, 1, { first, last })
    s = s + ((own - A.stop_gradient(own)) / h):astype(s.type)
  end
  s = s:reshape(shape)
  local rise = weighted(STAGES[#STAGES], slopes, h)
  local quadratic = h * slopes[1] - rise
  local cubic = rise - h * slopes[#slopes] - quadratic
  local quartic = weighted(QUARTIC, slopes, h)
  -- Evaluated now, or it would keep every step's slopes until the end.
  return (y + s * (rise + (1 - s) * (quadratic + s * (cubic + (1 - s) * quartic)))):eval()
end

---@param self clcore.Ivp
---@param t_eval any
local function read_times(self, t_eval)
  local is_array = internal.is_array(t_eval)
  if is_array and t_eval.ndim ~= 1 or not is_array and type(t_eval) ~= "table" then
    internal.refuse("t_eval must be a list of times, got %s", internal.describe(t_eval))
  end
  self.t_eval = internal.is_differentiated(t_eval) and internal.outlast(t_eval:copy()) or nil
  -- An end of the span may have been rounded outwards in an array of floats.
  local slack = is_array and common.FLOATS[t_eval.type] and A.finfo(t_eval).eps or 0
  local low, high = min(self.from, self.to), max(self.from, self.to)
  self.times = common.numbers(is_array and A.stop_gradient(t_eval):totable() or t_eval, "t_eval", function(t)
    if type(t) ~= "number" then
      internal.refuse("t_eval needs numbers, got %s", internal.describe(t))
    elseif not (t >= low - slack * abs(low) and t <= high + slack * abs(high)) then
      internal.refuse("t_eval has %.9g, which is outside the span from %g to %g", t, self.from, self.to)
    end
    return min(max(t, low), high)
  end)
  for i = 2, #self.times do
    if (self.times[i] - self.times[i - 1]) * self.direction < 0 then
      internal.refuse("t_eval must be in the order of the span, but is not at place %d", i)
    end
  end
end

local as_slope = internal.define("solve_ivp", 2, function(given, y)
  if not (internal.is_array(given) or type(given) == "table" or type(given) == "number") then
    internal.refuse("the function must give the slopes, got %s", internal.describe(given))
  end
  local slope = internal.operand(given, y)
  if slope.count == 1 and y.count == 1 then return slope:reshape(y.shape) end
  if internal.shape_text(slope) ~= internal.shape_text(y) then
    internal.refuse("the function must give the state's shape %s, got %s", y, slope)
  end
  return slope
end, false)

local read_problem = internal.define("solve_ivp", 4, function(fn, span, y0, options)
  if type(fn) ~= "function" then internal.refuse("needs a function, got %s", internal.describe(fn)) end
  local is_pair = type(span) == "table" and rawlen(span) == 2
  local from, to = is_pair and rawget(span, 1), is_pair and rawget(span, 2)
  if not (type(from) == "number" and type(to) == "number" and abs(to + 0.0 - from) < huge) then
    internal.refuse "the span must be a list of two finite numbers: { from, to }"
  end
  y0 = common.at_least_float(y0)
  local rtol, atol = options.rtol or 1e-3, options.atol == nil and 1e-6 or options.atol
  ---@type clcore.Ivp
  local self = {
    slope = function(t, y) return as_slope(fn(t, y:copy()), y) end,
    from = from + 0.0,
    to = to + 0.0,
    direction = to < from and -1 or 1,
    y0 = internal.outlast(y0),
    -- No step could be more exact than the type.
    rtol = max(rtol, A.finfo(y0).eps),
    atol = internal.outlast(common.constant(y0, atol, common.real_type(y0.type)):broadcast_to(y0.shape)),
    max_step = options.max_step or huge,
  }
  if not (rtol >= 0 and self.atol:ge(0):all()) then
    internal.refuse "rtol and atol must not be negative"
  end
  if not (self.max_step > 0 and (options.first_step or 1) > 0) then
    internal.refuse "first_step and max_step must be above 0"
  end
  if not y0:isfinite():all() then internal.refuse "y0 must be finite" end
  if options.t_eval ~= nil then read_times(self, options.t_eval) end
  return self
end, false)

---Solves `dy/dt = fn(t, y)` from `y0`, by the method RK45, and can be differentiated. It raises if
---it cannot reach the end.
---@param fn function gets a number and an array, and gives an array or a list in that shape
---@param span number[] `{ from, to }`, which may go backwards
---@param y0 clcore.ArrayLike of any shape
---@param options? clcore.IvpOptions
---@return clcore.Array times
---@return clcore.Array states with time as the first axis
function integrate.solve_ivp(fn, span, y0, options)
  ---@cast options -?
  local self = read_problem(fn, span, y0, options) ---@type clcore.Ivp
  local t, y, asked = self.from, self.y0, self.times
  local times, states, given = asked or { t }, {}, 0
  -- The states so far, as blocks of rows.
  local start_count = not asked and 1 or t == self.to and #asked or 0
  states[1] = y:broadcast_to { start_count, table.unpack(y.shape) }
  local slope = t ~= self.to and self.slope(t, y)
  local length = slope and (options.first_step or first_step(self, slope))
  while t ~= self.to do
    local step
    step, length = take_step(self, t, y, slope --[[@as clcore.Array]], length --[[@as number]])
    t, y, slope = step.t_next, step.y_next, step.slopes[#step.slopes]
    local first = given + 1
    while asked and asked[given + 1] and (t - asked[given + 1]) * self.direction >= 0 do
      given = given + 1
    end
    if not asked then
      times[#times + 1], states[#states + 1] = t, y:expand_dims(1)
    elseif given >= first then
      states[#states + 1] = interpolate(self, step, first, given)
    end
  end
  local name = common.real_type(y.type)
  return self.t_eval and self.t_eval:astype(name) or common.constant(y, times, name),
    A.concatenate(states)
end

return integrate
