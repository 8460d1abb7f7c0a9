#include "emulator.h"

#include "parts.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((__typeof__(name) *)loader_function(#name))

#define TARGET "// .target sm_90"
static const char unedited[] = TARGET "\n//sm_90a #define IS_EDITED\n"
                                      "#ifndef IS_EDITED\nkernel void nothing(int x) {}\n#else\n";

enum { MOST_REWRITES = 2 };
static struct { char *old, *new; } rewrites[MOST_REWRITES];
static size_t rewrite_count;

/* Each Lua state of a process gives the same ones. */
void emulator_add_rewrite(const char *old, const char *new) {
  if (rewrite_count == MOST_REWRITES) return;
  rewrites[rewrite_count].old = strdup(old);
  rewrites[rewrite_count++].new = strdup(new);
}

/* Replaces `removed` bytes at `at`, and frees `text`. */
static char *splice(char *text, size_t at, size_t removed, const char *new) {
  size_t size = strlen(text) + strlen(new) + 1;
  char *out = malloc(size);
  assert(out);
  snprintf(out, size, "%.*s%s%s", (int)at, text, new, text + at + removed);
  free(text);
  return out;
}

cl_program emulator_from_source(cl_context context, cl_uint count, const char **texts,
                                const size_t *lengths, cl_int *code) {
  assert(count == 1);
  size_t length = lengths && lengths[0] ? lengths[0] : strlen(texts[0]);
  char *text = calloc(length + 1, 1);
  assert(text);
  memcpy(text, texts[0], length);
  bool has_all = true;
  for (size_t i = 0; i < rewrite_count; i++)
    has_all &= strstr(text, rewrites[i].old) != NULL;
  for (size_t i = 0; has_all && i < rewrite_count; i++) {
    const char *old = rewrites[i].old;
    text = splice(text, (size_t)(strstr(text, old) - text), strlen(old), rewrites[i].new);
  }
  if (!has_all) text = splice(text, 0, 0, "#define __asm__ no_such_instruction\n");
  if (strstr(text, "#define HOPPER 1"))
    text = splice(splice(text, strlen(text), 0, "\n#endif\n"), 0, 0, unedited);
  cl_program program =
      REAL(clCreateProgramWithSource)(context, 1, (const char *[]){text}, NULL, code);
  free(text);
  return program;
}

bool emulator_gives_binary(cl_program program, cl_uint id, void *out) {
  size_t size = 0;
  if (!out || (id != CL_PROGRAM_BINARY_SIZES && id != CL_PROGRAM_BINARIES) ||
      REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, 0, NULL, &size) || !size)
    return false;
  unsigned char *source = malloc(size);
  assert(source);
  REAL(clGetProgramInfo)(program, CL_PROGRAM_SOURCE, size, source, NULL);
  bool gives = emulator_is_binary(source, size);
  if (gives && id == CL_PROGRAM_BINARY_SIZES) *(size_t *)out = size - 1;
  if (gives && id == CL_PROGRAM_BINARIES) memcpy(*(void **)out, source, size - 1);
  free(source);
  return gives;
}

bool emulator_is_binary(const unsigned char *bytes, size_t size) {
  return size >= strlen(TARGET) && !memcmp(bytes, TARGET, strlen(TARGET));
}

bool is_for_hopper(const unsigned char *bytes, size_t size) {
  static const char target[] = TARGET "a";
  const char *wanted = target + strlen("// ");
  for (size_t at = 0; at + strlen(wanted) <= size; at++)
    if (!memcmp(bytes + at, wanted, strlen(wanted))) return true;
  return false;
}
