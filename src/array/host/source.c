#include "array/host/source.h"

clc_source clc_source_of(const clc_array *node, clc_number *room) {
  const clc_array *base = clc_is_source(node) ? node : node->inputs[0];
  clc_source source = {clc_array_on_host(base),
                       base == node ? clc_layout_dense(&node->shape) : node->layout,
                       clc_dtypes[node->type].size};
  if (source.data) return source;
  if (clc_record_of(base)->first_form == CLC_POSITION)
    return (clc_source){NULL, source.layout, sizeof(int64_t)};
  clc_number_store(node->type, base->number, room);
  return (clc_source){(const char *)room, {0}, source.size};
}

void clc_copy_strided(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                      size_t count, unsigned size) {
  if (to_stride == 1 && from_stride == 1) {
    memcpy(to, from, count * size);
    return;
  }
  // NOLINTBEGIN(bugprone-macro-parentheses): `T` is a type
#define COPY(T)                                                                                    \
  case sizeof(T): {                                                                                \
    T *restrict out = (T *)to;                                                                     \
    const T *restrict in = (const T *)from;                                                        \
    if (to_stride == 1 && !from_stride)                                                            \
      for (size_t i = 0; i < count; i++)                                                           \
        out[i] = *in;                                                                              \
    else                                                                                           \
      _Pragma("GCC unroll 4") for (int64_t i = 0; i < (int64_t)count; i++) out[i * to_stride] =    \
          in[i * from_stride];                                                                     \
    break;                                                                                         \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  switch (size) {
    COPY(uint8_t)
    COPY(uint16_t)
    COPY(uint32_t)
    COPY(uint64_t)
  }
}
