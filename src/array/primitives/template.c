#include "array/primitives/template.h"

#include "embedded.h"

#include <inttypes.h>
#include <stdarg.h>

enum { GROUP_LOCAL_BYTES = 32 * 1024 }; /* the most that a portable kernel declares */

bool clc_can_cooperate(const clc_engine *engine) {
  return engine->group_size >= CLC_GROUP && engine->device->local_mem_size >= GROUP_LOCAL_BYTES;
}

/* A CPU's driver may turn the work-items of a group into lanes. */
static size_t loose_group(const clc_engine *engine) {
  size_t group = CLC_GROUP;
  while (group > engine->device->max_group_size || group > engine->device->max_item_sizes[0])
    group /= 2;
  return group;
}

clc_status clc_template_get(clc_engine *engine, const clc_template *code, clc_kernels **out,
                            const char *format, ...) {
  CLC_AUTO_FREE char *defines = NULL;
  va_list arguments;
  va_start(arguments, format);
  if (vasprintf(&defines, format, arguments) < 0) defines = NULL;
  va_end(arguments);
  if (!defines) return CLC_FAIL_MEMORY();

  CLC_TEXT(head);
  const clc_snippet *snippet = code->snippet;
  if (snippet) clc_snippet_write(snippet, "combine", "", &head);
  if (code->items == CLC_COOPERATING) clc_text_put(&head, clc_embedded_group_cl);
  clc_text_put(&head, defines);
  CLC_TRY(clc_text_check(&head));
  size_t group = code->items == CLC_COOPERATING ? (clc_can_cooperate(engine) ? CLC_GROUP : 1)
                 : code->items == CLC_LONG_RUNS ? engine->group_size
                                                : loose_group(engine);
  clc_fallback fallback = code->items == CLC_COOPERATING ? CLC_GROUPS_OF_ONE : CLC_MORE_GROUPS;
  return clc_kernels_get(engine,
                         &(clc_kernel_source){head.data, code->source, NULL, group, fallback,
                                              snippet && !snippet->is_plain},
                         out);
}

const char *clc_bits_name(clc_dtype type) {
  return clc_dtypes[clc_dtype_of('u', clc_dtypes[type].size)].name;
}

clc_status clc_array_scratch(clc_engine *engine, clc_dtype type, size_t count, clc_array **out) {
  clc_shape shape = clc_shape_1d(count);
  return clc_array_create(engine, type, &shape, out);
}

clc_key_source clc_key_defines(clc_dtype type) {
  int fraction_bits = clc_dtypes[type].fraction_bits;
  uint64_t infinity = fraction_bits ? 2U * clc_dtype_max_exponent(type) + 1 : 0;
  clc_key_source source;
  snprintf(source.text, sizeof source.text,
           "#define BITS %s\n#define SIGNED %d\n#define INFINITY_BITS (BITS)%#" PRIx64 "\n%s",
           clc_bits_name(type), clc_dtypes[type].kind == 'i', infinity << fraction_bits,
           clc_embedded_key_cl);
  return source;
}
