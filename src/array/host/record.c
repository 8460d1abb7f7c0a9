#include "array/host/record.h"

#include "array/graph/operation.h"
#include "core/runtime/profile.h"

typedef struct {
  char name[48], lines[512];
} description;

static void add_once(char *list, size_t size, const char *item, const char *separator) {
  size_t length = strlen(list);
  if (item && !strstr(list, item) && length + strlen(item) + 2 <= size)
    snprintf(list + length, size - length, "%s%s", length ? separator : "", item);
}

/* NOLINTNEXTLINE(misc-no-recursion): host/place.h bounds the terms */
static void describe(const clc_array *node, description *out) {
  if (node->form <= CLC_POSITION) return;
  if (node->form != CLC_VIEW && node->operation)
    add_once(out->name, sizeof out->name, node->operation->name, "_");
  add_once(out->lines, sizeof out->lines, node->object.origin, "\n");
  for (unsigned i = 0; i < node->input_count; i++)
    describe(node->inputs[i], out);
}

void clc_record_host_work(const clc_array *node, double start) {
  clc_runtime *runtime = node->object.runtime;
  description found = {"", ""};
  describe(node, &found);
  clc_profile_computed(runtime, *found.name ? found.name : "copy",
                       *found.lines ? found.lines : runtime->origin, start);
}
