/* A growing string of bytes. Start from {0}. Running out of memory is remembered, so a run of
 * appends needs one check at its end. Each belongs to one thread at a time. */
#pragma once

#include "core/error.h"

#include <stdbool.h>
#include <stdlib.h>

typedef struct {
  char *data; /* NUL-terminated; NULL until the first append */
  size_t size, capacity;
  bool failed;
} clc_text;

void clc_text_add(clc_text *text, const void *bytes, size_t size);
void clc_text_printf(clc_text *text, const char *format, ...) CLC_PRINTF(2);
clc_status clc_text_check(const clc_text *text);
void clc_text_free(clc_text *text);

/* CLC_TEXT(source); declares an empty text that is freed at the end of its scope. */
#define CLC_TEXT(name) __attribute__((cleanup(clc_text_free))) clc_text name = {0}

/* Frees a malloc'ed pointer at the end of its scope. */
#define CLC_AUTO_FREE __attribute__((cleanup(clc_free_at)))
static inline void clc_free_at(void *variable) {
  free(*(void **)variable);
}
