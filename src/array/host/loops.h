/* The host's inner loops: one for each element-wise operation and type, one for each cast, and
 * those of products. They are compiled for each set of vector instructions that a CPU may have. */
#pragma once

#include "array/graph/ops.h"

/* A loop takes rows in whole vectors of this many elements. It reads and writes past the end of a
 * shorter row, and in a longer one the last two vectors may overlap. */
enum { CLC_HOST_LANES = 16 };

/* What a loop works on: a clc_scalar, in which CLC_HALF stands for any narrow float, or one of
 * these. Mixed operations (graph/mixed.h) are computed in long double, which holds any integer. */
typedef int clc_lane;
enum { CLC_BOOL_LANE = CLC_SCALAR_COUNT, CLC_LONG_DOUBLE_LANE, CLC_REST_LANE, CLC_LANE_COUNT };

static inline clc_lane clc_lane_of(clc_dtype type) {
  return type == CLC_BOOL ? CLC_BOOL_LANE : clc_dtypes[type].narrow_code ? CLC_HALF : type;
}

/* The elements of a row are consecutive, and the next row is `step` bytes on. */
typedef struct {
  char *data;
  ptrdiff_t step;
} clc_rows;

typedef struct {
  size_t rows, width;
  clc_rows out, in[3]; /* `out` overlaps none of the others */
  int fraction_bits;   /* of a narrow float */
} clc_block;

typedef void clc_host_loop(const clc_block *block);

/* out[i][j] is the sum over p of a[i][p] * b[p][j], which is added to it if `adds`. The strides
 * are in elements, and `out` has rows of n. */
typedef struct {
  size_t m, n, k;
  const void *a, *b;
  void *out;
  int64_t a_row, a_column, b_row, b_column;
  bool adds;
} clc_host_product;

enum { CLC_PAIRED_OPS = CLC_OP_multiply + 1 };

typedef struct {
  clc_host_loop *ops[CLC_OP_COUNT];
  /* Of floats: (a `first` b) `second` c, by CLC_OP_add, subtract and multiply; and c less it. */
  clc_host_loop *pairs[CLC_PAIRED_OPS][CLC_PAIRED_OPS + 1];
  clc_host_loop *casts[CLC_LANE_COUNT]; /* to each */
  clc_host_loop
      *spread; /* fills each row, in whole vectors, with the first element of its input's */
  /* The first needs a `b_column` of 1, and the second an `a_column` and a `b_row` of 1. */
  void (*multiply_rows)(const clc_host_product *), (*multiply_dots)(const clc_host_product *);
} clc_typed_loops;

/* For each lane. Only int, long, ulong, float, double, long double and bool have ops, and only
 * ulong, float and double have products. A narrow float is cast only to and from double. */
const clc_typed_loops *clc_host_loops(clc_lane lane);

/* The cast from double to a narrow float. */
clc_host_loop clc_encode_narrow;

#ifdef __x86_64__
#define CLC_HAS_AVX_LOOPS 1
#else
#define CLC_HAS_AVX_LOOPS 0
#endif
/* Where exceptions are unwound as on Windows, GCC does not align the stack for wide vectors. The
 * address sanitizer goes without the widest, so that the specs run every set. */
#if defined(__SEH__) || defined(__SANITIZE_ADDRESS__)
#define CLC_HAS_AVX512_LOOPS 0
#else
#define CLC_HAS_AVX512_LOOPS CLC_HAS_AVX_LOOPS
#endif
extern const clc_typed_loops *const clc_plain_loops[], *const clc_avx2_loops[],
                                                           *const clc_avx512_loops[];
