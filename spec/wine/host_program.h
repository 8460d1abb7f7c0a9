/* Running a program of the host's from under Wine. */
#pragma once

#include <windows.h>

static inline void *wine_function(const char *library, const char *name) {
  return (void *)GetProcAddress(GetModuleHandleA(library), name);
}

/* The host's name for a path. It is not freed. */
static inline char *host_path(const wchar_t *path) {
  char *(*convert)(const wchar_t *) = wine_function("kernel32.dll", "wine_get_unix_file_name");
  return convert(path);
}

/* Waits for it, and gives its exit status; 255 if a signal ended it. */
static inline int run_on_host(const char *const *words) {
  LONG (*spawn)(const char *const *, int) = wine_function("ntdll.dll", "__wine_unix_spawnvp");
  return (int)spawn(words, TRUE);
}
