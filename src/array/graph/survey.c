#include "array/graph/survey.h"

#include "array/graph/node.h"
#include "array/graph/snippet.h"

#include <stdlib.h>
#include <string.h>

static bool grow(clc_survey *survey) {
  clc_entry *entries = malloc(2 * survey->capacity * sizeof *entries);
  if (!entries) return false;
  memcpy(entries, survey->entries, survey->count * sizeof *entries);
  if (survey->entries != survey->few) free(survey->entries);
  survey->entries = entries;
  survey->capacity *= 2;
  return true;
}

/* Trimming bounds the depth of every graph, and so of this recursion. */
static bool visit(clc_survey *survey, clc_array *node) {
  for (unsigned i = 0; i < node->input_count; i++) {
    if (node->inputs[i]->mark != survey->mark && !visit(survey, node->inputs[i])) return false;
    clc_entry *input = &survey->entries[node->inputs[i]->place];
    input->consumers++;
    if (node->form != CLC_VIEW || input->node->form != CLC_STORED || input->is_viewed) continue;
    input->is_viewed = true;
    input->origin = node->layout.offset;
  }
  if (survey->count == survey->capacity && !grow(survey)) return false;
  node->mark = survey->mark;
  node->place = survey->count;
  survey->entries[survey->count++] = (clc_entry){.node = clc_retain(node)};
  return true;
}

clc_status clc_survey_add(clc_survey *survey, clc_array *root) {
  if (!survey->mark) survey->mark = ++root->engine->serial;
  if (root->mark != survey->mark && !visit(survey, root)) return CLC_FAIL_MEMORY();
  survey->entries[root->place].is_root = true;
  return CLC_OK;
}

void clc_survey_measure(const clc_survey *survey, uint64_t from_age) {
  for (const clc_entry *entry = survey->entries; entry < survey->entries + survey->count; entry++)
    if (entry->node->age >= from_age || entry->node->form == CLC_VIEW)
      clc_node_measure(entry->node);
}

void clc_survey_free(clc_survey *survey) {
  while (survey->count)
    clc_release(survey->entries[--survey->count].node);
  if (survey->entries != survey->few) free(survey->entries);
}

/* Writes what only the node's form has, and returns the end. */
static int64_t *write_details(const clc_survey *survey, const clc_array *node, int64_t *at) {
  switch (node->form) {
  case CLC_VIEW:
    *at++ = node->layout.offset - survey->entries[node->inputs[0]->place].origin;
    for (unsigned axis = 0; axis < node->shape.rank; axis++)
      *at++ = node->layout.strides[axis];
    return at;
  case CLC_PATCHED:
    for (unsigned axis = 0; axis < node->shape.rank; axis++)
      *at++ = (int64_t)node->corner[axis];
    return at;
  case CLC_ROLLED:
  case CLC_JOINED:
  case CLC_REDUCED:
    *at++ = (int64_t)(node->shift << 3 | node->axis) ^ node->axes;
    return at;
  case CLC_PRIMITIVE:
    *at++ = (int64_t)(intptr_t)node->primitive;
    return at;
  default:
    return at;
  }
}

void clc_survey_key(const clc_survey *survey, bool with_uses, clc_text *key) {
  int64_t words[256],
      *at = words, *const full = words + CLC_LENGTH(words) - 2 * (size_t)(CLC_MAX_RANK + 2);
  for (const clc_entry *entry = survey->entries; entry < survey->entries + survey->count; entry++) {
    const clc_array *node = entry->node;
    bool lazy = node->form > CLC_POSITION;
    bool has_uses = lazy && (with_uses || node->form >= CLC_REDUCED);
    int64_t flags = entry->is_root | (has_uses && clc_entry_is_used_outside(entry)) << 1 |
                    (has_uses && node->was_computed) << 2 |
                    (node->loop == CLC_ELEMENTWISE_LOOP) << 3 |
                    clc_origin_class(entry->origin) << 4;
    *at++ = node->form | node->type << 4 | node->shape.rank << 8 | (lazy ? node->op : 0) << 12 |
            flags << 24 | (int64_t)node->input_count << 32;
    for (unsigned axis = 0; node->form != CLC_APPLIED && axis < node->shape.rank; axis++)
      *at++ = (int64_t)node->shape.dims[axis];
    at = write_details(survey, node, at);
    for (unsigned i = 0; i <= node->input_count; i++) {
      if (at >= full) {
        clc_text_add(key, words, (size_t)(at - words) * sizeof *words);
        at = words;
      }
      if (i < node->input_count) *at++ = node->inputs[i]->place;
    }
    if (!lazy || !node->snippet) continue;
    *at++ = (int64_t)node->snippet->tail.size;
    clc_text_add(key, words, (size_t)(at - words) * sizeof *words);
    clc_text_add(key, node->snippet->tail.data, node->snippet->tail.size);
    at = words;
  }
  clc_text_add(key, words, (size_t)(at - words) * sizeof *words);
}
