/* Element types: scalars, vectors and structs, laid out as OpenCL C lays them out.
 *
 * Scalars and vectors are static, so they compare by address. A struct is an object with no
 * runtime: a build thread may make one and hand it over. Types never change once made. */
#pragma once

#include "core/runtime/object.h"

/* id, OpenCL C name, C type */
#define CLC_SCALARS(X)                                                                             \
  X(CHAR, char, int8_t)                                                                            \
  X(UCHAR, uchar, uint8_t)                                                                         \
  X(SHORT, short, int16_t)                                                                         \
  X(USHORT, ushort, uint16_t)                                                                      \
  X(INT, int, int32_t)                                                                             \
  X(UINT, uint, uint32_t)                                                                          \
  X(LONG, long, int64_t)                                                                           \
  X(ULONG, ulong, uint64_t)                                                                        \
  X(HALF, half, uint16_t)                                                                          \
  X(FLOAT, float, float)                                                                           \
  X(DOUBLE, double, double)

typedef enum {
#define X(id, name, ctype) CLC_##id,
  CLC_SCALARS(X)
#undef X
      CLC_SCALAR_COUNT
} clc_scalar;

enum { CLC_MAX_NESTING = 32, CLC_MAX_RANK = 8, CLC_WIDTH_COUNT = 6 };

typedef struct clc_type clc_type;

typedef struct {
  char *name;
  const clc_type *type;
  size_t offset;
  unsigned rank;             /* 0 unless the field is a fixed array */
  size_t dims[CLC_MAX_RANK]; /* outermost first */
} clc_field;

struct clc_type {
  clc_object object;
  const char *name;
  size_t size, alignment;
  clc_scalar scalar; /* of a scalar or vector */
  unsigned width;    /* 1 for a scalar, 2 to 16 for a vector, 0 for a struct */
  clc_field *fields; /* none in a struct of a kernel's source whose fields are not known */
  size_t field_count;
  unsigned depth; /* of nested structs: 1 for a struct of scalars and vectors */
};

/* Every scalar with its vectors of 2, 3, 4, 8 and 16. */
extern const clc_type clc_types[CLC_SCALAR_COUNT][CLC_WIDTH_COUNT];

static inline const clc_type *clc_scalar_type(clc_scalar scalar) {
  return &clc_types[scalar][0];
}

/* The scalar or vector type with this OpenCL C name, or NULL. */
const clc_type *clc_type_named(const char *name, size_t length);

/* Whether `nbytes` of `have` may be read as elements of `want`. For two structs, a failure's
 * message names the difference; for other types it is empty. */
clc_status clc_type_match(const clc_type *want, const clc_type *have, size_t nbytes);

/* The bytes of a field of a struct. */
size_t clc_field_size(const clc_field *field);

/* count * type->size, or an error if that overflows. */
clc_status clc_type_bytes(const clc_type *type, size_t count, size_t *nbytes);

/* IEEE floats of 16 bits, of which `fraction_bits` follow the exponent. */
uint16_t clc_encode_float16(double value, int fraction_bits);
double clc_decode_float16(uint16_t bits, int fraction_bits);
#define clc_half_from_double(value) clc_encode_float16(value, 10)
#define clc_half_to_double(bits) clc_decode_float16(bits, 10)
