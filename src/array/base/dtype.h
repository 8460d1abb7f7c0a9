/* The element types of arrays: a table, with a row for each. */
#pragma once

#include "core/runtime/type.h"

/* A place in the table, which begins with the clc_scalars. A bool is a uchar of 0 or 1. */
typedef int clc_dtype;
enum { CLC_BOOL = CLC_SCALAR_COUNT, CLC_NO_DTYPE = -1 };

typedef struct {
  const char *name, *numpy_name; /* "float", "float32" */
  char kind;                     /* NumPy's: 'b', 'i', 'u' or 'f' */
  unsigned size;
  clc_scalar stored, computed; /* in memory, and in a kernel */
  int fraction_bits, printed_digits;
  /* A narrow float has 16 bits, and is computed in float and then rounded. This has the macros
   * that load, store and round it, as half.cl does. */
  const char *narrow_code;
} clc_dtype_info;

extern const clc_dtype_info clc_dtypes[];
extern const clc_dtype clc_dtype_count;

/* By either name; CLC_NO_DTYPE if there is none. */
clc_dtype clc_dtype_named(const char *name);

/* The type of a NumPy kind and size; CLC_NO_DTYPE if there is none. */
clc_dtype clc_dtype_of(char kind, unsigned size);

static inline const clc_type *clc_dtype_stored(clc_dtype type) {
  return clc_scalar_type(clc_dtypes[type].stored);
}
static inline const clc_type *clc_dtype_computed(clc_dtype type) {
  return clc_scalar_type(clc_dtypes[type].computed);
}
/* What comparing vectors of the type gives. */
static inline const clc_type *clc_dtype_mask(clc_dtype type) {
  return clc_dtype_stored(clc_dtype_of('i', (unsigned)clc_dtype_computed(type)->size));
}
static inline bool clc_dtype_is_float(clc_dtype type) {
  return clc_dtypes[type].kind == 'f';
}

/* Float for a narrow float, and any other type as it is. */
static inline clc_dtype clc_dtype_widened(clc_dtype type) {
  return clc_dtypes[type].narrow_code ? CLC_FLOAT : type;
}

/* Of a float type. */
static inline int clc_dtype_max_exponent(clc_dtype type) {
  return (1 << (8 * (int)clc_dtypes[type].size - clc_dtypes[type].fraction_bits - 2)) - 1;
}

/* NumPy 2's promotion, with float standing in for a double that neither type is. */
clc_dtype clc_dtype_promote(clc_dtype a, clc_dtype b);

/* The type of a sum or product: 64 bits for integers and bool. */
clc_dtype clc_dtype_of_sum(clc_dtype type);

/* One value on the host: `real` for the float types, else `integer` (a ulong's bits). */
typedef union {
  int64_t integer;
  double real;
} clc_number;

/* To and from a stored element, which may be unaligned. Integers wrap and floats round. */
void clc_number_store(clc_dtype type, clc_number number, void *out);
clc_number clc_number_load(clc_dtype type, const void *bytes);

/* The value of `type` next to a long or a double, at or above it if `up`, and else at or below.
 * Past an end of an integer type it is that end, and `*side` is -1 or 1; NaN is past the top. A
 * double is left as it is for a float type. */
clc_number clc_number_beside(clc_dtype type, clc_dtype from, clc_number number, bool up, int *side);

/* Whether an integer type holds a Lua integer. A ulong takes any 64 bits. */
bool clc_number_fits(clc_dtype type, int64_t integer);

/* Whether an integer type has this very value. */
bool clc_dtype_holds(clc_dtype type, double real);
