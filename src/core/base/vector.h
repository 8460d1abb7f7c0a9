/* Growing a malloc'ed array whose capacity follows from its count. Any thread may use it. */
#pragma once

#include "core/base/text.h"

/* Appends a zeroed item and gives its address, or NULL with the error set. */
#define CLC_APPEND(items, count)                                                                   \
  ((__typeof__(items))clc_vector_append((void **)&(items), &(count), sizeof(__typeof__(*(items)))))

static inline void *clc_vector_append(void **items, size_t *count, size_t size) {
  if (!(*count & (*count - 1))) {
    void *grown = realloc(*items, (*count ? 2 * *count : 1) * size);
    if (!grown) return (void)CLC_FAIL_MEMORY(), NULL;
    *items = grown;
  }
  return memset((char *)*items + (*count)++ * size, 0, size);
}

/* Stores a NUL-terminated copy of at most `length` bytes; with SIZE_MAX, of all. */
static inline clc_status clc_copy_text(const char *text, size_t length, char **out) {
  *out = length == SIZE_MAX ? strdup(text) : clc_copy_of(text, length);
  return *out ? CLC_OK : CLC_FAIL_MEMORY();
}
