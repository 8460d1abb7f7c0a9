-- Trains a convolutional network to tell clothes apart, and plots how it learns. It reads
-- Fashion-MNIST, by Han Xiao, Kashif Rasul and Roland Vollgraf: apt install dataset-fashion-mnist.
-- usage: fashion.lua [PICTURE [EPOCHS [FOLDER]]]
local A = require "clcore.array"
local cl = require "clcore"
local nn = require "clcore.nn"
local plot = require "clcore.plot"

local picture, epochs = arg[1] or "fashion.png", math.tointeger(arg[2] or 4)
local folder = arg[3] or "/usr/share/datasets/fashion-mnist"
local BATCH = 100

---The bytes in an IDX file, or in that with .gz, in the shape that its header gives.
---@param name string
---@return clcore.Array
local function read(name)
  local path = folder .. "/" .. name
  local file <close> = io.open(path, "rb")
    or assert(io.popen(("gzip -dc < '%s.gz'"):format(path:gsub("'", [['\'']]))))
  local bytes = file:read "a"
  assert(bytes:find "^%z%z\8", "cannot read " .. path .. "; is dataset-fashion-mnist installed?")
  local shape = { string.unpack((">I4"):rep(bytes:byte(4)), bytes, 5) }
  return A.frombuffer(bytes:sub(table.remove(shape)), "uchar"):reshape(shape)
end

---@param set string
---@return clcore.Array pictures, clcore.Array labels
local function load(set)
  local pictures = read(set .. "-images-idx3-ubyte"):expand_dims(4)
  return pictures, read(set .. "-labels-idx1-ubyte"):astype "long" + 1
end

local pictures, labels = load "train"
local test_pictures, test_labels = load "t10k"

---@param ... integer its shape, with the outputs first
---@return { weight: clcore.Array, bias: clcore.Array }
local function layer(...)
  local weight = A.normal { ... }
  return { weight = weight * math.sqrt(2 * #weight / weight.count), bias = A.zeros(#weight) }
end

A.seed(1)
local pooled = (pictures.shape[2] // 4) * (pictures.shape[3] // 4)
local params = { layer(32, 1, 5, 5), layer(64, 32, 3, 3), layer(256, 64 * pooled), layer(10, 256) }

---@param p table
---@param x clcore.Array
---@param training boolean
---@return clcore.Array logits
local function network(p, x, training)
  x = (x:astype "float" - 73) / 90
  for i = 1, 2 do
    x = nn.relu(nn.max_pool(nn.conv(x, p[i].weight, { bias = p[i].bias, padding = "same" }), 2))
  end
  x = nn.relu(nn.linear(nn.flatten(x), p[3].weight, p[3].bias))
  return nn.linear(nn.dropout(x, 0.25, training), p[4].weight, p[4].bias)
end

local loss_and_slopes = A.value_and_grad(function(p, chosen)
  local logits = network(p, pictures[chosen], true)
  return nn.cross_entropy(logits, labels[chosen])
end)

local optimiser, losses, batches = nn.adamw { weight_decay = 0.05 }, {}, #pictures // BATCH
for epoch = 1, epochs do
  local order = A.permutation(#pictures)
  for batch in cl.progress(batches) do
    -- The rate rises for the first fifth of the steps, and then falls to 0.
    local done = (#losses + 0.5) / (epochs * batches)
    optimiser.lr = 0.003 * math.min(done / 0.2, (1 - done) / 0.8)
    local loss, slopes =
      loss_and_slopes(params, order[{ { (batch - 1) * BATCH + 1, batch * BATCH } }])
    params, losses[#losses + 1] = optimiser:step(params, slopes), loss:item()
  end
  local right = 0
  for first = 1, #test_pictures, BATCH do
    local some = { { first, first + BATCH - 1 } }
    right = right
      + network(params, test_pictures[some], false):argmax(2):eq(test_labels[some]):sum()
  end
  print(("epoch %d: %.1f%% of the test set"):format(epoch, 100 * right / #test_pictures))
end

local x = A.range(#losses) / batches
plot.line(x, losses, { xlabel = "epoch", ylabel = "loss", file = picture })
print("saved " .. picture)
