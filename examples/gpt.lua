-- Trains a small GPT on the bytes of any text file, saves its weights, and writes some text. If
-- the weights' file is there, it goes on from those; with 0 steps it only writes.
-- usage: gpt.lua TEXT [STEPS [WEIGHTS.safetensors [WIDTH]]]
local A = require "clcore.array"
local cl = require "clcore"
local nn = require "clcore.nn"

local source <close> = assert(io.open(assert(arg[1], "name a text file"), "rb"))
local text = source:read "a"
local steps, path = assert(math.tointeger(arg[2] or 1000)), arg[3] or "gpt.safetensors"
local width = assert(math.tointeger(arg[4] or 128))
local LAYERS, HEADS, BATCH, LENGTH = math.max(width // 32, 1), 4, width // 8, width // 2
assert(#text > LENGTH, ("the text needs more than %d bytes"):format(LENGTH))

---@param rows integer
---@param columns integer
---@return clcore.Array
local function matrix(rows, columns) return A.normal { rows, columns } / math.sqrt(4 * columns) end

local saved <close> = io.open(path)
local optimiser = nn.adamw { betas = { 0.9, 0.99 } }
local params
A.seed(1)
if saved then
  local checkpoint = A.load(path)
  params, optimiser.state = checkpoint.params, checkpoint.state
  A.seed(optimiser.state.step)
else
  params = { embed = matrix(256, width), layers = {} }
  for i = 1, LAYERS do
    params.layers[i] = {
      qkv = matrix(3 * width, width),
      out = matrix(width, width),
      up = matrix(4 * width, width),
      down = matrix(width, 4 * width),
    }
  end
end

---The logits of the byte after each of `tokens`, which are { texts, length } and count from 1.
---@param p table
---@param tokens clcore.Array
---@return clcore.Array
local function model(p, tokens)
  local x, pairing = p.embed[tokens], { interleaved = false }
  for _, w in ipairs(p.layers) do
    local qkv = nn.linear(nn.rms_norm(x), w.qkv):reshape { #x, x.shape[2], 3, HEADS, -1 }
    local q, k, v = qkv:transpose({ 3, 1, 4, 2, 5 }):unstack()
    local mixed = nn.attention(nn.rope(q, pairing), nn.rope(k, pairing), v, { causal = true })
    x = x + nn.linear(mixed:moveaxis(2, 3):reshape(x.shape), w.out)
    x = x + nn.linear(nn.gelu(nn.linear(nn.rms_norm(x), w.up)), w.down)
  end
  return nn.linear(nn.rms_norm(x), p.embed)
end

local all = A.frombuffer(text, "uchar")
local loss_and_slopes = A.value_and_grad(
  function(p, places)
    return nn.cross_entropy(
      model(p, all[places]:astype "long" + 1),
      all[places + 1]:astype "long" + 1
    )
  end
)

for step in cl.progress(steps) do
  local starts = A.integers({ BATCH, 1 }, 0, #text - LENGTH - 1)
  local loss, slopes = loss_and_slopes(params, starts + A.range(LENGTH))
  optimiser.lr = 0.4 / width * math.min(10 * step / steps, 1.05 - step / steps, 1)
  params = optimiser:step(params, (nn.clip_grad_norm(slopes, 1)))
  if step == steps then
    print(("loss %.2f after %d steps"):format(loss:item(), optimiser.state.step))
  end
end
if steps > 0 then A.save(path, { params = params, state = optimiser.state }) end

-- Adding Gumbel's noise to the logits, and taking the greatest, draws from their softmax.
local TEMPERATURE, written = 0.5, text:sub(1, LENGTH)
for _ = 1, 4 * LENGTH do
  local latest = A.frombuffer(written:sub(-LENGTH), "uchar"):astype "long" + 1
  local logits = model(params, latest:expand_dims(1))[{ 1, -1 }]
  written = written
    .. string.char((logits / TEMPERATURE - (-A.random(256):log()):log()):argmax() - 1)
end
print(written)
