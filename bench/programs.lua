-- Whole programs, beside jax.jit and torch.compile on a GPU, and beside NumPy on a CPU. Each is
-- checked against NumPy, and runs in a new process with empty caches.
--
--   BENCH_PROGRAMS=others  the files in bench/programs to take them from; `twelve` by default. The
--                          suites `small`, `gradients` and `networks` run the rest
--   BENCH_ROWS=life,adam   only these programs
--   BENCH_PEERS=jax        only these peers: jax, compiled, torch, numpy
local cl = require "clcore"
local harness = require "bench.harness"
local quote = harness.quote

local device = cl.devices()[1]
local on_gpu = device.type == "gpu"
local set = ... or os.getenv "BENCH_PROGRAMS" or "twelve"
local settings = ({
  science = on_gpu and { mean = 0.8, worst = 2, masked = "mandelbrot1" }
    or { mean = 0.5, worst = 2, shrink = 8, turns = 5 },
  gradients = {
    rivals = { "jax" },
    check = "check_jax",
    mean = on_gpu and 1 or nil,
    worst = on_gpu and 2 or nil,
    shrink = on_gpu and 1 or 4,
  },
  gradbench = { rivals = { "jax" }, check = "check_jax", shrink = on_gpu and 1 or 4 },
  networks = {
    rivals = { on_gpu and "compiled" or "torch" },
    check = "check_torch",
    shrink = on_gpu and 1 or 4,
    turns = not on_gpu and 3 or nil,
    each = on_gpu and {
      decode = 1,
      prefill_float = 0.7,
      prefill_half = 1.3,
      denoise_float = 0.7,
      denoise_half = 1.3,
      training_float = 0.9,
      training_bfloat16 = 1.5,
    } or { prefill_float = 1.5, denoise_float = 1.5 },
  },
  decode = on_gpu and { worst = 1.5, rivals = { "compiled" } }
    or { worst = 1.5, shrink = 12, turns = 5 },
})[set] or on_gpu and { mean = 0.9, worst = 1.5, cold = 1.5 } or {
  mean = 0.3,
  worst = 1.3,
  cold = 3,
  shrink = 4,
}
local stem, shrink = "bench/programs/" .. set, settings.shrink or 1
local run = ("%s bench/programs/run.lua %s.lua %d "):format(
  quote(os.getenv "CLCORE_LUA" or "lua5.4"),
  quote(stem),
  shrink
)
local rivals = settings.rivals or on_gpu and { "jax", "compiled" } or { "numpy" }

local found = {}

local function gather(command)
  local child = assert(io.popen(command))
  for line in child:lines() do
    local key, numbers = line:match "^(%S+ %S+ %S+) (.*)"
    found[key] = {}
    for word in numbers:gmatch "%S+" do
      table.insert(found[key], tonumber(word) or 0 / 0)
    end
  end
  assert(child:close(), command)
end

local function figure(who, name, finding)
  return (found[("%s %s %s"):format(who, name, finding)] or {})[1]
end

