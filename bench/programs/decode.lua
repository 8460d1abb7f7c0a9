-- A language model that writes text. decode.py has its twins.
local A, keep = require "clcore.array", { keepdims = true }
local program, noise, shrink = ...

local function weight(shape, seed)
  return ((noise(shape, seed) - 0.5) * 2 / math.sqrt(shape[#shape - 1])):eval()
end
local function norm(x) return x / (x:square():mean(-1, keep) + 1e-5):sqrt() end
local function softmax(s)
  local e = (s - s:max(-1, keep)):exp()
  return e / e:sum(-1, keep)
end
local function layers(count, width)
  local list, hidden = {}, width * 8 // 3 // 64 * 64
  for i = 1, count do
    list[i] = {
      qkv = weight({ width, 3 * width }, i),
      out = weight({ width, width }, i + 20),
      gate = weight({ width, hidden }, i + 40),
      up = weight({ width, hidden }, i + 60),
      down = weight({ hidden, width }, i + 80),
    }
  end
  return list
end
local function feed(x, w)
  local h = norm(x)
  local gate = h:matmul(w.gate)
  return x + (gate / (1 + (-gate):exp()) * h:matmul(w.up)):matmul(w.down)
end

-- One token a step from a model of 110 million weights. The script reads each token, and the cache
-- grows.
program("decode", 128 // shrink, function()
  local heads, words, at, token = 12 // shrink, 32000 // shrink, 0, 1
  local width = heads * 64
  local model, embed, head =
    layers(12 // shrink, width), weight({ words, width }, 100), weight({ width, words }, 101)
  for _, w in ipairs(model) do
    w.keys, w.values = A.zeros { heads, 128, 64 }, A.zeros { heads, 128, 64 }
  end
  return { embed[1] }, function()
    at = at + 1
    local x = embed[token]:reshape { 1, width } * 100
    for _, w in ipairs(model) do
      local qkv = norm(x):matmul(w.qkv):reshape { 3, heads, 64 }
      w.keys[{ {}, at }], w.values[{ {}, at }] = qkv[2], qkv[3]
      local share = softmax(qkv[1]:expand_dims(2):matmul(w.keys[{ {}, { 1, at } }].mT) / 8)
      x = feed(x + share:matmul(w.values[{ {}, { 1, at } }]):reshape({ 1, width }):matmul(w.out), w)
    end
    token = norm(x):matmul(head):argmax()
    return x:abs()
  end
end)
