#include "core/runtime/type.h"

#include <math.h>

#define TYPE(id, text, ctype, lanes, room)                                                         \
  {                                                                                                \
    .name = (text), .size = (room) * sizeof(ctype), .alignment = (room) * sizeof(ctype),           \
    .scalar = CLC_##id, .width = (lanes)                                                           \
  }

const clc_type clc_types[CLC_SCALAR_COUNT][CLC_WIDTH_COUNT] = {
#define X(id, name, ctype)                                                                         \
  {TYPE(id, #name, ctype, 1, 1),     TYPE(id, #name "2", ctype, 2, 2),                             \
   TYPE(id, #name "3", ctype, 3, 4), TYPE(id, #name "4", ctype, 4, 4),                             \
   TYPE(id, #name "8", ctype, 8, 8), TYPE(id, #name "16", ctype, 16, 16)},
    CLC_SCALARS(X)
#undef X
};

const clc_type *clc_type_named(const char *name, size_t length) {
  for (size_t width = 0; width < CLC_WIDTH_COUNT; width++)
    for (size_t scalar = 0; scalar < CLC_SCALAR_COUNT; scalar++) {
      const clc_type *type = &clc_types[scalar][width];
      if (strlen(type->name) == length && !memcmp(type->name, name, length)) return type;
    }
  return NULL;
}

size_t clc_field_size(const clc_field *field) {
  size_t size = field->type->size;
  for (unsigned i = 0; i < field->rank; i++)
    if (__builtin_mul_overflow(size, field->dims[i], &size)) return SIZE_MAX;
  return size;
}

/* The field of `type` that stands for `field`, the i-th of another struct: the one with its name,
 * or else the one in its place. */
static const clc_field *counterpart(const clc_type *type, const clc_field *field, size_t i) {
  if (!strcmp(type->fields[i].name, field->name)) return &type->fields[i];
  for (size_t j = 0; j < type->field_count; j++)
    if (!strcmp(type->fields[j].name, field->name)) return &type->fields[j];
  return &type->fields[i];
}

static clc_status match_structs(const clc_type *want, const clc_type *have) {
  if (want->size != have->size)
    return CLC_FAIL("its size is %zu bytes, not %zu", have->size, want->size);
  if (!want->field_count || !have->field_count) return CLC_OK;
  if (want->field_count != have->field_count)
    return CLC_FAIL("it has %zu fields, not %zu", have->field_count, want->field_count);
  for (size_t i = 0; i < want->field_count; i++) {
    const clc_field *a = &want->fields[i];
    const clc_field *b = counterpart(have, a, i);
    if (a->offset != b->offset)
      return CLC_FAIL("its field %s is at offset %zu, not %zu", b->name, b->offset, a->offset);
    size_t nbytes = clc_field_size(b);
    if (clc_type_match(a->type, b->type, nbytes))
      return CLC_FAIL("its field %s is of type %s, not %s%s%s", b->name, b->type->name,
                      a->type->name, *clc_error_message() ? ": " : "", clc_error_message());
    if (nbytes != clc_field_size(a))
      return CLC_FAIL("its field %s has %zu bytes, not %zu", b->name, nbytes, clc_field_size(a));
  }
  return CLC_OK;
}

clc_status clc_type_match(const clc_type *want, const clc_type *have, size_t nbytes) {
  if (want == have) return CLC_OK;
  if (!want->width && !have->width) return match_structs(want, have);
  bool related = want->width && have->width && want->scalar == have->scalar;
  if (related && want->width != 3 && have->width != 3 && nbytes % want->size == 0) return CLC_OK;
  return CLC_FAIL("%s", "");
}

clc_status clc_type_bytes(const clc_type *type, size_t count, size_t *nbytes) {
  if (__builtin_mul_overflow(count, type->size, nbytes) || *nbytes > INT64_MAX)
    return CLC_FAIL("%zu elements of %s are too many: the size overflows", count, type->name);
  return CLC_OK;
}

uint16_t clc_encode_float16(double value, int fraction_bits) {
  unsigned sign = signbit(value) ? 0x8000 : 0, infinity = 0x7fffU >> fraction_bits << fraction_bits;
  int bias = 0x3fff >> fraction_bits, exponent = ilogb(value);
  if (isnan(value)) return (uint16_t)(sign | infinity | 1U << (fraction_bits - 1));
  if (exponent > bias) return (uint16_t)(sign | infinity);
  if (exponent < 1 - bias) exponent = 1 - bias;
  /* Counts units in the last place, ties to even. A carry lands in the exponent, as it should. */
  unsigned units = (unsigned)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
  return (uint16_t)(sign | (((unsigned)(exponent + bias - 1) << fraction_bits) + units));
}

double clc_decode_float16(uint16_t bits, int fraction_bits) {
  int one = 1 << fraction_bits, bias = 0x3fff >> fraction_bits;
  int exponent = (bits & 0x7fff) >> fraction_bits, fraction = bits & (one - 1);
  double size = ldexp(exponent ? fraction + one : 2 * fraction, exponent - bias - fraction_bits);
  if (exponent > 2 * bias) size = fraction ? NAN : INFINITY;
  return bits & 0x8000 ? -size : size;
}
