-- The functions of OpenCL C that compiled code calls. In their text, $T stands for a type.
local M = {}

---@type table<string, string>
local TEXTS = {
  -- C's division rounds towards zero, and overflows for the least integer and -1.
  floor_div = [[
$T clc_lua_floor_div_$T($T a, $T b) {
  return b == -1 ? ($T)(0 - (u$T)a) : a / b - (a % b != 0 && (a ^ b) < 0);
}]],
  floor_mod = [[
$T clc_lua_floor_mod_$T($T a, $T b) {
  $T rest = b == -1 ? 0 : a % b;
  return rest != 0 && (rest ^ b) < 0 ? rest + b : rest;
}]],
  shift_left = [[
long clc_lua_shift_left_long(long a, long by) {
  return by <= -64 || by >= 64 ? 0 : by < 0 ? (long)((ulong)a >> -by) : (long)((ulong)a << by);
}]],
  -- The product is exact if the quotient is right, and the test shows whether it is.
  fmod = [[
$T clc_lua_fmod_$T($T a, $T b) {
  $T rest = fma(-trunc(a / b), b, a);
  bool is_right = fabs(rest) < fabs(b) && (rest == 0 || (rest < 0) == (a < 0));
  return is_right ? copysign(rest, a) : fmod(a, b);
}]],
  float_mod = [[
$T clc_lua_float_mod_$T($T a, $T b) {
  $T rest = clc_lua_fmod_$T(a, b);
  return (rest > 0 ? b < 0 : rest < 0 && b > 0) ? rest + b : rest;
}]],
  -- Kernels are built to round these exactly, which takes NVIDIA twice as long as OpenCL's usual
  -- way. Its native_ functions are then slow too.
  divide = [[
float clc_lua_divide_float(float a, float b) {
#ifdef __NV_CL_C_VERSION
  __asm__("div.full.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a / b;
#endif
}]],
  sqrt = [[
float clc_lua_sqrt_float(float a) {
#ifdef __NV_CL_C_VERSION
  __asm__("sqrt.approx.f32 %0, %0;" : "+f"(a));
  return a;
#else
  return sqrt(a);
#endif
}]],
  rsqrt = [[
float clc_lua_rsqrt_float(float a) {
#ifdef __NV_CL_C_VERSION
  __asm__("rsqrt.approx.f32 %0, %0;" : "+f"(a));
  return a;
#else
  return 1 / sqrt(a);
#endif
}]],
  -- A driver's pow may be 16 places off, even for 2^31.
  pow = [[
$T clc_lua_pow_$T($T a, $T b) {
#pragma OPENCL FP_CONTRACT OFF
  if (b != floor(b) || fabs(b) > 1100) return b == 0.5f && a >= 0 ? sqrt(a + 0) : pow(a, b);
  $T high = 1, low = 0, product, error;
$POWER
  if (!(fabs(high) > $SMALL && fabs(high) < 1 / $SMALL))
    return a == 2 ? ldexp(($T)1, (int)b) : pow(a, b);
  if (b >= 0) return high;
  $T inverse = 1 / high;
  return fma(fma(-high, inverse, ($T)1) - low * inverse, inverse, inverse);
}]],
  -- The sign of a - b, with no rounding; NaN if b is.
  compare = [[
$T clc_lua_compare_$T(long a, $T b) {
  if (($T)a != b) return ($T)a - b;
  return b >= 0x1p63f || a < (long)b ? -1 : a > (long)b;
}]],
  saturate = [[
long clc_lua_saturate_$T($T a) {
  return a >= 0x1p63f ? LONG_MAX : a >= -0x1p63f ? (long)a : a < 0 ? LONG_MIN : 0;
}]],
  mantissa = "$T clc_lua_mantissa_$T($T a) { int exponent; return frexp(a, &exponent); }",
  exponent = [[
long clc_lua_exponent_$T($T a) {
  int exponent = 0;
  frexp(a, &exponent);
  return isfinite(a) ? exponent : 0;
}]],
  -- The last bit tells whether a double has lost digits, so that it is not rounded twice.
  round_to_odd = [[
float clc_lua_round_to_odd_$T($T a) {
  const float nearest = a;
  if (sizeof a == 4) return nearest;
  return as_float((as_uint(nearest) - (fabs(($T)nearest) > fabs(a))) | (nearest != a));
}]],
  round_to = [[
float clc_lua_round_to_$T(float a) {
  ushort bits;
  $T_ENCODE(, a, bits);
  return $T_DECODE(, bits);
}]],
  scramble = [[
long clc_lua_scramble_long(ulong bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9UL;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebUL;
  return (long)(bits ^ bits >> 31);
}]],
  -- The rest are for lanes.lua. A mask is an int16, and the first lane that it has is the one to
  -- report.
  any = [[
bool clc_lua_any_int(int16 mask) {
#if __has_builtin(__builtin_reduce_or)
  return __builtin_reduce_or(mask) < 0;
#else
  return any(mask);
#endif
}]],
  first = [[
$T clc_lua_first_$T($T16 values, int16 mask) {
  int lane = 0;
  while (lane < 15 && !mask[lane]) lane++;
  return values[lane];
}]],
  mod16 = [[
$T16 clc_lua_mod16_$T($T16 a, $T16 b) {
  $T16 rest = clc_fmod_$T(a, b); /* math.cl */
  return rest > 0 & b < 0 | rest < 0 & b > 0 ? rest + b : rest;
}]],
  pow16 = [[
__attribute__((always_inline)) $T16 clc_lua_pow16_$T($T16 a, $T16 each) {
#pragma OPENCL FP_CONTRACT OFF
  const $T b = each.s0;
  if (all(each == b) && fabs(b) <= 1100 && b == (int)b) {
    $T16 high = 1, low = 0, product, error;
$POWER
    const $T16 inverse = 1 / high;
    if (all(fabs(high) > $SMALL & fabs(high) < 1 / $SMALL))
      return b >= 0 ? high : fma(fma(-high, inverse, ($T16)1) - low * inverse, inverse, inverse);
  }
  $T16 result = sqrt(a + 0);
  if (!all(each == 0.5f & a >= 0 | each == floor(each)))
    result = each == 0.5f & a >= 0 ? result : clc_pow_$T(a, each); /* math.cl */
  if (any(each == floor(each)))
    for (int i = 0; i < 16; i++)
      if (each[i] == floor(each[i])) result[i] = clc_lua_pow_$T(a[i], each[i]);
  return result;
}]],
  scramble16 = [[
long16 clc_lua_scramble16_long(ulong16 bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9UL;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebUL;
  return as_long16(bits ^ bits >> 31);
}]],
  -- This fills in the record of core/runtime/faults.h. With "unrolled" it has no loop.
  report = [[
void clc_lua_report_$T(global uint *faults, constant char *text, long a, long b, long c) {
  if (atomic_xchg(faults, 1)) return;
  ((global long *)faults)[1] = a, ((global long *)faults)[2] = b, ((global long *)faults)[3] = c;
  global char *to = (global char *)faults + 32;
  $COPY
}]],
}

local COPY = {
  looping = "while ((*to++ = *text++)) {}",
  unrolled = '_Pragma("unroll") for (int i = 0; i < 30; i++) vstore16(vload16(i, text), i, to);',
}

---@param name string
---@param text string
---@param before string?
---@return string
local function guarded(name, text, before)
  return string.format(
    "#ifndef %s\n#define %s %s\n%sstatic inline %s\n#endif\n",
    name,
    name,
    name,
    before or "",
    text
  )
end

-- a ^ |b| for a whole b, with twice the digits, as high + low.
local POWER = [[
  for (int n = (int)fabs(b), bit = 31 - clz(n); bit >= 0; bit--) {
    product = high * high, error = fma(high, high, -product) + 2 * high * low;
    if (n >> bit & 1) error = fma(product, a, -(product * a)) + error * a, product *= a;
    high = product + error, low = error - (high - product);
  }]]

local CALLS = { float_mod = "fmod", pow16 = "pow" }

---The name of a helper, which is added to `used` with its text.
---@param used table
---@param name string
---@param type string
---@return string
function M.need(used, name, type)
  local full = string.format("clc_lua_%s_%s", name, type)
  if CALLS[name] then M.need(used, CALLS[name], type) end
  if not used[full] then
    local words = {
      T = type,
      SMALL = type == "float" and "0x1p-90f" or "0x1p-900",
      COPY = COPY[type],
      POWER = POWER,
    }
    used[full], used[#used + 1] = true, guarded(full, (string.gsub(TEXTS[name], "%$(%u+)", words)))
  end
  return full
end

---Adds the macros of a narrow float to `used`.
---@param used table
---@param name string
---@param code string
function M.need_narrow(used, name, code)
  if not used[name] then
    used[name], used[#used + 1] = true, code
  end
end

local ATOMIC = [[
$T $NAME(volatile $SPACE $T *at, $T value) {
#if $IS_NATIVE
  $T old;
  __asm__ volatile("atom.global.add.f32 %0, [%1], %2;"
                   : "=f"(old) : "l"(at), "f"(value) : "memory");
  return old;
#else
  for ($U bits = $READ((volatile $SPACE $U *)at, 0), expected;;) {
    $T old = as_$T(expected = bits);
    if ((bits = $EXCHANGE((volatile $SPACE $U *)at, expected, as_$U($NEW))) == expected) return old;
  }
#endif
}]]
local ATOMIC_ADD = "$T $NAME(volatile $SPACE $T *at, $T value) { return atom_add(at, value); }"
-- Adding a constant 0 is how a function reads what other work-items change. A load of 32 bits is
-- atomic by itself, and does not queue for the address; but Oclgrind would report it as a race.
local ATOMIC_READ = [[
$T $NAME(volatile $SPACE $T *at, $T zero) {
#ifdef CLC_LUA_SIMULATED
  return atomic_add(at, zero);
#else
  return *at;
#endif
}]]
local NEW = {
  add = "old + value",
  min = "value < old || value != value ? value : old",
  max = "value > old || value != value ? value : old",
}
local LONG_ATOMICS = "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"

---The same for the function that adds to an element atomically, or keeps the least or the greatest.
---@param used table
---@param op "add"|"min"|"max"|"read"
---@param space string
---@param scalar string
---@return string
function M.atomic(used, op, space, scalar)
  if op ~= "read" and (scalar == "int" or scalar == "uint") then return "atomic_" .. op end
  local name = string.format("clc_lua_%s_at_%s_%s", op, space, scalar)
  local is_wide = op ~= "read" and scalar ~= "float"
  local prefix, is_float = is_wide and "atom_" or "atomic_", scalar == "float" or scalar == "double"
  local text = op == "read" and ATOMIC_READ or not is_float and op == "add" and ATOMIC_ADD or ATOMIC
  local words = {
    T = scalar,
    U = is_wide and "ulong" or "uint",
    NAME = name,
    SPACE = space,
    NEW = is_float and NEW[op] or op .. "(old, value)",
    READ = prefix .. "add",
    EXCHANGE = prefix .. "cmpxchg",
    IS_NATIVE = op == "add"
        and scalar == "float"
        and space == "global"
        and "defined __NV_CL_C_VERSION"
      or "0",
  }
  used[name], used[#used + 1] =
    true,
    not used[name] and guarded(
      name,
      (string.gsub(text, "%$([%u_]*%u)", words)),
      is_wide and LONG_ATOMICS or nil
    ) or nil
  return name
end

return M
