-- The functions of `math`, and those of clcore.device that compute numbers. prelude.lua has a few
-- more.
local use = ...

local errors, ir, numbers, state = use "errors", use "ir", use "numbers", use "state"
local values, views = use "values", use "views"
local constant, pure, to_float = ir.constant, ir.pure, ir.to_float

local ONE, TWO, THREE = { "number" }, { "number", "number" }, { "number", "number", "number" }
local GOLDEN_RATIO = 0x9e3779b97f4a7c15

---@type table<string, clcore.Builtin>
local own = {}

---A function of floats that OpenCL C has as `op`.
---@param op string
---@param takes string[]
---@param fold function?
---@return clcore.Builtin
local function of_floats(op, takes, fold)
  return {
    function(c, a, b, third)
      return pure(
        c,
        op,
        "float",
        to_float(c, a),
        takes[2] and to_float(c, b),
        takes[3] and to_float(c, third)
      )
    end,
    takes = takes,
    fold = fold,
  }
end

for name in string.gmatch("acos asin cos cosh exp log10 sin sinh sqrt tan tanh", "%S+") do
  own["math." .. name] = of_floats(name, ONE, math[name])
end
for name in
  string.gmatch(
    "acosh asinh atanh cbrt cosh erf erfc exp2 expm1 lgamma log10 log1p log2 logb rint round \z
      sinh tanh tgamma trunc",
    "%S+"
  )
do
  own["device." .. name] = of_floats(name, ONE)
end
for name in string.gmatch("atan2 copysign fdim fmax fmin hypot nextafter remainder", "%S+") do
  own["device." .. name] = of_floats(name, TWO)
end
own["device.fma"], own["math.pow"] = of_floats("fma", THREE), of_floats("pow", TWO)
own.log, own.log10 =
  of_floats("log", ONE, math.log), of_floats("log10", ONE, function(x) return math.log(x, 10) end)
own.log2 = of_floats("log2", ONE, function(x) return math.log(x, 2) end)

own["math.atan"] = {
  function(c, y, x)
    if not x or x.type == "nil" then return pure(c, "atan", "float", to_float(c, y)) end
    return pure(c, "atan2", "float", to_float(c, y), to_float(c, x))
  end,
  takes = { "number", "number?" },
  fold = math.atan,
}
own["math.atan2"] = own["math.atan"]

own["math.abs"] = { function(c, x) return pure(c, "abs", x.type, x) end, takes = ONE }
own["math.floor"] =
  { function(c, x) return numbers.round(c, "floor", x) end, takes = ONE, fold = math.floor }
own["math.ceil"] =
  { function(c, x) return numbers.round(c, "ceil", x) end, takes = ONE, fold = math.ceil }
own.truncate =
  { function(c, x) return numbers.round(c, "trunc", x) end, takes = ONE, fold = math.modf }
own.saturate =
  { function(c, x) return x.type == "int" and x or pure(c, "saturate", "int", x) end, takes = ONE }

for _, op in ipairs { "min", "max" } do
  own["math." .. op] = {
    function(c, best, ...)
      for _, x in ipairs { ... } do
        best = best.type == x.type and pure(c, op, x.type, best, x)
          or pure(c, op, "float", to_float(c, best), to_float(c, x))
      end
      return best
    end,
    takes = ONE,
    others = "number",
    fold = math[op],
  }
end

own["math.fmod"] = {
  function(c, a, b)
    if a.type == "float" or b.type == "float" then
      return pure(c, "fmod", "float", to_float(c, a), to_float(c, b))
    end
    errors.check(
      c,
      pure(c, "not", "bool", pure(c, "eq", "bool", b, ir.ZERO)),
      { "bad argument #2 to 'fmod' (zero)" }
    )
    return pure(c, "fmod", "int", a, b)
  end,
  takes = TWO,
  fold = math.fmod,
}

own["math.ult"] = {
  function(c, a, b)
    return pure(c, "ult", "bool", numbers.to_integer(c, a), numbers.to_integer(c, b))
  end,
  takes = TWO,
}

own["math.type"] = {
  function(_, x)
    return constant(x.type == "int" and "integer" or x.type == "float" and "float" or nil)
  end,
  takes = { "any" },
}

own["math.frexp"] = {
  function(c, x)
    return pure(c, "mantissa", "float", to_float(c, x)), pure(c, "exponent", "int", to_float(c, x))
  end,
  takes = ONE,
  fold = rawget(math, "frexp"),
}

own["math.ldexp"] = {
  function(c, x, exponent)
    return pure(c, "ldexp", "float", to_float(c, x), numbers.to_integer(c, exponent))
  end,
  takes = TWO,
  fold = rawget(math, "ldexp"),
}

for _, name in ipairs { "popcount", "clz" } do
  own["device." .. name] =
    { function(c, x) return pure(c, name, "int", numbers.to_integer(c, x)) end, takes = ONE }
end

-- The conversions are those of astype.
for name, scalar in next, views.SCALARS do
  own["device." .. name] = {
    function(c, x)
      x = x.type == "bool" and values.select(c, x, ir.ONE, ir.ZERO) or x
      if name == "bool" or not values.is_number(x) then
        return views.storable(c, x, name, "the argument")
      end
      if scalar.is_float then
        return name == "double" and to_float(c, x) or pure(c, "round_to_" .. name, "float", x)
      end
      x = x.type == "float" and numbers.round(c, "trunc", x) or x
      if not scalar.least then return x end
      local least = constant(scalar.least)
      return pure(
        c,
        "add",
        "int",
        pure(
          c,
          "band",
          "int",
          pure(c, "sub", "int", x, least),
          constant(scalar.most - scalar.least)
        ),
        least
      )
    end,
    takes = { "any" },
  }
end

-- Each element's stream is SplitMix64's, from a state of its own.
own.random_bits = {
  function(c)
    local stream = pure(c, "add", "int", c.state.stack[state.RANDOM], constant(GOLDEN_RATIO))
    c.state.stack[state.RANDOM] = stream
    return pure(c, "scramble", "int", stream)
  end,
}
own.fraction = { function(c, bits) return pure(c, "fraction", "float", bits) end }
own.high_product = { function(c, a, b) return pure(c, "high_product", "int", a, b) end }

---@param all table<string, clcore.Builtin|function>
return function(all)
  for name, builtin in next, own do
    all[name] = builtin
  end
end
