#include "array/snippet.h"

#include "array/kernels.h"
#include "core/lexer.h"

#include <string.h>

static void destroy_snippet(void *object) {
  clc_text_free(&((clc_snippet *)object)->tail);
}

static const clc_class snippet_class = {CLC_INTERNAL, sizeof(clc_snippet), 0, destroy_snippet,
                                        NULL};

/* NVIDIA cannot assemble the argument information of a kernel with no parameters. */
static void write_check(clc_text *source, const void *data) {
  const clc_snippet *snippet = data;
  clc_text_printf(source, "%s clc_code%skernel void check_code(int unused) {}\n",
                  clc_dtype_computed(snippet->type)->name, snippet->tail.data);
}

clc_status clc_snippet_check(const char *code) {
  /* With these, the code could leave its function and change the kernel around it. */
  if (strpbrk(code, ";#{}"))
    return CLC_FAIL("the code must be one expression, with no ';', '#' or braces");
  return CLC_OK;
}

clc_status clc_snippet_create(clc_engine *engine, const char *code, const char *const *names,
                              const clc_dtype *types, unsigned count, clc_dtype type,
                              clc_snippet **out) {
  CLC_TRY(clc_snippet_check(code));
  CLC_AUTO clc_snippet *snippet = clc_new(engine->object.runtime, &snippet_class);
  if (!snippet) return CLC_NO_MEMORY;
  snippet->type = type;
  clc_text *tail = &snippet->tail;
  for (unsigned i = 0; i < count; i++) {
    if (!clc_is_identifier(names[i])) return CLC_FAIL("'%s' is not a name in OpenCL C", names[i]);
    clc_text_printf(tail, "%sconst %s %s", i ? ", " : "(", clc_dtype_computed(types[i])->name,
                    names[i]);
  }
  clc_text_printf(tail, ") { return (\n#line 1 \"code\"\n%s\n)%s; }\n", code,
                  type == CLC_BOOL ? " != 0" : "");
  CLC_TRY(clc_text_check(tail));

  CLC_TEXT(key);
  clc_kernel *kernel = NULL;
  write_check(&key, snippet);
  CLC_TRY(clc_kernels_get(engine, &(clc_kernel_recipe){&key, write_check, snippet}, "check_code",
                          &kernel));
  *out = clc_retain(snippet);
  return CLC_OK;
}
