-- Transforms, ranks, filters and factorisations, beside PyTorch on a GPU, and beside NumPy or SciPy
-- on a CPU, where the arrays are a quarter as large. BENCH_ROWS chooses rows by their name.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"
local measure = require "bench.arrays.measure"
local peers = require "bench.arrays.peers"

local device = cl.default().device
local on_gpu = device.type == "gpu"
local rival, share = on_gpu and "torch" or "numpy", on_gpu and 1 or 4
local inputs = require "bench.arrays.inputs"((1 << 26) // share)
local side = on_gpu and 4096 or 2048

-- An input with elements around 0, and its name in peers.py.
local function values(which, kind, ...)
  local shape, count = { ... }, kind == "cfloat" and 2 or 1
  for _, length in ipairs(shape) do
    count = count * length
  end
  local list = (inputs.floats(count, which == "left" and 1 or 2) - 0.5):eval()
  local name = ({ cfloat = "complex64", float = "float32", double = "float64" })[kind]
  return (kind == "cfloat" and list:view(kind) or list:astype(kind)):reshape(shape),
    ("%s_%s_%s"):format(which, name, table.concat(shape, "_"))
end

local function transform(name, target, ...)
  local z, word = values("left", "cfloat", ...)
  return {
    -- As pairs, so that the result is not also split into its parts.
    run = function() return A.fft[name](z):view "float" end,
    numpy = ("scipy.fft.%s(%s).view('f4')"):format(name, word),
    torch = ("xp.view_as_real(xp.fft.%s(%s))"):format(name, word),
    target = on_gpu and target or z.shape[2] ~= 1009 and 1 or nil,
  }
end

local function factorisation(name, python, arrange)
  local m, word = values("left", "double", 1024, 1024)
  local a = arrange and arrange(m):eval() or m
  return {
    run = function() return (A.linalg[name](a)) end,
    numpy = python:gsub("M", word),
    torch = false,
    rests = 0.15,
    target = 1.2,
  }
end

local function definite(m) return m:matmul(m.T) + A.eye(1024, "double") end

local ROWS = {
  {
    "fft1024",
    "transforms of 1024",
    function() return transform("fft", 1.15, 16384 // share, 1024) end,
  },
  {
    "fft1000",
    "transforms of 1000",
    function() return transform("fft", 1.15, 16384 // share, 1000) end,
  },
  {
    "fft1009",
    "transforms of 1009",
    function() return transform("fft", 1.15, 16384 // share, 1009) end,
  },
  {
    "fftlong",
    "one long transform",
    function() return transform("fft", 1.2, (1 << 24) // share) end,
  },
  { "fft2", "a square transform", function() return transform("fft2", 1.2, side, side) end },
  {
    "median",
    "a:median()",
    function()
      return {
        run = function(v) return v.a:median() end,
        python = "xp.median(a)",
        target = on_gpu and 0.5 or 1,
      }
    end,
  },
  {
    "topk",
    "a:topk(100)",
    function()
      return {
        run = function(v) return (v.a:topk(100)) end,
        numpy = "np.sort(a[np.argpartition(a, -100)[-100:]])[::-1]",
        torch = "a.topk(100)[0]",
        target = on_gpu and 0.5 or 1,
      }
    end,
  },
  {
    "convolve",
    "convolve, 7 by 7",
    function()
      local m, picture = values("left", "float", side, side)
      local taps, word = values("right", "float", 7, 7)
      return {
        run = function() return m:convolve(taps, "same") end,
        numpy = ("scipy.ndimage.convolve(%s, %s, mode='constant')"):format(picture, word),
        torch = ("xp.conv2d(%s[None, None], %s.flip(0, 1)[None, None], padding=3)"):format(
          picture,
          word
        ),
        target = on_gpu and 0.1 or 1,
      }
    end,
  },
  { "inv", "inv, 1024 by 1024", function() return factorisation("inv", "np.linalg.inv(M)") end },
  { "qr", "qr", function() return factorisation("qr", "np.linalg.qr(M)[0]") end },
  {
    "svdvals",
    "svdvals",
    function() return factorisation("svdvals", "np.linalg.svd(M, compute_uv=False)") end,
  },
  { "eigh", "eigh", function() return factorisation("eigh", "np.linalg.eigh(M)[0]") end },
  {
    "cholesky",
    "cholesky",
    function()
      return factorisation("cholesky", "np.linalg.cholesky(definite_float64_1024_1024)", definite)
    end,
  },
}

local versions = peers.open(device)
local report = harness.report("The library", device)
for _, entry in ipairs(ROWS) do
  if harness.listed("BENCH_ROWS", entry[1]) then
    local row = entry[3]()
    local peer = row.torch == false and "numpy" or rival
    row.name = entry[1]
    local seconds = measure.row(row, inputs, { [peer] = versions[peer] })
    report:ratio(
      entry[2],
      seconds.clcore,
      seconds[peer] or 0 / 0,
      row.target and { at_most = row.target }
    )
    collectgarbage()
  end
end
peers.close()
A.finish()
