-- The source of random Lua functions of two integers and two floats, which give two of each. Every
-- loop ends, no variable is an integer on one path and a float on another, and none raises.
local M = {}

M.INTEGERS = {
  0,
  1,
  -1,
  2,
  3,
  7,
  -8,
  63,
  64,
  255,
  1 << 24,
  (1 << 31) - 1,
  1 << 31,
  -(1 << 31),
  1 << 32,
  (1 << 53) + 1,
  -(1 << 53),
  math.maxinteger,
  math.maxinteger - 1,
  math.mininteger,
  math.mininteger + 1,
}
M.FLOATS = {
  0.0,
  -0.0,
  0.5,
  -1.5,
  0.1,
  3.0,
  -7.25,
  1e15,
  2 ^ 53,
  2 ^ 63,
  -2 ^ 63,
  1e-310,
  1e300,
  1 / 0,
  -1 / 0,
  0 / 0,
}

-- What the functions capture.
M.PREAMBLE = [[
local K, R = 12345, 0.75
local primes = { [0] = 1, 2, 3, 5, 7, 11, 13, 17 }
local rows = { { 1, 2, 3 }, { 40, 50 }, { -6 }, { 7, 8, 9, 10 } }
local shapes = { { n = 3, w = 0.5, tag = "a" },
  { n = -4, w = 2.0, tag = "b", on = true }, { n = 9, w = -1.0, tag = "a" } }
local V = {}
V.__index = V
local function vec(x, y) return setmetatable({ x = x, y = y }, V) end
V.__add = function(a, b) return vec(a.x + b.x, a.y + b.y) end
V.__unm = function(a) return vec(-a.x, -a.y) end
V.__eq = function(a, b) return a.x == b.x end
V.__lt = function(a, b) return a.x < b.x end
V.__len = function(a) return a.x & 15 end
V.__call = function(a, k) return a.x * k end
function V:bump(k) self.x = self.x + k return self end
local function total(...)
  local sum = select("#", ...)
  for _, x in ipairs { ... } do sum = sum + x end
  return sum, (select(-1, ...))
end
local function maybe(x) if x & 1 == 0 then return x // 2, x end end
local function power(x, n) return n == 0 and 1 or x * power(x, n - 1) end
]]

