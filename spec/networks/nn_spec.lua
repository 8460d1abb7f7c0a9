-- What PyTorch cannot judge: errors, random draws, state, and the examples.
local A = require "clcore.array"
local nn = require "clcore.nn"
local sources = require "spec.support.sources"
local support = require "spec.support"

local raises = support.raises

describe("a layer", function()
  local x, w = A.ones { 2, 5, 5, 3 }, A.ones { 4, 3, 3, 3 }

  it("has its channels last, and its weights as PyTorch has", function()
    local picture = A.range(12):reshape { 1, 2, 3, 2 }
    assert.same({ { 1, 3, 5, 7, 9, 11, 2, 4, 6, 8, 10, 12 } }, nn.flatten(picture):totable())
    local taps = A.array { { { { 1, 0 } }, { { 0, 100 } } } }
    assert.same({ 401, 603, 1007, 1209 }, nn.conv(picture, taps):flatten():totable())
    assert.same({ 9, 10 }, nn.max_pool(picture, 2):flatten():totable())
    assert.same(
      { 1, 2, 3, 6 },
      nn.conv_transpose({ { 1 }, { 3 } }, { { { 1, 2 } } }, { stride = 2 }):flatten():totable()
    )
  end)

  it("names what is wrong with its arguments", function()
    for message, call in pairs {
      ["conv: needs the shapes {batch, ..., in}"] = function() nn.conv(x:moveaxis(4, 2), w) end,
      ["stride must be from 1"] = function() nn.conv(x, w, { stride = 0 }) end,
      ["one for each of 2 axes"] = function() nn.conv(x, w, { padding = { 1, 1, 1 } }) end,
      ["there is no result"] = function() nn.conv(x, w, { dilation = 3 }) end,
      ["the bias needs the shape {4}"] = function() nn.conv(x, w, { bias = { 1, 2 } }) end,
      ["needs a stride of 1"] = function() nn.conv(x, w, { padding = "same", stride = 2 }) end,
      ["at most 2^30 positions"] = function() nn.conv(x, w, { padding = 1 << 24 }) end,
      ["shorter than a window"] = function() nn.max_pool(x, 6) end,
      ["{..., in} and {out, in}"] = function() nn.linear(x, A.ones { 3, 4 }) end,
      ["needs the option interleaved"] = function() nn.rope(A.ones { 2, 4 }) end,
      ["h divides the heads"] = function() nn.attention(x, w, w) end,
      ["mask needs bools or floats"] = function() nn.attention(x, x, x, { mask = A.ones(4) }) end,
      ["count from 1 to 2, got 0"] = function() nn.cross_entropy(A.ones { 2, 2 }, { 1, 0 }) end,
      ["an integer label for each row"] = function() nn.cross_entropy(A.ones { 2, 2 }, { 1 }) end,
      ["2 equal groups"] = function() nn.group_norm(x, 2) end,
      ["more than one value"] = function() nn.batch_norm(A.ones { 1, 3 }) end,
      ["p must be from 0 to 1"] = function() nn.dropout(x, 2) end,
      ["not complex"] = function() nn.relu(A.complex(x, x)) end,
    } do
      raises(message, call)
    end
  end)
end)

describe("dropout", function()
  it("keeps the mean, repeats with a seed, and does nothing outside training", function()
    local ones = A.ones(4000)
    A.seed(5)
    local kept = nn.dropout(ones, 0.25)
    assert.near(0.25, kept:eq(0):mean(), 0.03)
    assert.near(4 / 3, kept:max(), 1e-6)
    A.seed(5)
    assert.is_true(nn.dropout(ones, 0.25):eq(kept):all())
    assert.equal(1, nn.dropout(ones, { training = false }):min())
    assert.equal(0, nn.dropout(ones, 1):max())
  end)
end)

describe("an optimiser", function()
  local slopes_of = A.grad(
    function(p) return (p.layers[1].w - 3):square():sum() + (p.b + 1) ^ 2 end
  )

  local function train(optimiser, params, steps)
    for _ = 1, steps do
      params = optimiser:step(params, slopes_of(params))
    end
    return params
  end

  for name, options in pairs { sgd = { lr = 0.05, momentum = 0.5 }, adam = { lr = 0.2 } } do
    it(name .. " finds a minimum, and goes on from a file as if it had not stopped", function()
      local folder <close> = sources.folder()
      local first, second, path =
        nn[name](options), nn[name](options), folder.path .. "/s.safetensors"
      local params = train(first, { layers = { { w = A.zeros(2) } }, b = 0 }, 5)
      A.save(path, { params = params, state = first.state })
      local saved = A.load(path)
      second.state = saved.state
      local straight, resumed = train(first, params, 5), train(second, saved.params, 5)
      assert.same(straight.layers[1].w:totable(), resumed.layers[1].w:totable())
      local best = train(second, resumed, 150)
      assert.near(3, best.layers[1].w[2], 0.01)
      assert.near(-1, best.b:item(), 0.01)
    end)
  end

  it("takes Lua numbers as parameters and as gradients", function()
    local clipped, norm = nn.clip_grad_norm({ a = 3, b = 4 }, 2.5)
    assert.equal(5, norm:item())
    assert.near(-0.5, nn.sgd({ lr = 1 }):step({ a = 1, b = 1 }, clipped).a:item(), 1e-6)
    assert.equal(0, nn.sgd({ lr = 0.5 }):step(1, 2):item())
    assert.same({}, nn.adam():step({}, {}))
  end)

  it("refuses gradients or a state that do not fit, and keeps its own", function()
    local adam, params = nn.adam(), { w = A.zeros(2) }
    adam:step(params, params)
    raises("has the shape {2}", function() adam:step(params, { w = A.zeros(3) }) end)
    raises("differ in structure", function() adam:step(params, { v = A.zeros(2) }) end)
    raises("with a colon", function() adam.step(params, params) end)
    assert.equal(1, adam.state.step)
    local sgd = nn.sgd { momentum = 0.9 }
    sgd.state = adam.state
    raises("no 'momentum'", function() sgd:step(params, params) end)
  end)
end)

describe("the example", function()
  it("fashion learns ten patterns, and plots its loss", function()
    if support.simulated() then return pending "Oclgrind is too slow to train" end
    local folder <close> = sources.folder()
    A.seed(3)
    local patterns, labels = A.integers({ 10, 4, 4 }, 0, 255, "uchar"), A.range(100) % 10
    for _, set in ipairs { "train", "t10k" } do
      local header = string.pack(">I4I4I4I4", 0x803, 100, 4, 4)
      folder:write(set .. "-images-idx3-ubyte", header .. patterns[labels + 1]:tobytes())
      header = string.pack(">I4I4", 0x801, 100)
      folder:write(set .. "-labels-idx1-ubyte", header .. labels:astype("uchar"):tobytes())
    end
    local output = support.example("fashion", folder.path .. "/loss.svg", 20, folder.path)
    assert.matches("epoch 20: 100.0% of the test set", output, 1, true)
    assert.matches("epoch", sources.read(folder.path .. "/loss.svg"))
  end)

  it("gpt learns a word, and writes it from its saved weights", function()
    if support.simulated() then return pending "Oclgrind is too slow to train" end
    local folder <close> = sources.folder()
    local text, weights = folder.path .. "/text", folder.path .. "/w.safetensors"
    folder:write("text", ("lumberjack "):rep(10))
    assert.matches("after 200 steps", support.example("gpt", text, 200, weights, 16))
    assert.matches("ck lumberjack", support.example("gpt", text, 0, weights, 16))
  end)
end)
