-- Iterative solvers. A method is one round of array code, whose numbers all stay on the device.
-- Once the residual is small enough, a round changes nothing. So the host need not look after each
-- one, and the result does not depend on when it does.
local A, internal, use = ...

local common, matrices = use "common", use "science/sparse_matrix"
local format, log, KEEP = string.format, math.log, common.KEEP

---@class clcore.SolverOptions
---@field rtol? number It stops at a residual of this times the norm of `b`; 1e-5 by default.
---@field atol? number Or of this, if that is more.
---@field maxiter? integer The most rounds; 10 times the number of unknowns by default.
---@field x0? clcore.Operand Where it starts; zeros by default.
---@field M? clcore.SparseMatrix|clcore.Array|function A preconditioner: roughly the inverse.

---@class clcore.sparse
local sparse = {}

local MOST_UNSEEN_ROUNDS = 32

---@param a clcore.Array
---@param b clcore.Array
---@return clcore.Array
local function dot(a, b) return ((internal.is_complex(a) and a:conj() or a) * b):sum(nil, KEEP) end

---A method gives its round: from a solution and its residual, the next two.
---@param apply function
---@param precondition function
---@param _ clcore.Array the first residual
---@param ratio function for every division; it gives 0 once the solution is found
---@return function
local function conjugate_gradients(apply, precondition, _, ratio)
  local p, previous
  return function(x, r)
    local z = precondition(r)
    local rho = dot(r, z)
    p, previous = p and z + ratio(rho, previous) * p or z, rho
    local q = apply(p)
    local alpha = ratio(rho, dot(p, q))
    return x + alpha * p, r - alpha * q
  end
end

---@param apply function
---@param precondition function
---@param first clcore.Array the first residual
---@param ratio function
---@return function
local function stabilised_biconjugate_gradients(apply, precondition, first, ratio)
  -- The method breaks down at a residual that is orthogonal to this vector. The first residual
  -- alone soon meets one if it is a single 1, or all ones beside a Markov chain, so it gets noise.
  local hash = (internal.positions(first) + 1) * 0x2545F4914F6CDD1D
  local noise = (((hash ~ hash >> 29) * 0x2545F4914F6CDD1D >> 32) & 0xFFFF) / 0xFFFF - 0.5
  local shadow = (first + noise * first:abs():mean(nil, KEEP)):eval()
  local p, v, alpha, omega, previous
  return function(x, r)
    local rho = dot(shadow, r)
    p = p and r + ratio(rho, previous) * ratio(alpha, omega) * (p - omega * v) or r
    local y = precondition(p)
    v = apply(y)
    alpha, previous = ratio(rho, dot(shadow, v)), rho
    local s = r - alpha * v
    local z = precondition(s)
    local t = apply(z)
    -- The first half of the round may have left no residual at all.
    local length = dot(t, t)
    omega = A.where(length:eq(0), 0, ratio(dot(t, s), length))
    return x + alpha * y + omega * z, s - omega * t
  end
end

---@class (private) clcore.Solver
---@field name string
---@field method function
---@field precondition function
---@field rtol number
---@field atol number
---@field maxiter integer

---@param self clcore.Solver
---@param apply function
---@param b clcore.Array
---@param x0 clcore.Array?
---@return clcore.Array x, integer rounds
local function iterate(self, apply, b, x0)
  -- Scaling by a power of two is exact, and keeps the sums of squares in range.
  local scale = common.binade(b:abs():max(nil, KEEP))
  b = b / scale
  local size = dot(b, b):real()
  local goal = (size * self.rtol ^ 2):maximum((self.atol / scale):square())
  local x = x0 and A.where(size:eq(0), 0, x0 / scale) or b:zeros_like()
  local r = x0 and b - apply(x) or b
  local left, rounds = dot(r, r):real(), common.zeros(b, size.shape, "long")
  local function ratio(over, under) return A.where(left:gt(goal), over / under, 0) end
  local round = self.method(apply, self.precondition, r, ratio)

  local done, start = 0, nil
  while true do
    local now, wanted, whole = table.unpack(A.stack({ left, goal, size }):flatten():totable())
    if now <= wanted and now < math.huge then return x * scale, rounds:item() end
    if now ~= now or now == math.huge then
      local message = "the residual is not finite after %d rounds: the matrix may be singular, or \z
        not suit this method"
      internal.fail(self.name, format(message, rounds:item()))
    end
    if done == self.maxiter then
      local message = "did not converge in %d rounds: the residual is %.3g times the norm of b"
      internal.fail(self.name, format(message, done, math.sqrt(now / whole)))
    end
    -- It looks again after half the rounds that are left at the rate so far. That rate may be far
    -- off, so the stretch is never long beside the work that is done.
    start = start or now
    local expected = now < start and done * log(now / wanted) / log(start / now) or math.huge
    local stretch = math.min(expected / 2, done / 4 + 1, MOST_UNSEEN_ROUNDS, self.maxiter - done)
    for _ = 1, stretch >= 1 and stretch or 1 do
      x, r = round(x, r)
      rounds, done = rounds + left:gt(goal), done + 1
      left = dot(r, r):real()
      -- One round at a time, so that every stretch runs the same kernels.
      A.eval(x, r, rounds, left)
    end
  end
end

---@param apply function
---@return function
local function constant_map(apply)
  return function(x) return A.stop_gradient(apply(x)) end
end

