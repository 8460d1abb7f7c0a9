/* The loops of every lane, as the array TABLE, for one set of instructions. The includer defines
 * that name; TARGET, the attribute that allows those instructions; and VECTOR_BYTES. */

#include "array/host/loops.h"
#include "array/host/opencl_math.h"

#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses, misc-redundant-expression, bugprone-branch-clone)
// NOLINTBEGIN(bugprone-signed-char-misuse, performance-type-promotion-in-math-fn)
#define JOIN_(a, b) a##_##b
#define JOIN(a, b) JOIN_(a, b)
#define UNWRAP(...) __VA_ARGS__
#define APPLY(macro, arguments) macro arguments
#define UNROLLED(i, count) _Pragma("GCC unroll 8") for (size_t i = 0; i < (count); i++)
#define UNUSED __attribute__((unused))

enum { MOST_DOWN = 6, MOST_ACROSS = 4, WIDEST_VECTOR = 64 };

/* The loop `name`, over a function of `a`, `b` and `c` with this body. The compiler drops the loads
 * of those that it does not use. A row ends with a whole vector, which overlaps the one before.
 * Beside bytes that is a vector of bytes, since the compiler would take fewer one by one. */
#define LOOP(name, result, first, other, ...)                                                      \
  TARGET INLINE result JOIN(name, one)(UNUSED first a, UNUSED other b, UNUSED other c) {           \
    UNUSED const other zero = 0, one = 1;                                                          \
    __VA_ARGS__                                                                                    \
  }                                                                                                \
  TARGET INLINE void JOIN(name, row)(result *restrict out, const first *restrict a,                \
                                     const other *restrict b, const other *restrict c,             \
                                     size_t count) {                                               \
    for (size_t i = 0; i < count; i++)                                                             \
      out[i] = JOIN(name, one)(a[i], b[i], c[i]);                                                  \
  }                                                                                                \
  TARGET UNUSED static void name(const clc_block *block) {                                         \
    const clc_block own = *block;                                                                  \
    bool has_bytes = sizeof(result) == 1 || sizeof(first) == 1;                                    \
    size_t lanes = has_bytes && own.width >= WIDEST_VECTOR ? WIDEST_VECTOR : CLC_HOST_LANES;       \
    size_t whole = own.width < lanes ? lanes : own.width & ~(lanes - 1);                           \
    for (ptrdiff_t r = 0; r < (ptrdiff_t)own.rows; r++)                                            \
      for (size_t at = 0, count = whole;; at = own.width - lanes, count = lanes) {                 \
        JOIN(name, row)                                                                            \
        (ROW(result, own.out), ROW(first, own.in[0]), ROW(other, own.in[1]),                       \
         ROW(other, own.in[2]), count / CLC_HOST_LANES * CLC_HOST_LANES);                          \
        if (at + count >= own.width) break;                                                        \
      }                                                                                            \
  }
#define ROW(type, rows) ((type *)((rows).data + r * (rows).step) + at)

/* Ops, by their type rule */

#define $N fmod
#define RESULT_COMPARE uint8_t
#define FIRST_SELECT uint8_t
#define RESULT_SAME $T
#define RESULT_NUMERIC $T
#define RESULT_RATIO $T
#define RESULT_MATH $T
#define RESULT_LOGICAL $T
#define RESULT_SELECT $T
#define FIRST_SAME $T
#define FIRST_NUMERIC $T
#define FIRST_RATIO $T
#define FIRST_MATH $T
#define FIRST_LOGICAL $T
#define FIRST_COMPARE $T

