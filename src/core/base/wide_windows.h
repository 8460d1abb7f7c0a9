/* Between clcore's bytes and Windows's UTF-16. Strings are for the caller to free, and are NULL if
 * memory has run out. Any thread may call these. */
#pragma once

#include "core/base/text.h"

#include <wchar.h>
#include <windows.h>

/* A folder from `arg` may be joined to a name from a source, so each part between forward slashes
 * has its own encoding. No code page has that byte inside a character. */
static inline wchar_t *clc_widen(const char *text) {
  wchar_t *wide = calloc(strlen(text) + 1, sizeof *wide), *end = wide;
  while (wide && *text) {
    int size = (int)strcspn(text, "/");
    size += text[size] == '/';
    int length = MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, size, end, size);
    end += length ? length : MultiByteToWideChar(CP_ACP, 0, text, size, end, size);
    text += size;
  }
  return wide;
}

static inline char *clc_narrow(const wchar_t *wide) {
  int size = WideCharToMultiByte(CP_UTF8, 0, wide, -1, NULL, 0, NULL, NULL);
  char *text = malloc((size_t)size);
  if (text) WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL);
  return text;
}

/* Left to itself, Windows would look in the current folder too. */
static inline bool clc_find_on_path(const wchar_t *name, const wchar_t *ending,
                                    wchar_t out[MAX_PATH]) {
  const wchar_t *folders = _wgetenv(L"PATH");
  DWORD length = SearchPathW(folders ? folders : L";", name, ending, MAX_PATH, out, NULL);
  return length && length < MAX_PATH;
}