local function check(name)
  local ours, expected, scale =
    found["clcore " .. name .. " samples"],
    found[(settings.check or "check") .. " " .. name .. " samples"],
    0
  assert(expected and #ours == #expected, name .. ": NumPy gave no such result")
  -- Floats of 16 bits have two or three digits.
  local is_narrow = name:find "_half$" or name:find "_bfloat16$"
  for _, value in ipairs(expected) do
    scale = math.max(scale, math.abs(value))
  end
  for i, value in ipairs(expected) do
    local close = math.abs(ours[i] - value)
      <= 1e-3 * math.abs(value) + (is_narrow and 1e-2 or 1e-5) * scale
    assert(close, ("%s: sample %d is %s, and the peer's %s"):format(name, i, ours[i], value))
  end
  for _, peer in ipairs(rivals) do
    local own, other = figure("clcore", name, "checksum"), figure(peer, name, "checksum")
    local close = not other or math.abs(own - other) <= 5e-3 * math.abs(other) + 1e-5 * scale
    assert(close, ("%s: the checksum is %s, and that of %s %s"):format(name, own, peer, other))
  end
end

local names = {}
for name in assert(io.popen(run)):lines() do
  if harness.listed("BENCH_ROWS", name) then names[#names + 1] = name end
end
if #names == 0 then return end
for _, name in ipairs(names) do
  gather(harness.EMPTY_CACHES .. run .. name)
end
local peers = { settings.check or "check" }
local has_eager = on_gpu and not settings.check
for _, peer in ipairs(has_eager and { "torch", table.unpack(rivals) } or rivals) do
  if harness.listed("BENCH_PEERS", peer) then peers[#peers + 1] = peer end
end
local function run_peers(chosen, programs)
  gather(
    ("BENCH_DEVICE_TYPE=%s %s bench/programs/peers.py %s.py %d %s %s"):format(
      device.type,
      quote(os.getenv "PYTHON" or "python3"),
      quote(stem),
      shrink,
      chosen,
      programs
    )
  )
end
run_peers(table.concat(peers, ","), table.concat(names, " "))

-- A shared CPU's speed changes within seconds. So the two sides take turns, and the turn with the
-- median ratio counts.
for _, name in ipairs(settings.turns and figure(rivals[1], names[1], "time") and names or {}) do
  local turns, cold = {}, found["clcore " .. name .. " cold"]
  for i = 1, settings.turns do
    gather(run .. name)
    run_peers(rivals[1], name)
    turns[i] = { figure("clcore", name, "time"), figure(rivals[1], name, "time") }
  end
  table.sort(turns, function(a, b) return a[1] / a[2] < b[1] / b[2] end)
  for i, who in ipairs { "clcore", rivals[1] } do
    found[who .. " " .. name .. " time"] = { turns[#turns // 2 + 1][i] }
  end
  found["clcore " .. name .. " cold"] = cold
end

local lines = {
  {
    "Program",
    "clcore",
    "Ratio",
    "Cold",
    "Peak MiB",
    "PyTorch's",
    "PyTorch",
    table.unpack(rivals),
  },
}
local logs, count, worst, coldest, greediest = 0, 0, 0, 0, nil
for _, name in ipairs(names) do
  check(name)
  local function time(who)
    return figure(who, name, "time") and harness.time(figure(who, name, "time")) or ""
  end
  local function size(who)
    return figure(who, name, "memory") and ("%.0f"):format(figure(who, name, "memory") / 2 ^ 20)
      or ""
  end
  local fastest, cold = math.huge, figure("clcore", name, "cold")
  local line =
    { name, time "clcore", "", ("%.1f s"):format(cold), size "clcore", size "torch", time "torch" }
  for _, peer in ipairs(rivals) do
    fastest, line[#line + 1] =
      math.min(fastest, figure(peer, name, "time") or math.huge), time(peer)
  end
  if fastest < math.huge and name ~= settings.masked then
    local ratio = figure("clcore", name, "time") / fastest
    logs, count, worst, line[3] =
      logs + math.log(ratio), count + 1, math.max(worst, ratio), ("%.2fx"):format(ratio)
  end
  if figure("torch", name, "memory") then
    greediest =
      math.max(greediest or 0, figure("clcore", name, "memory") / figure("torch", name, "memory"))
  end
  coldest, lines[#lines + 1] = math.max(coldest, cold), line
end
harness.print_table("The time of a step", device, lines)

local report =
  harness.report("Whole programs, over the faster of " .. table.concat(rivals, " and "), device)
for _, name in ipairs(settings.each and names or {}) do
  local ours, theirs = figure("clcore", name, "time"), figure(rivals[1], name, "time")
  report:ratio(name, ours, theirs or 0 / 0, { at_most = settings.each[name] })
end
if count > 0 then
  report:figure("geometric mean", math.exp(logs / count), "x", { at_most = settings.mean })
  report:figure("worst", worst, "x", { at_most = settings.worst })
end
-- JAX cannot index by a mask, so its twin does other work.
local masked = settings.masked
if masked and figure("clcore", masked, "time") and figure("torch", masked, "time") then
  local ours, theirs = figure("clcore", masked, "time"), figure("torch", masked, "time")
  report:ratio(masked .. ", over PyTorch", ours, theirs, { at_most = 0.25 })
end
report:figure("first round with empty caches, at worst", coldest, " s", { at_most = settings.cold })
if greediest then
  report:figure(
    "peak memory over PyTorch's, at worst",
    greediest,
    "x",
    { at_most = settings.cold and 1 }
  )
end
