/* A growing string of bytes. Start from {0}. Running out of memory is remembered, so a run of
 * appends needs one check at its end. Each belongs to one thread at a time. */
#pragma once

#include "core/base/error.h"

typedef struct {
  char *data; /* NUL-terminated; NULL until the first append */
  size_t size, capacity;
  bool failed;
} clc_text;

/* Makes room for `size` more bytes and the NUL, or gives false. */
bool clc_text_reserve(clc_text *text, size_t size);

void clc_text_add(clc_text *text, const void *bytes, size_t size);
static inline void clc_text_put(clc_text *text, const char *string) {
  clc_text_add(text, string, strlen(string));
}
void clc_text_printf(clc_text *text, const char *format, ...) CLC_PRINTF(2);
clc_status clc_text_check(const clc_text *text);
void clc_text_free(clc_text *text);

/* A new string for the caller to free, or NULL. */
char *clc_printed(const char *format, ...) CLC_PRINTF(1);

/* For messages: clc_excerpt(bytes, size).text is their start in quotes, as one line of UTF-8. */
typedef struct {
  char text[48];
} clc_excerpt_text;
clc_excerpt_text clc_excerpt(const char *bytes, size_t size);
#define clc_excerpt_of(string) clc_excerpt(string, strlen(string))

/* Not <ctype.h>, which follows the host's locale. */
static inline bool clc_is_digit(char c) {
  return c >= '0' && c <= '9';
}

/* For qsort, of records that begin with a name. */
static inline int clc_by_name(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The next three are strndup, mempcpy and stpcpy, which not every C library has. */
static inline char *clc_copy_of(const char *string, size_t most) {
  size_t length = strnlen(string, most);
  char *copy = calloc(length + 1, 1);
  return copy ? memcpy(copy, string, length) : NULL;
}

static inline void *clc_put(void *to, const void *bytes, size_t size) {
  return (char *)memcpy(to, bytes, size) + size;
}

static inline char *clc_put_string(char *to, const char *string) {
  return (char *)clc_put(to, string, strlen(string) + 1) - 1;
}

/* Keeps its memory for the next use. */
static inline clc_text *clc_text_clear(clc_text *text) {
  text->size = 0;
  text->failed = false;
  return text;
}

/* Gives the contents, and leaves the text empty. */
static inline clc_text clc_text_take(clc_text *text) {
  clc_text taken = *text;
  *text = (clc_text){0};
  return taken;
}

/* Declares a zeroed variable that goes to `type`_free at the end of its scope. */
#define CLC_SCOPED(type, name) __attribute__((cleanup(type##_free))) type name = {0}
#define CLC_TEXT(name) CLC_SCOPED(clc_text, name)

/* Frees a malloc'ed pointer at the end of its scope. */
#define CLC_AUTO_FREE __attribute__((cleanup(clc_free_at)))
static inline void clc_free_at(void *variable) {
  free(*(void **)variable);
}
