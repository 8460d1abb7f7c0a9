-- The inputs of the rows. They look random, and peers.py makes the very same ones.
local A = require "clcore.array"

local PERIOD = 1000003

---Returns a table that makes each input on first use: the floats `a`, `b` and `c` in [0, 1) and
---the ints `keys`, all of `n` elements; `x` and `y` of 64; a million `places` from 1 to 1,000; and
---as matrices the square `m` and `k`, and `tall` and `wide`, whose short side is 16.
---Its `floats(length, salt)` makes more.
---@param n integer a power of two
return function(n)
  local function count(length) return A.range(0, length - 1, "uint") end
  local function hash(x)
    x = x * 2654435761
    x = (x ~ (x >> 15)) * 2246822519
    return x ~ (x >> 13)
  end
  local function floats(length, salt)
    return (hash(count(length) % PERIOD + salt * PERIOD) >> 8) / 2 ^ 24
  end

  local side = 1 << (math.floor(math.log(n, 2) + 0.5) // 2)
  local makers = {
    a = function() return floats(n, 1) end,
    b = function() return floats(n, 2) end,
    c = function() return floats(n, 3) end,
    x = function() return floats(64, 1) end,
    y = function() return floats(64, 2) end,
    keys = function() return hash(count(n)):astype "int" end,
    places = function() return (hash(count(1e6)) % 1000):astype "long" + 1 end,
    m = function(v) return v.a:reshape { side, -1 } end,
    k = function(v) return v.b:reshape { side, -1 } end,
    tall = function(v) return v.a:reshape { -1, 16 } end,
    wide = function(v) return v.a:reshape { 16, -1 } end,
  }
  return setmetatable({ n = n, floats = floats }, {
    __index = function(v, name)
      v[name] = assert(makers[name], name)(v):eval()
      return v[name]
    end,
  })
end
