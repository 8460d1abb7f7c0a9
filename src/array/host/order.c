#include "array/host/order.h"

enum { DIGITS = 256, SHORT_ROW = 48 };

uint64_t clc_key_of(const clc_array *stored, size_t i) {
  const clc_dtype_info *type = &clc_dtypes[stored->type];
  const char *data = stored->host->data;
  uint64_t sign = (uint64_t)1 << (8 * type->size - 1);
  uint64_t bits = type->size == 4   ? ((const uint32_t *)data)[i]
                  : type->size == 8 ? ((const uint64_t *)data)[i]
                  : type->size == 2 ? ((const uint16_t *)data)[i]
                                    : ((const uint8_t *)data)[i];
  if (type->kind != 'f') return type->kind == 'i' ? bits ^ sign : bits;
  uint64_t size = bits & ~sign, infinity = sign - ((uint64_t)1 << type->fraction_bits);
  return size > infinity ? sign | (sign - 1) : bits & sign ? sign - size : sign + size;
}

typedef struct {
  uint64_t key, place;
} item;

/* A radix sort, a byte at a time from the lowest. Gives the list that has the result. */
static item *sort_items(item *items, item *other, size_t count, unsigned bytes) {
  for (size_t i = 1; count <= SHORT_ROW && i < count; i++) {
    item next = items[i];
    size_t at = i;
    for (; at && items[at - 1].key > next.key; at--)
      items[at] = items[at - 1];
    items[at] = next;
  }
  for (unsigned shift = 0; count > SHORT_ROW && shift < 8 * bytes; shift += 8) {
    uint32_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
      starts[1 + (uint8_t)(items[i].key >> shift)]++;
    if (starts[1 + (uint8_t)(items->key >> shift)] == count) continue;
    for (unsigned digit = 1; digit < DIGITS; digit++)
      starts[digit] += starts[digit - 1];
    for (size_t i = 0; i < count; i++)
      other[starts[(uint8_t)(items[i].key >> shift)]++] = items[i];
    item *moved = other;
    other = items, items = moved;
  }
  return items;
}

clc_status clc_sort_on_host(const clc_host_call *call, size_t first, bool gives_indices) {
  const clc_array *in = call->inputs[0];
  size_t n = in->shape.dims[in->shape.rank - 1], wanted = call->node->count / (in->count / n);
  unsigned size = clc_dtypes[in->type].size;
  CLC_AUTO clc_array *room = NULL;
  CLC_TRY(clc_array_create_on_host(in->engine, CLC_ULONG, &(clc_shape){1, {4 * n}}, &room));
  item *items = (item *)room->host->data;
  for (size_t row = 0, at = 0; row < in->count; row += n) {
    for (size_t i = 0; i < n; i++)
      items[i] = (item){clc_key_of(in, row + i), i};
    const item *sorted = sort_items(items, items + n, n, size) + first;
    for (size_t i = 0; i < wanted; i++, at++)
      if (gives_indices)
        ((uint64_t *)call->results[0])[at] = sorted[i].place + 1;
      else
        clc_copy_element(call->results[0], at, in->host->data, row + sorted[i].place, size);
  }
  return CLC_OK;
}

size_t clc_count_before(const clc_array *sorted, size_t count, uint64_t key, bool right) {
  size_t low = 0;
  for (; count; count /= 2) {
    uint64_t middle = clc_key_of(sorted, low + count / 2);
    if (middle < key || (right && middle == key)) low += count - count / 2;
  }
  return low;
}
