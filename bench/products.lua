-- Matrix products, beside cuBLAS (through PyTorch, without TF32) on a GPU and NumPy on a CPU, where
-- the long sides are a quarter as long. The error is that of the whole result, relative to a
-- product in double. BENCH_ROWS chooses rows by their number.
local A = require "clcore.array"
local cl = require "clcore"
local harness = require "bench.harness"
local inputs = require "bench.arrays.inputs"(1024)
local measure = require "bench.arrays.measure"
local peers = require "bench.arrays.peers"

local device = cl.default().device
local on_gpu = device.type == "gpu"
local rival = on_gpu and "torch" or "numpy"
local NUMPY_NAMES =
  { half = "float16", bfloat16 = "bfloat16", float = "float32", double = "float64" }

-- The type; m, k and n; how many there are; and the target on a GPU.
local SHAPES = {
  { "float", 4096, 4096, 4096, 1, 0.7 },
  { "half", 4096, 4096, 4096, 1, 1.2 },
  { "double", 4096, 4096, 4096, 1, 1.5 },
  { "float", 1000, 1000, 1000, 1, 1.2 },
  { "float", 256, 784, 256, 1, 1.2 },
  { "float", 32, 1 << 20, 16, 1, 1 },
  { "float", 1 << 20, 16, 32, 1, 1 },
  { "float", 8192, 8192, 1, 1, 1 },
  { "float", 4, 4, 4, 1 << 18, 1 },
  { "float", 2047, 1023, 3001, 1 },
  { "float", 1, 8192, 8192, 1 },
  { "float", 1024, 64, 1024, 64 },
  { "float", 32, 32, 32, 1 << 14 },
  { "float", 512, 1 << 16, 512, 1 },
  on_gpu and { "bfloat16", 4096, 4096, 4096, 1, 1.2 } or nil, -- NumPy has no such type
}

local function factor(side, type, shape)
  local values = inputs.floats(shape[1] * shape[2] * (shape[3] or 1), side == "left" and 1 or 2)
    - 0.5
  return values:astype(type):reshape(shape):eval(),
    ("%s_%s_%s"):format(side, NUMPY_NAMES[type], table.concat(shape, "_"))
end

local function relative_error(got, exact)
  return math.sqrt((got - exact):square():sum() / exact:square():sum())
end

-- The product in double, once its first rows have been checked against plain sums.
local function reference(a, b)
  a, b = a:astype "double", b:astype "double"
  local exact, top = a:matmul(b):eval(), a.ndim == 2 and { { 1, 4 } } or { {}, { 1, 4 } }
  assert(
    relative_error(exact[top], (a[top]:expand_dims(-1) * b:expand_dims(-3)):sum(-2)) < 1e-13,
    "the product is wrong"
  )
  return exact
end

local available = { [rival] = peers.open(device)[rival] }
local report, errors = harness.report("Matrix products", device), {}
for number, shape in ipairs(SHAPES) do
  if harness.listed("BENCH_ROWS", tostring(number)) then
    local function sized(length) return not on_gpu and length > 64 and length // 4 or length end
    local type, m, k, n, count =
      shape[1], sized(shape[2]), sized(shape[3]), sized(shape[4]), sized(shape[5])
    local a, left = factor("left", type, count > 1 and { count, m, k } or { m, k })
    local b, right = factor("right", type, count > 1 and { count, k, n } or { k, n })
    local title, own_error =
      ("%s%d by %d by %d, %s"):format(count > 1 and count .. " of " or "", m, k, n, type), nil
    local seconds = measure.row({
      run = function() return a:matmul(b) end,
      rests = not on_gpu and 0.15 or nil,
      python = left .. " @ " .. right,
      check = function(product)
        own_error = relative_error(product, reference(a, b))
        assert(own_error < (({ half = 1e-3, bfloat16 = 8e-3 })[type] or 1e-5), title .. " is wrong")
      end,
    }, inputs, available)
    report:ratio(
      title,
      seconds.clcore,
      seconds[rival] or 0 / 0,
      shape[6] and { at_most = on_gpu and shape[6] or 1.3 }
    )
    if available[rival] and type ~= "double" then
      errors[#errors + 1] =
        { title, own_error, tonumber(peers.ask("error", rival, inputs.n, left, right)[1]) }
    end
    collectgarbage()
  end
end
peers.close()

report = harness.report("Their errors, over those of " .. peers.titles[rival], device)
for _, row in ipairs(errors) do
  report:figure(
    ("%s (%.1e)"):format(row[1], row[2]),
    row[2] / row[3],
    "x",
    { at_most = on_gpu and 1.005 or 2 }
  )
end
A.finish()
