#include "core/base/text.h"

#include "core/base/encoding.h"
#include "core/base/system.h"

#include <stdarg.h>

bool clc_text_reserve(clc_text *text, size_t size) {
  if (text->failed || size >= SIZE_MAX / 2 - text->size) return !(text->failed = true);
  size_t needed = text->size + size + 1;
  if (text->data && needed <= text->capacity) return true;
  size_t capacity = needed > 2 * text->capacity ? needed + 64 : 2 * text->capacity;
  char *data = realloc(text->data, capacity);
  if (!data) return !(text->failed = true);
  if (!text->data) clc_system_expect_filling(data, capacity);
  data[text->size] = '\0';
  text->data = data;
  text->capacity = capacity;
  return true;
}

void clc_text_add(clc_text *text, const void *bytes, size_t size) {
  if (!clc_text_reserve(text, size)) return;
  if (size) memcpy(text->data + text->size, bytes, size);
  text->size += size;
  text->data[text->size] = '\0';
}

/* The C library is slow to count what does not fit, so the first try has room for most texts. */
void clc_text_printf(clc_text *text, const char *format, ...) {
  for (size_t room = 256; clc_text_reserve(text, room);) {
    va_list args;
    va_start(args, format);
    int size = vsnprintf(text->data + text->size, text->capacity - text->size, format, args);
    va_end(args);
    if (size >= 0 && (size_t)size < text->capacity - text->size) {
      text->size += (size_t)size;
      return;
    }
    text->data[text->size] = '\0';
    room = size < 0 ? SIZE_MAX : (size_t)size;
  }
}

char *clc_printed(const char *format, ...) {
  char *text = NULL;
  va_list args;
  va_start(args, format);
  int size = vasprintf(&text, format, args);
  va_end(args);
  return size < 0 ? NULL : text;
}

clc_status clc_text_check(const clc_text *text) {
  return text->failed ? CLC_FAIL_MEMORY() : CLC_OK;
}

void clc_text_free(clc_text *text) {
  free(text->data);
  *text = (clc_text){0};
}

clc_excerpt_text clc_excerpt(const char *bytes, size_t size) {
  enum { MOST = 40 };
  char shown[MOST + 1] = {0};
  size_t length = size < MOST ? size : MOST;
  while (length && length < size && (bytes[length] & 0xC0) == 0x80) /* inside a character */
    length--;
  for (size_t i = 0; i < length; i++)
    shown[i] = (unsigned char)bytes[i] < ' ' || bytes[i] == 0x7F ? '?' : bytes[i];
  if (!clc_is_utf8(shown))
    for (size_t i = 0; i < length; i++)
      if (shown[i] & 0x80) shown[i] = '?';
  clc_excerpt_text excerpt;
  (void)snprintf(excerpt.text, sizeof excerpt.text, "\"%s%s\"", shown, length < size ? "..." : "");
  return excerpt;
}
