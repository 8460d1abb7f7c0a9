#include "array/base/dtype.h"

#include "embedded.h"

#include <math.h>

const clc_dtype_info clc_dtypes[] = {
    {"char", "int8", 'i', 1, CLC_CHAR, CLC_CHAR},
    {"uchar", "uint8", 'u', 1, CLC_UCHAR, CLC_UCHAR},
    {"short", "int16", 'i', 2, CLC_SHORT, CLC_SHORT},
    {"ushort", "uint16", 'u', 2, CLC_USHORT, CLC_USHORT},
    {"int", "int32", 'i', 4, CLC_INT, CLC_INT},
    {"uint", "uint32", 'u', 4, CLC_UINT, CLC_UINT},
    {"long", "int64", 'i', 8, CLC_LONG, CLC_LONG},
    {"ulong", "uint64", 'u', 8, CLC_ULONG, CLC_ULONG},
    {"half", "float16", 'f', 2, CLC_HALF, CLC_FLOAT, 10, 4, clc_embedded_half_cl},
    {"float", "float32", 'f', 4, CLC_FLOAT, CLC_FLOAT, 23, 6},
    {"double", "float64", 'f', 8, CLC_DOUBLE, CLC_DOUBLE, 52, 9},
    {"bool", "bool", 'b', 1, CLC_UCHAR, CLC_UCHAR},
    {"bfloat16", "bfloat16", 'f', 2, CLC_USHORT, CLC_FLOAT, 7, 3, clc_embedded_bfloat16_cl},
};
const clc_dtype clc_dtype_count = CLC_LENGTH(clc_dtypes);

clc_dtype clc_dtype_named(const char *name) {
  for (clc_dtype type = 0; type < clc_dtype_count; type++)
    if (!strcmp(name, clc_dtypes[type].name) || !strcmp(name, clc_dtypes[type].numpy_name))
      return type;
  return CLC_NO_DTYPE;
}

clc_dtype clc_dtype_of(char kind, unsigned size) {
  for (clc_dtype type = 0; type < clc_dtype_count; type++)
    if (clc_dtypes[type].kind == kind && clc_dtypes[type].size == size) return type;
  return CLC_NO_DTYPE;
}

clc_dtype clc_dtype_promote(clc_dtype a, clc_dtype b) {
  if (a == b || b == CLC_BOOL) return a;
  if (a == CLC_BOOL) return b;
  const clc_dtype_info *first = &clc_dtypes[a], *second = &clc_dtypes[b];
  if (first->narrow_code && second->narrow_code) return CLC_FLOAT;
  if (first->kind == second->kind) return first->size > second->size ? a : b;
  if (second->kind == 'f' || (second->kind == 'i' && first->kind == 'u'))
    return clc_dtype_promote(b, a);

  /* `a` is of the kind that wins, and must be wider than `b` to hold all its values. */
  if (first->size > second->size) return a;
  if (first->kind == 'f' || second->size == 8) return a == CLC_DOUBLE ? a : CLC_FLOAT;
  return clc_dtype_of('i', 2 * second->size);
}

clc_dtype clc_dtype_of_sum(clc_dtype type) {
  if (clc_dtype_is_float(type)) return type;
  return clc_dtypes[type].kind == 'u' ? CLC_ULONG : CLC_LONG;
}

typedef union {
#define X(id, name, ctype) ctype as_##name;
  CLC_SCALARS(X)
#undef X
} element;

void clc_number_store(clc_dtype type, clc_number number, void *out) {
  unsigned size = clc_dtypes[type].size;
  element value;
  if (clc_dtypes[type].narrow_code)
    value.as_ushort = clc_encode_float16(number.real, clc_dtypes[type].fraction_bits);
  else if (type == CLC_FLOAT)
    value.as_float = (float)number.real;
  else if (type == CLC_BOOL)
    value.as_uchar = number.integer != 0;
  else if (size == 1)
    value.as_uchar = (uint8_t)number.integer;
  else if (size == 2)
    value.as_ushort = (uint16_t)number.integer;
  else if (size == 4)
    value.as_uint = (uint32_t)number.integer;
  else
    value.as_long = number.integer;
  memcpy(out, &value, size);
}

clc_number clc_number_load(clc_dtype type, const void *bytes) {
  element value = {.as_long = 0};
  unsigned size = clc_dtypes[type].size;
  memcpy(&value, bytes, size);
  if (clc_dtypes[type].narrow_code)
    return (clc_number){.real =
                            clc_decode_float16(value.as_ushort, clc_dtypes[type].fraction_bits)};
  if (type == CLC_FLOAT) return (clc_number){.real = value.as_float};
  bool is_signed = clc_dtypes[type].kind == 'i';
  if (size == 1) return (clc_number){is_signed ? (int64_t)value.as_char : value.as_uchar};
  if (size == 2) return (clc_number){is_signed ? value.as_short : value.as_ushort};
  if (size == 4) return (clc_number){is_signed ? (int64_t)value.as_int : value.as_uint};
  return (clc_number){value.as_long};
}

static double float_beside(clc_dtype type, int64_t integer, bool up) {
  double near = type == CLC_FLOAT ? (float)integer : (double)integer;
  bool is_above = near >= 0x1p63 || (int64_t)near > integer;
  if (up ? is_above || (int64_t)near == integer : !is_above) return near;
  float end = up ? INFINITY : -INFINITY;
  return type == CLC_FLOAT ? nextafterf((float)near, end) : nextafter(near, end);
}

clc_number clc_number_beside(clc_dtype type, clc_dtype from, clc_number number, bool up,
                             int *side) {
  bool is_real = clc_dtype_is_float(from), is_signed = clc_dtypes[type].kind == 'i';
  *side = 0;
  if (clc_dtype_is_float(type))
    return is_real ? number : (clc_number){.real = float_beside(type, number.integer, up)};
  int bits = 8 * (int)clc_dtypes[type].size - is_signed;
  uint64_t most = UINT64_MAX >> (64 - bits);
  int64_t least = is_signed ? -(int64_t)most - 1 : 0;
  if (is_real ? number.real < (double)least : number.integer < least)
    *side = -1;
  else if (is_real ? !(ceil(number.real) < ldexp(1, bits))
                   : number.integer > 0 && (uint64_t)number.integer > most)
    *side = 1;
  if (*side) return (clc_number){*side < 0 ? least : (int64_t)most};
  if (!is_real) return number;
  double whole = up ? ceil(number.real) : floor(number.real);
  return (clc_number){whole < 0 ? (int64_t)whole : (int64_t)(uint64_t)whole};
}

bool clc_number_fits(clc_dtype type, int64_t integer) {
  element value;
  clc_number_store(type, (clc_number){integer}, &value);
  return clc_number_load(type, &value).integer == integer;
}

bool clc_dtype_holds(clc_dtype type, double real) {
  bool whole = real >= -0x1p63 && real < 0x1p63 && real == (double)(int64_t)real;
  return whole && clc_number_fits(type, (int64_t)real) && (type != CLC_ULONG || real >= 0);
}