local random = math.random
local function pick(list) return list[random(#list)] end

local function literal(x)
  if x ~= x then return "(0/0)" end
  return x == math.mininteger and math.type(x) == "integer" and "math.mininteger"
    or ("(%q)"):format(x)
end

-- In a template, <int>, <float>, <bool> and <vec> are expressions, <Int> and so on are variables
-- that may be assigned, <new> is a fresh name, and <block> is statements.
local EXPRESSIONS = {
  int = {
    "(<int> + <int>)",
    "(<int> - <int>)",
    "(<int> * <int>)",
    "(<int> // (<int> | 1))",
    "(<int> % (<int> | 1))",
    "(<int> // 4)",
    "(<int> % 8)",
    "(<int> % 7)",
    "(<int> // -3)",
    "((<int> & 1023) // 10)",
    "(<int> & <int>)",
    "(<int> | <int>)",
    "(<int> ~ <int>)",
    "(~<int>)",
    "(- <int>)",
    "(<int> << <int> % 140 - 70)",
    "(<int> >> <int>)",
    "(<int> >> 3)",
    "(<int> << 33)",
    "(1 << (<int> & 31))",
    "(<bool> and <int> or <int>)",
    "math.abs(<int>)",
    "math.max(<int>, <int>, <int>)",
    "math.min(<int>, <int>)",
    "math.fmod(<int>, <int> | 1)",
    "math.floor(math.max(-1e18, math.min(1e18, <float>)))",
    "(math.tointeger(<float>) or <int>)",
    "<list>[<int> % #<same> + 1]",
    "(<list>[<int> % 12] or <int>)",
    "<list>[2]",
    "primes[<int> & 7]",
    "(primes[<int>] or K)",
    "(rows[<int> % 4 + 1][<int> % 4] or 0)",
    "#rows[<int> % 4 + 1]",
    "shapes[<int> % 3 + 1].n",
    "<vec>.x",
    "#<vec>",
    "<vec>(<int>)",
    "(total(<int>, <int>))",
    "(total(total(<int>)))",
    "(maybe(<int>) or <int>)",
    "select('#', maybe(<int>))",
    "power(<int>, 3)",
    "(<option> and <same>.x or <int>)",
    "<closure>(<int>)",
    "K",
    "({ <int>, <int>, <int> })[<int> % 3 + 1]",
    "(({ a = <int>, b = <int> })[<bool> and 'a' or 'b'])",
  },
  float = {
    "(<float> + <float>)",
    "(<float> - <float>)",
    "(<float> * <float>)",
    "(<float> / <float>)",
    "(<float> * <float> + <float>)",
    "(<float> // <float>)",
    "(<float> % <float>)",
    "(<float> % 1)",
    "(<int> / <int>)",
    "(<int> + <float>)",
    "(- <float>)",
    "(<float> - 0)",
    "(<float> ^ 2)",
    "(2 ^ (<int> % 200 - 100))",
    "((<int> % 19 - 9) ^ (<int> & 15))",
    "math.sqrt(<float>)",
    "math.abs(<float>)",
    "math.max(<float>, <float>)",
    "math.min(<float>, <float>)",
    "math.fmod(<float>, <float>)",
    "select(2, math.modf(<float>))",
    "(<bool> and <float> or <float>)",
    "shapes[<int> % 3 + 1].w",
    "<vec>.y",
    "R",
  },
  bool = {
    "(<int> < <int>)",
    "(<int> <= <int>)",
    "(<int> == <int>)",
    "(<int> > 5)",
    "(<int> & 3 ~= 0)",
    "(<float> < <float>)",
    "(<float> >= <float>)",
    "(<float> ~= <float>)",
    "(<int> < <float>)",
    "(<float> <= <int>)",
    "(<int> == <float>)",
    "(<float> > 1)",
    "(not <bool>)",
    "(<bool> and <bool>)",
    "(<bool> or <bool>)",
    "(<bool> == <bool>)",
    "math.ult(<int>, <int>)",
    "(<vec> < <vec>)",
    "(<vec> == <vec>)",
    "rawequal(<vec>, <vec>)",
    "(<option> == nil)",
    "(shapes[<int> % 3 + 1].tag == 'a')",
    "(shapes[<int> % 3 + 1].on or false)",
    "(shapes[<int> % 3 + 1] == shapes[2])",
  },
  vec = {
    "vec(<int>, <float>)",
    "(<vec> + <vec>)",
    "(- <vec>)",
    "(<bool> and <vec> or <vec>)",
    "(<option> or <vec>)",
  },
}

local SIMPLE = {
  "<Int> = <int>",
  "<Int> = <same> + <int>",
  "<Float> = <float>",
  "<Bool> = <bool>",
  "<Vec> = <vec>",
  "<Int>, <Int> = <int>, <int>",
  "<Vec>, <Vec> = <Vec>, <Vec>",
  "<Vec>.y = <float>",
  "<Vec>:bump(<int>)",
  "<Option> = <bool> and <vec> or nil",
  "<List>[<int> % #<same> + 1] = <int>",
  "<List>[1] = <int>",
  "table.sort(<List>)",
  "<Int>, <Int> = total(table.unpack(<List>))",
  "<closure>(<int>)",
  "local <new int> = <int>",
  "local <new float> = <float>",
  "local <new vec> = <vec>",
  "local <new list> = { <int>, <int>, 4, <int>, 6, 7 }",
  "local <new list> = {} for k = 1, 5 do table.insert(<same>, b + k) end",
  "local <new list> = { b } for k = 2, 40 do <same>[k] = <same>[k - 1] + #<same> * a end",
  "local <new closure> = function(k) <Int> = <same> + k return <int> end",
  "if <bool> and <bool> then return <int>, <int>, <float>, <float> end",
}

local COMPOUND = {
  "if <bool> then <block> end",
  "if <bool> then <block> elseif <bool> then <block> else <block> end",
  "for <counter> = 1, <int> % 5 do <loop> end",
  "for <counter> = 1, 3 do <loop> end",
  "for <counter> = 40, 1, -1 do <loop> end",
  "for <counter> = math.maxinteger - <int> % 7, math.maxinteger, 2 do <loop> end",
  "for <counter> = math.mininteger + 5, math.mininteger + <int> % 7, -3 do <loop> end",
  "for <counter> = <int> % 9, <int> % 9, <int> % 5 - 2 | 1 do <loop> end",
  "for <counter> = 1, math.min(4.5, <float>) do <loop> end",
  "for <real counter> = 0.5, <int> % 4, 0.75 do <loop> end",
  "for _, <counter> in ipairs(<list>) do <loop> end",
  "for _, <counter> in ipairs(rows[<int> % 4 + 1]) do <loop> end",
  "for _, <counter> in pairs { <int>, k = <int> } do <loop> end",
  "do local <fuel> = 0 while <fuel> < 4 and <bool> do <fuel> = <fuel> + 1 <loop> end end",
  "do local <fuel> = 0 repeat <fuel> = <fuel> + 1 do <loop> end until <fuel> > 3 or <bool> end",
  "do local <fuel> = 0 ::<fuel>:: do <block> end <fuel> = <fuel> + 1 if <fuel> < 3 and <bool> \z
    then goto <fuel> end end",
  "do local <fuel> = 0 if <bool> then goto <fuel>_in end ::<fuel>:: do <block> end \z
    ::<fuel>_in:: <fuel> = <fuel> + 1 if <fuel> < 3 then goto <fuel> end end",
  "do if <bool> then goto <fuel> end do <block> end ::<fuel>:: end",
}

local expand, block

local function visible(scope, kind, is_written)
  local names = {}
  while scope do
    for _, variable in ipairs(scope) do
      names[#names + 1] = variable.kind == kind
          and not (is_written and variable.is_constant)
          and variable.name
        or nil
    end
    scope = scope.outer
  end
  return pick(names)
end

local function expression(g, scope, kind, depth)
  if EXPRESSIONS[kind] and depth > 0 and random(4) > 1 then
    return expand(g, scope, pick(EXPRESSIONS[kind]), depth - 1)
  end
  if kind == "int" and random(4) == 1 then return literal(pick(M.INTEGERS)) end
  return kind == "float" and random(4) == 1 and literal(pick(M.FLOATS)) or visible(scope, kind)
end

function expand(g, scope, template, depth)
  local inner, added, same, fuel = { outer = scope, label = scope.label }, {}, nil, nil
  local function fresh()
    g.count = g.count + 1
    return "v" .. g.count
  end
  local text = template:gsub("<(%a[%a ]*)>", function(word)
    if word == "same" then return same end
    if word == "fuel" then
      fuel = fuel or fresh()
      return fuel
    elseif word == "block" then
      return block(g, inner, g.depth - 1)
    elseif word == "loop" then
      inner.label = fresh()
      return ("do %s end ::%s::"):format(block(g, inner, g.depth - 1), inner.label)
    elseif word:find "counter" then
      inner[1] =
        { kind = word == "counter" and "int" or "float", name = fresh(), is_constant = true }
      return inner[1].name
    elseif word:find "^new" then
      added[1] = { kind = word:sub(5), name = fresh() }
      same = added[1].name
      return same
    end
    local is_variable = word:find "^%u" or not EXPRESSIONS[word]
    local made = is_variable and visible(scope, word:lower(), true)
      or expression(g, scope, word, depth)
    same = is_variable and made or same
    return made
  end)
  scope[#scope + 1] = added[1]
  return text
end

function block(g, outer, depth)
  local scope, lines, before = { outer = outer, label = outer.label }, {}, g.depth
  for i = 1, random(2, 3) + (depth == g.deepest and 2 or 0) do
    g.depth = depth
    local leaves = scope.label
      and random(8) == 1
      and pick { "if <bool> then break end", "if <bool> then goto " .. scope.label .. " end" }
    lines[i] = expand(
      g,
      scope,
      leaves or pick(depth > 0 and random(5) <= 2 and COMPOUND or SIMPLE),
      2
    ) .. ";"
  end
  g.depth = before
  return "\n" .. table.concat(lines, "\n") .. "\n"
end

-- One function, as an expression, by math.random.
function M.source()
  local scope = {}
  for name, kind in
    ("a int b int x float y float p bool u vec w vec o option t list f closure"):gmatch "(%a) (%a+)"
  do
    scope[#scope + 1] = { kind = kind, name = name }
  end
  return ([[
function(a, b, x, y)
local p, u, w, o, t = a < b, vec(a, x), vec(b, y), nil, { a, b, 3, 4, 5 }
local function f(k) return k ~ b end
do%send
return a + u.x * 3 + w.x * 5 + (p and 7 or 0) + (o and o.x or 1),
  b + t[1] + 3 * t[2] + 5 * t[3] + 7 * t[4] + t[5], x, p and y or u.y + w.y
end]]):format(block({ count = 0, depth = 3, deepest = 3 }, scope, 3))
end

return M
