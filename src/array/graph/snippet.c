#include "array/graph/snippet.h"

#include "array/graph/plain_code.h"
#include "core/program/lexer.h"

#include <string.h>

enum { EXPRESSION_COST = 12 };

static void destroy_snippet(void *object) {
  clc_text_free(&((clc_snippet *)object)->head);
  clc_text_free(&((clc_snippet *)object)->tail);
}

static const clc_class snippet_class = {CLC_INTERNAL, sizeof(clc_snippet), 0, destroy_snippet,
                                        NULL};

clc_snippet *clc_snippet_new(clc_runtime *runtime) {
  return clc_new(runtime, &snippet_class);
}

clc_status clc_snippet_create(clc_engine *engine, const char *code, const char *const *names,
                              const clc_dtype *types, unsigned count, clc_dtype type,
                              clc_snippet **out) {
  /* With these, the code could leave its function and change the kernel around it. */
  if (strpbrk(code, ";#{}"))
    return CLC_FAIL("the code must be one expression, with no ';', '#' or braces");
  CLC_AUTO clc_snippet *snippet = clc_snippet_new(engine->object.runtime);
  if (!snippet) return CLC_NO_MEMORY;
  snippet->type = type;
  snippet->cost = EXPRESSION_COST;
  clc_text *tail = &snippet->tail;
  for (unsigned i = 0; i < count; i++) {
    if (!clc_is_identifier(names[i])) return CLC_FAIL("'%s' is not a name in OpenCL C", names[i]);
    clc_text_printf(tail, "%sconst %s %s", i ? ", " : "(", clc_dtype_computed(types[i])->name,
                    names[i]);
  }
  clc_text_printf(tail, ") { return (\n#line 1 \"code\"\n%s\n)%s; }\n", code,
                  type == CLC_BOOL ? " != 0" : "");
  CLC_TRY(clc_text_check(tail));
  snippet->is_plain =
      clc_plain_code_type(code, names, types, count, engine->has_double) != CLC_NO_DTYPE;
  return CLC_GIVE(out, snippet);
}

clc_status clc_snippet_of_pair(clc_engine *engine, const char *code, clc_dtype type,
                               clc_snippet **out) {
  type = clc_dtype_widened(type);
  CLC_TRY(clc_snippet_create(engine, code, (const char *[]){"a", "b"}, (clc_dtype[]){type, type}, 2,
                             type, out));
  bool is_wide = type == CLC_LONG || type == CLC_ULONG;
  if (is_wide && !strncmp(code, "(ulong)", strlen("(ulong)"))) code += strlen("(ulong)");
  if (!strcmp(code, "a+b") || !strcmp(code, "a*b")) (*out)->sign = code[1];
  return CLC_OK;
}

void clc_snippet_write(const clc_snippet *snippet, const char *name, const char *suffix,
                       clc_text *out) {
  clc_text_printf(out, "%sstatic %s%s %s%s%s", snippet->head.size ? snippet->head.data : "",
                  clc_dtype_computed(snippet->type)->name, snippet->vector_count ? "16" : "", name,
                  suffix, snippet->tail.data);
}
