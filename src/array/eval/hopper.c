#include "array/eval/hopper.h"

/* Gives how many there were. */
static size_t replace_all(clc_text *text, const char *old, const char *new) {
  CLC_TEXT(before);
  before = clc_text_take(text);
  text->failed = before.failed;
  size_t count = 0;
  const char *rest = before.data ? before.data : "";
  for (const char *found; (found = strstr(rest, old)); rest = found + strlen(old), count++)
    clc_text_printf(text, "%.*s%s", (int)(found - rest), rest, new);
  clc_text_put(text, rest);
  return count;
}

static clc_status rebuild(const clc_target *target, const char *options, size_t local_bytes,
                          cl_program first, cl_program *out) {
  CLC_AUTO_FREE clc_bytes *codes = NULL;
  CLC_TRY(clc_compiler_codes(target, first, &codes));
  CLC_TEXT(ptx);
  clc_text_add(&ptx, codes->data, codes->size);
  char size[32];
  snprintf(size, sizeof size, "[%zu]", local_bytes + 1024);
  replace_all(&ptx, "//sm_90a ", "");
  if (replace_all(&ptx, ".target sm_90", ".target sm_90a") != 1 ||
      replace_all(&ptx, "[40960]", size) != 1)
    return CLC_FAIL("the program's binary is not PTX for Hopper");
  CLC_TRY(clc_text_check(&ptx));
  for (size_t i = 0; i < target->count; i++)
    codes[i] = (clc_bytes){ptx.data, ptx.size};
  return clc_compiler_from_codes(target, codes, options, true, NULL, out);
}

clc_status clc_rebuild_for_hopper(const clc_target *target, const char *options, size_t local_bytes,
                                  cl_program *program) {
  cl_program first = *program;
  *program = NULL;
  clc_status status = rebuild(target, options, local_bytes, first, program);
  clReleaseProgram(first);
  return status;
}
