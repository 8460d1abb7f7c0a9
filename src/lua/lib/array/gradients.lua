-- Derivatives of Lua functions of arrays. The work is done in lib/gradients.
local library, internal, use = ...

local common, trees = use "common", use "gradients/tree"
local format = string.format

---@class clcore.GradientOptions
---@field argnums? integer|integer[] The arguments to differentiate by; the first by default.

---@class clcore.ArrayFunctions
local F = {}

---@class clcore.array
local A = {}

---@class clcore.array
local H = {}
local P = {}

local function differentiate() return use "gradients/differentiate" end

---@param name string
---@param value any
---@param what string
local function check_function(name, value, what)
  if type(value) == "function" or rawget(internal.metatable(value) or {}, "__call") then return end
  internal.fail(name, format("%s needs a function, got %s", what, internal.describe(value)))
end

---@param name string
---@param fn function
---@param options clcore.GradientOptions
---@return integer[]
local function read_argnums(name, fn, options)
  check_function(name, fn, "fn")
  local given = options.argnums == nil and 1 or options.argnums
  local argnums, seen = common.numbers(given, "argnums", internal.integer), {}
  if not argnums[1] then internal.refuse "argnums needs at least one argument" end
  for _, place in ipairs(argnums) do
    if place < 1 then internal.refuse("argnums count from 1, got %d", place) end
    if seen[place] then internal.refuse("argnums has argument %d twice", place) end
    seen[place] = true
  end
  return argnums
end

---A function for the gradient of `fn`'s first result, which is one number, by its first argument;
---or for one gradient for each of `argnums`. Each has the structure of its argument.
---@param fn function
---@param options? clcore.GradientOptions
---@return function
function A.grad(fn, options)
  local argnums = read_argnums("grad", fn, options or {})
  return function(...)
    local all = { differentiate().value_and_grad("grad", fn, argnums, ...) }
    return table.unpack(all, 2, #argnums + 1)
  end
end

---As `grad`, but the function gives the value as an array of no axes, then the gradients, and then
---`fn`'s other results.
---@param fn function
---@param options? clcore.GradientOptions
---@return function
function A.value_and_grad(fn, options)
  local argnums = read_argnums("value_and_grad", fn, options or {})
  return function(...) return differentiate().value_and_grad("value_and_grad", fn, argnums, ...) end
end

---Calls `fn(...)`. Gives its result, a function from a cotangent of that to the gradient for each
---argument, and then `fn`'s other results.
---@param fn function
---@param ... any
---@return any result
---@return function
---@return any ...
function H.vjp(fn, ...)
  check_function("vjp", fn, "fn")
  return differentiate().vjp(fn, ...)
end

---Calls `fn` with a list of arguments. Gives its result, the derivative of that along the tangents,
---and then `fn`'s other results.
---@param fn function
---@param primals any[]
---@param tangents any[] one for each argument
---@return any result
---@return any tangent
---@return any ...
function H.jvp(fn, primals, tangents)
  check_function("jvp", fn, "fn")
  if
    type(primals) ~= "table"
    or type(tangents) ~= "table"
    or rawlen(primals) ~= rawlen(tangents)
  then
    internal.fail("jvp", "needs a list of arguments, and a list with a tangent for each")
  end
  return differentiate().jvp(fn, primals, tangents)
end

---A function for the derivative of each element of `fn`'s result by each of its first argument. The
---axes are those of the result, and then those of the argument.
---@param fn function
---@return function
function A.jacobian(fn)
  check_function("jacobian", fn, "fn")
  return function(...) return differentiate().jacobian("jacobian", fn, ...) end
end

---A function for the second derivatives of `fn`'s result, which is one number, by its first
---argument.
---@param fn function
---@return function
function A.hessian(fn)
  check_function("hessian", fn, "fn")
  local function gradient(...)
    return (select(2, differentiate().value_and_grad("hessian", fn, { 1 }, ...)))
  end
  return function(...) return differentiate().jacobian("hessian", gradient, ...) end
end

---A copy of an array or a tree, which every gradient takes as a constant.
---@param a any
---@return any
function F.stop_gradient(a)
  local detached = use("gradients/tape").detached
  return trees.map("stop_gradient", function(leaf)
    if internal.is_array(leaf) then return internal.outlast(detached(leaf)) end
    if leaf == nil then internal.refuse "needs an array, a number or a table of those, got nil" end
    return leaf
  end, a)
end

---A function that calls `fn`, and is differentiated by `backward(arguments, cotangent, result)`,
---which gives the gradient for each argument. Several arguments or results come as a list.
---@param fn function
---@param backward function
---@return function
function A.custom_gradient(fn, backward)
  check_function("custom_gradient", fn, "fn")
  check_function("custom_gradient", backward, "backward")
  return function(...)
    if not next(internal.taping.open) then return fn(...) end
    return differentiate().call_custom(fn, backward, ...)
  end
end

---A function that calls `fn`. A gradient calls it again, with the same random draws, instead of
---keeping what it has computed on the way.
---@param fn function
---@return function
function A.checkpoint(fn)
  check_function("checkpoint", fn, "fn")
  return function(...)
    if not next(internal.taping.open) then return fn(...) end
    return use("gradients/checkpoint").call(fn, ...)
  end
end

---A tree like the first, with `fn` of each leaf and of what the other trees have in its place.
---@param fn function
---@param tree any
---@param ... any
---@return any
function H.tree_map(fn, tree, ...)
  check_function("tree_map", fn, "fn")
  return trees.map("tree_map", fn, tree, ...)
end

---@param a any
---@param context any
---@param options any
---@return clcore.Array?, "timeout"?
function P.differentiated_to(a, context, options)
  return use("gradients/rules").call("to", library.to, a, context, options)
end

return F, A, H, P
