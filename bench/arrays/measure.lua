-- Checking and timing one row.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"
local peers = require "bench.arrays.peers"

---@class bench.Row
---@field name string selects it
---@field title string
---@field run fun(inputs: table): clcore.Array|number clcore's way; an array is then evaluated
---@field python string the same for NumPy, CuPy and PyTorch
---@field numpy? string|false replaces `python` for this peer; so do `cupy` and `torch`
---@field pyopencl? string|true it runs only if this is given; true is for `python`
---@field compiled? true also under torch.compile
---@field plain? fun(inputs: table): function prepares, and returns a run of the hand-written kind
---@field reference? string what NumPy checks by, if that is not what it is timed on
---@field check? fun(result: any, inputs: table) replaces the check, where results cannot be equal
---@field passes? number the least traffic, in arrays of n floats
---@field calls? integer enqueued between waits; 1 by default
---@field gpu? { peer: string, at_most: number } the target for clcore's time over the peer's
---@field cpu? { peer: string, at_least: number } the target for the peer's time over clcore's
---@field rests? number seconds before each timing, for the threads of the last to stop spinning
---@field growth? true also timed at other sizes

local measure = {}

local SAMPLES, WARM_UP, ROUNDS, SECONDS = 97, 10, 7, 0.03

measure.peer_order = { "plain", "torch", "compiled", "cupy", "numpy", "pyopencl" }

local function code_for(row, peer)
  local code = row[peer]
  if code == nil and peer ~= "pyopencl" and peer ~= "compiled" then code = true end
  return code == true and row.python or code
end

-- The count, the total and evenly spread samples of a result, as peers.py gives them.
local function digest(result)
  local flat = A.array(type(result) == "number" and { result } or result):flatten()
  local values = { flat.count, flat:astype("float"):sum() }
  for i = 0, SAMPLES - 1 do
    values[#values + 1] = flat[1 + i * (flat.count - 1) // (SAMPLES - 1)]
  end
  return values
end

local function compare(row, who, got, expected)
  local scale = 0
  for i = 3, #expected do
    scale = math.max(scale, math.abs(tonumber(expected[i])))
  end
  for i, text in ipairs(expected) do
    local want = tonumber(text)
    local slack = 1e-4 * math.abs(want) + 1e-5 * scale * (i == 2 and tonumber(expected[1]) or 1)
    local close = math.abs(tonumber(got[i]) - want) <= (i == 1 and 0 or slack)
    if not close then
      error(
        ("%s: %s gives %s for %s at place %d of the digest"):format(row.name, who, got[i], want, i)
      )
    end
  end
end

---Runs the row once with clcore, and waits for it.
function measure.run(row, inputs, calls)
  local result
  for _ = 1, calls or 1 do
    result = row.run(inputs)
    if type(result) ~= "number" then result:eval() end
  end
  A.finish()
  return result
end

local function median_time(fn, calls)
  local times, spent = {}, 0
  while spent < SECONDS do
    local start = cl.clock()
    fn()
    times[#times + 1] = cl.clock() - start
    spent = spent + times[#times]
  end
  return harness.median(times) / calls
end

-- Each contender's function that takes one timing, once its result has been checked.
local function contenders(row, inputs, available)
  local n, calls = inputs.n, row.calls or 1
  local expected = not row.check
    and peers.ask("check", "numpy", n, row.reference or code_for(row, "numpy"))
  local function verify(who, result)
    if row.check then return row.check(result, inputs) end
    compare(row, who, digest(result), expected)
  end

  verify("clcore", measure.run(row, inputs))
  measure.run(row, inputs, WARM_UP) -- until results come from the pool
  local function ours() measure.run(row, inputs, calls) end
  local timers = { clcore = function() return median_time(ours, calls) end }
  if row.plain and available.plain then
    local run = row.plain(inputs)
    verify("plain C", (run()))
    timers.plain = function() return median_time(run, 1) end
  end
  for peer in pairs(available) do
    local code = peer ~= "plain" and code_for(row, peer)
    if code then
      if expected and peer ~= "numpy" then
        compare(row, peer, peers.ask("check", peer, n, code), expected)
      end
      timers[peer] = function() return tonumber(peers.ask("time", peer, n, code, calls)[1]) end
    end
  end
  return timers
end

---Checks every contender's result against NumPy's, and then times them in turns.
---@param row bench.Row
---@param available table<string, any> the peers to run
---@return table<string, number> seconds the median of each, by name
function measure.row(row, inputs, available)
  local timers, samples = contenders(row, inputs, available), {}
  for round = 0, ROUNDS do -- the first warms up
    for name, timer in pairs(timers) do
      samples[name] = samples[name] or {}
      -- One timing will do for a peer that is out of the race.
      local first, ours = samples[name][1], samples.clcore and samples.clcore[1]
      if not (first and ours and first > 0.02 and first > 20 * ours) then
        if row.rests then cl.sleep(row.rests) end
        samples[name][round] = timer()
      end
    end
  end
  for name, times in pairs(samples) do
    samples[name] = harness.median(times)
  end
  return samples
end

---The seconds in which the device copies one array of the inputs' size.
function measure.copy(inputs)
  local context = inputs.a.context
  local from <close>, queue = inputs.a:buffer(), context:default_queue()
  local to <close> = context:buffer("float", inputs.n)
  return (harness.medians { function() queue:copy(from, to):wait() end })
end

return measure
