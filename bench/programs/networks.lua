-- Neural networks with clcore.nn. networks.py has their twins.
local A, nn = require "clcore.array", require "clcore.nn"
local program, noise, shrink = ...

local EPS = { eps = 1e-5 }

local function weight(shape, seed, type)
  local inputs = shape[2] * (shape[3] or 1) * (shape[4] or 1)
  return ((noise(shape, seed) - 0.5) * 2 / math.sqrt(inputs)):astype(type):eval()
end

local function layers(count, width, type)
  local list, hidden = {}, width * 8 // 3 // 64 * 64
  for i = 1, count do
    list[i] = {
      qkv = weight({ 3 * width, width }, i, type),
      out = weight({ width, width }, i + 20, type),
      gate = weight({ hidden, width }, i + 40, type),
      up = weight({ hidden, width }, i + 60, type),
      down = weight({ width, hidden }, i + 80, type),
    }
  end
  return list
end

local function feed(x, w)
  local h = nn.rms_norm(x, EPS)
  return x + nn.linear(nn.silu(nn.linear(h, w.gate)) * nn.linear(h, w.up), w.down)
end

-- x is { texts, length, width }.
local function block(x, w)
  local texts, length, width = table.unpack(x.shape)
  local qkv = nn.linear(nn.rms_norm(x, EPS), w.qkv):reshape { texts, length, 3, width // 64, 64 }
  local q, k, v = qkv:transpose({ 3, 1, 4, 2, 5 }):unstack()
  local mixed = nn.attention(q, k, v, { causal = true }):moveaxis(2, 3):reshape(x.shape)
  return feed(x + nn.linear(mixed, w.out), w)
end

-- One token a step from a model of 110 million weights. The script reads each token.
program("decode", 128 // shrink, function()
  local heads, words, at, token = 12 // shrink, 32000 // shrink, 0, 1
  local width = heads * 64
  local model = layers(12 // shrink, width, "float")
  local embed, head = weight({ words, width }, 100, "float"), weight({ words, width }, 101, "float")
  for _, w in ipairs(model) do
    w.keys, w.values = A.zeros { heads, 128, 64 }, A.zeros { heads, 128, 64 }
  end
  return { embed[1] }, function()
    at = at + 1
    local x, so_far = embed[token]:reshape { 1, width } * 100, { {}, { 1, at } }
    for _, w in ipairs(model) do
      local qkv = nn.linear(nn.rms_norm(x, EPS), w.qkv):reshape { 3, heads, 64 }
      w.keys[{ {}, at }], w.values[{ {}, at }] = qkv[2], qkv[3]
      local mixed = nn.attention(qkv[1]:expand_dims(2), w.keys[so_far], w.values[so_far])
      x = feed(x + nn.linear(mixed:reshape { 1, width }, w.out), w)
    end
    token = nn.linear(nn.rms_norm(x, EPS), head):argmax()
    return x:abs()
  end
end)

-- Two causal transformer blocks over a long text.
local function prefill(type)
  return function()
    local length, width = 4096 // shrink // shrink, 1024 // shrink
    local model = layers(2, width, type)
    return { noise({ 1, length, width }, 7):astype(type) },
      function(x)
        for _, w in ipairs(model) do
          x = block(x, w)
        end
        return nn.rms_norm(x, EPS):abs()
      end,
      true
  end
end
program("prefill_float", 5, prefill "float")
program("prefill_half", 5, prefill "half")

-- Eight 3 by 3 convolutions of 64 channels, as in a denoiser.
local function denoise(type)
  return function()
    local side, taps = 512 // shrink // shrink, {}
    for i = 1, 8 do
      taps[i] = weight({ 64, 64, 3, 3 }, i, type)
    end
    return { noise({ 1, side, side, 64 }, 9):astype(type) },
      function(x)
        for _, w in ipairs(taps) do
          x = nn.relu(nn.conv(x, w, { padding = 1 }) + 0.1)
        end
        return x
      end,
      true
  end
end
program("denoise_float", 5, denoise "float")
program("denoise_half", 5, denoise "half")

-- A step of a GPT on 64 texts of 256. The weights stay floats, and the layers work in `type`.
local function training(type)
  return function()
    local texts, length, width, words = 64 // shrink // shrink, 256, 384, 128
    local params = layers(6 // shrink, width, "float")
    params.embed = weight({ words, width }, 100, "float")
    local tokens = (noise({ texts, length + 1 }, 3) * words):astype "long" + 1
    local seen, following = tokens[{ {}, { 1, -2 } }]:eval(), tokens[{ {}, { 2, -1 } }]:eval()
    local optimiser = nn.adamw { lr = 1e-4 }
    local loss_and_slopes = A.value_and_grad(function(wide)
      local p = A.tree_map(function(a) return a:astype(type) end, wide)
      local x = p.embed[seen]
      for _, w in ipairs(p) do
        x = block(x, w)
      end
      return nn.cross_entropy(nn.linear(nn.rms_norm(x, EPS), p.embed):astype "float", following)
    end)
    return { A.zeros {} },
      function()
        local loss, slopes = loss_and_slopes(params)
        params = optimiser:step(params, slopes)
        return loss
      end,
      true
  end
end
program("training_float", 5, training "float")
program("training_bfloat16", 5, training "bfloat16")