---Stands for the solution of a system whose right side is as good as zero: it gives zeros, with the
---derivative of solving.
---@param self clcore.Solver
---@param apply function
---@param b clcore.Array
---@param solve (fun(b: clcore.Array): clcore.Array)? gives the values, if they are not zeros
---@return clcore.Array
local function with_inverse_rule(self, apply, b, solve)
  local _, adjoint = A.vjp(apply, b:zeros_like())
  local function solve_adjoint(g) return (iterate(self, constant_map(adjoint), g)) end
  return use("gradients/rules").call_with(self.name, solve or A.zeros_like, function(_, g)
    if not internal.is_differentiated(g) then return solve_adjoint(g) end
    return with_inverse_rule(self, adjoint, g, solve_adjoint)
  end, b)
end

---Gives a solution the derivatives of the exact one, whatever rounds have led to it. Each step of
---Newton's method from there leaves its value, and makes one more order of derivative right.
---@param self clcore.Solver
---@param apply function
---@param b clcore.Array
---@param x clcore.Array
---@return clcore.Array
local function with_derivatives(self, apply, b, x)
  local residual = b - apply(x)
  local tapes, orders = use "gradients/tape", 0
  for _, part in ipairs { residual:real(), residual:imag() } do
    local source = tapes.source(part)
    orders = math.max(orders, source and #source.set or 0)
  end
  -- A cotangent has no scale in common with `b`.
  self.atol, self.rtol = 0, self.rtol > 0 and self.rtol or 1e-5
  for order = 1, orders do
    x = x + with_inverse_rule(self, apply, order == 1 and residual or b - apply(x))
  end
  return x
end

---@param name string
---@param m any
---@param what string
---@param b clcore.Array
---@return function
local function as_map(name, m, what, b)
  local shape = internal.shape_text(b)
  if type(m) == "function" then
    return function(x)
      local y = m(x:copy())
      if internal.is_array(y) and internal.shape_text(y) == shape then return y:copy() end
      local got = internal.is_array(y) and internal.shape_text(y) or internal.describe(y)
      return internal.fail(
        name,
        format("%s must give an array of shape %s, got %s", what, shape, got)
      )
    end
  end
  if not (matrices.is_matrix(m) or internal.is_array(m)) then
    local message = "%s must be a matrix or a function, got %s"
    internal.fail(name, format(message, what, internal.describe(m)))
  end
  local own = table.concat(m.shape, ", ")
  if b.ndim ~= 1 or own ~= #b .. ", " .. #b then
    local message = "%s must be square, and b a vector of its size; got the shapes {%s} and %s"
    internal.fail(name, format(message, what, own, shape))
  end
  m = internal.is_array(m) and m:copy() or m
  return function(x) return m:matmul(x) end
end

---@param name string
---@param method function
---@param m any
---@param b any
---@param options clcore.SolverOptions
---@return clcore.Array, integer
local function solve(name, method, m, b, options)
  local near = (matrices.is_matrix(m) and m.data or internal.is_array(m) and m or nil) --[[@as any]]
  for what, value in next, { b = b or false, x0 = options.x0 } do
    if not (internal.is_array(value) or type(value) == "table" or type(value) == "number") then
      internal.fail(name, what .. " must be an array or a list")
    end
  end
  b = common.at_least_float(internal.operand(b, near or b))
  b = b:astype(common.promote(b.type, near and near.type or b.type))
  local apply = as_map(name, m, "m", b)
  local x0 = options.x0 and internal.operand(options.x0, b) or nil
  local self = {
    name = name,
    method = method,
    precondition = options.M == nil and function(r) return r end
      or constant_map(as_map(name, options.M, "M", b)),
    rtol = options.rtol or 1e-5,
    atol = options.atol or 0,
    maxiter = options.maxiter or (10 * b.count),
  }
  if not (self.rtol >= 0 and self.atol >= 0 and self.maxiter >= 0) then
    internal.fail(name, "rtol, atol and maxiter must not be negative")
  end
  if x0 and internal.shape_text(x0) ~= internal.shape_text(b) then
    local shapes = { internal.shape_text(b), internal.shape_text(x0) }
    internal.fail(name, format("x0 needs the shape %s, got %s", table.unpack(shapes)))
  end
  if b.count == 0 then return b, 0 end
  if not next(internal.taping.open) then return iterate(self, apply, b, x0) end
  -- A matrix is made a constant first, so that no tape keeps the rounds.
  local constant = near and as_map(name, A.stop_gradient(m), "m", b) or constant_map(apply)
  local x, rounds = iterate(self, constant, A.stop_gradient(b), x0 and A.stop_gradient(x0))
  return with_derivatives(self, apply, b, x), rounds
end

---Solves `m x = b` by conjugate gradients, for a symmetric or Hermitian matrix that is positive
---definite. It raises if it does not converge.
---@param m clcore.SparseMatrix|clcore.Array|function a function gives the product with its argument
---@param b clcore.Operand a vector; for a function, of any shape
---@param options? clcore.SolverOptions
---@return clcore.Array x
---@return integer rounds
function sparse.cg(m, b, options) return solve("cg", conjugate_gradients, m, b, options or {}) end

---As `cg`, for any square matrix, by stabilised biconjugate gradients.
---@param m clcore.SparseMatrix|clcore.Array|function
---@param b clcore.Operand
---@param options? clcore.SolverOptions
---@return clcore.Array x
---@return integer rounds
function sparse.bicgstab(m, b, options)
  return solve("bicgstab", stabilised_biconjugate_gradients, m, b, options or {})
end

return sparse