#define PAIRS(X, name, first)                                                                      \
  X(name##_add, (first) + c)                                                                       \
  X(name##_subtract, (first)-c) X(name##_multiply, (first)*c) X(name##_from, c - (first))

/* Only in products may a multiplication and an addition round once. */
#ifdef __clang__
#define CONTRACTED
#define CONTRACT _Pragma("clang fp contract(fast)")
#else
#define CONTRACTED __attribute__((optimize("fp-contract=fast")))
#define CONTRACT
#endif

#define FLOAT_CODE(...) FIRST_OF(__VA_ARGS__)
#define SIGNED_CODE(...) SECOND_OF(__VA_ARGS__)
#define UNSIGNED_CODE(...) THIRD_OF(__VA_ARGS__)
#define BOOL_CODE(...) FOURTH_OF(__VA_ARGS__)
#define FIRST_OF(a, b, c, d) a
#define SECOND_OF(a, b, c, d) b
#define THIRD_OF(a, b, c, d) c
#define FOURTH_OF(a, b, c, d) d

/* Casts. As in codegen/function.c, a float that does not fit an integer type wraps, up to where
 * that would be undefined. */

#define TARGETS(X)                                                                                 \
  X(char, int8_t, CLC_CHAR)                                                                        \
  X(uchar, uint8_t, CLC_UCHAR)                                                                     \
  X(short, int16_t, CLC_SHORT)                                                                     \
  X(ushort, uint16_t, CLC_USHORT)                                                                  \
  X(int, int32_t, CLC_INT)                                                                         \
  X(uint, uint32_t, CLC_UINT)                                                                      \
  X(long, int64_t, CLC_LONG)                                                                       \
  X(ulong, uint64_t, CLC_ULONG)                                                                    \
  X(float, float, CLC_FLOAT)                                                                       \
  X(double, double, CLC_DOUBLE)                                                                    \
  X(truth, uint8_t, CLC_BOOL_LANE)                                                                 \
  X(long_double, long double, CLC_LONG_DOUBLE_LANE)

#define SATURATED(x, type, limit, least, most)                                                     \
  ((x) != (x) ? 0 : (x) >= (limit) ? (most) : (x) <= (least) ? (least) : (type)(x))
#define IF_FLOAT(x, converted) _Generic(x, float : converted, double : converted, default : x)
#define REAL(x) _Generic(x, float : x, default : (double)(x))
#define AS_LONG(x) SATURATED(REAL(x), int64_t, 0x1p63F, INT64_MIN, INT64_MAX)
#define SOURCE_int(x) IF_FLOAT(x, SATURATED(REAL(x), int32_t, 0x1p31F, INT32_MIN, INT32_MAX))
#define SOURCE_long(x) IF_FLOAT(x, AS_LONG(x))
#define SOURCE_ulong(x)                                                                            \
  IF_FLOAT(x, REAL(x) < 0 ? (uint64_t)AS_LONG(x)                                                   \
                          : SATURATED(REAL(x), uint64_t, 0x1p64F, 0, UINT64_MAX))
#define SOURCE_char SOURCE_int
#define SOURCE_uchar SOURCE_int
#define SOURCE_short SOURCE_int
#define SOURCE_ushort SOURCE_int
#define SOURCE_uint SOURCE_long
#define SOURCE_float(x) x
#define SOURCE_double(x) x
#define SOURCE_long_double(x) x
#define SOURCE_truth(x) (x) != 0

/* The lanes */

#define NAME char
#define $T int8_t
#include "array/host/typed_loops.h"

#define NAME uchar
#define $T uint8_t
#define $S int8_t
#define CODE BOOL_CODE
#include "array/host/typed_loops.h"

#define NAME short
#define $T int16_t
#include "array/host/typed_loops.h"

#define NAME ushort
#define $T uint16_t
#include "array/host/typed_loops.h"

#define NAME int
#define $T int32_t
#define $U uint32_t
#define $S int32_t
#define CODE SIGNED_CODE
#include "array/host/typed_loops.h"

#define NAME uint
#define $T uint32_t
#include "array/host/typed_loops.h"

#define NAME long
#define $T int64_t
#define $U uint64_t
#define $S int64_t
#define CODE SIGNED_CODE
#include "array/host/typed_loops.h"

#define NAME ulong
#define $T uint64_t
#define $S int64_t
#define CODE UNSIGNED_CODE
#define MULTIPLIES
#include "array/host/typed_loops.h"

#define NAME float
#define $T float
#define $S int32_t
#define BITS float
#define WIDE double
#define CODE FLOAT_CODE
#define MULTIPLIES
#include "array/host/typed_loops.h"

#define NAME double
#define $T double
#define $S int64_t
#define BITS double
#define WIDE long double
#define CODE FLOAT_CODE
#define MULTIPLIES
#include "array/host/typed_loops.h"

const clc_typed_loops *const TABLE[CLC_LANE_COUNT] = {
    [CLC_CHAR] = &loops_char,     [CLC_UCHAR] = &loops_uchar,    [CLC_SHORT] = &loops_short,
    [CLC_USHORT] = &loops_ushort, [CLC_INT] = &loops_int,        [CLC_UINT] = &loops_uint,
    [CLC_LONG] = &loops_long,     [CLC_ULONG] = &loops_ulong,    [CLC_FLOAT] = &loops_float,
    [CLC_DOUBLE] = &loops_double, [CLC_BOOL_LANE] = &loops_uchar};
// NOLINTEND(bugprone-signed-char-misuse, performance-type-promotion-in-math-fn)
// NOLINTEND(bugprone-macro-parentheses, misc-redundant-expression, bugprone-branch-clone)
