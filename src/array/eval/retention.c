#include "array/eval/retention.h"

#include "array/eval/evaluate.h"
#include "array/graph/node.h"
#include "array/base/sizes.h"
#include "core/base/vector.h"
#include "core/runtime/runtime.h"

enum {
  SUMMARY_RATIO = 2,       /* bytes that it keeps alive, over its own */
  URGENT_RATIO = 16,       /* from which it is evaluated at the first chance */
  SEARCHED_PER_ENTRY = 32, /* lazy nodes that are looked at, for each one in the survey */
  LEAST_GROWTH = 8 << 20,  /* bytes, since the latest search */
  LEAST_KEPT_BYTES = 32 << 20
};

static bool has_outside_use(const clc_entry *entry) {
  return entry->node->input_count && clc_entry_is_used_outside(entry);
}

bool clc_survey_keeps_much(const clc_survey *survey) {
  size_t sum = 0, largest = 0;
  for (const clc_entry *entry = survey->entries; entry < survey->entries + survey->count; entry++) {
    if (!has_outside_use(entry) || entry->node->form == CLC_VIEW) continue;
    sum += clc_array_bytes(entry->node);
    largest = clc_at_least(largest, clc_array_bytes(entry->node));
  }
  return sum > LEAST_KEPT_BYTES && sum > 2 * largest;
}

/* The oldest of the lazy nodes that are worth a look, or NULL. */
static clc_link *first_to_search(const clc_survey *survey) {
  uint64_t oldest = UINT64_MAX;
  for (const clc_entry *entry = survey->entries; entry < survey->entries + survey->count; entry++)
    if (has_outside_use(entry)) oldest = clc_at_most(oldest, entry->node->age);
  if (oldest == UINT64_MAX) return NULL;
  clc_link *link = survey->entries[0].node->engine->lazy.last;
  for (size_t left = (size_t)SEARCHED_PER_ENTRY * survey->count;
       left && link->prev && CLC_OWNER(link, clc_array, lazy_link)->age > oldest; left--)
    link = link->prev;
  return link;
}

clc_status clc_survey_add_summaries(clc_survey *survey) {
  CLC_AUTO_FREE clc_array **found = NULL;
  size_t count = 0;
  clc_link *link = first_to_search(survey);
  /* A node that depends on the survey gets this mark, and the place of its largest source there. */
  uint64_t depends = link ? ++survey->entries[0].node->engine->serial : 0;
  for (; link; link = link->next) {
    clc_array *node = CLC_OWNER(link, clc_array, lazy_link);
    size_t largest = 0;
    for (unsigned i = 0; node->mark != survey->mark && i < node->input_count; i++) {
      const clc_array *input = node->inputs[i];
      if (!input->input_count || (input->mark != survey->mark && input->mark != depends)) continue;
      size_t bytes = clc_array_bytes(survey->entries[input->place].node);
      if (bytes <= largest) continue;
      largest = bytes;
      node->place = input->place;
      node->mark = depends;
    }
    if (node->consumers || node->was_computed || SUMMARY_RATIO * clc_array_bytes(node) > largest)
      continue;
    clc_array **added = CLC_APPEND(found, count);
    if (!added) return CLC_NO_MEMORY;
    *added = clc_node_is_reshape(node) ? node->inputs[0] : node;
  }
  for (size_t i = 0; i < count; i++)
    CLC_TRY(clc_survey_add(survey, found[i]));
  return CLC_OK;
}

/* One that the script has only just made is about to be used, and will then be computed anyway. */
static bool is_worth_storing(const clc_array *node, size_t retained, uint64_t previous_search) {
  size_t ratio = node->age < previous_search                  ? SUMMARY_RATIO
                 : node->age < node->engine->newest_evaluated ? URGENT_RATIO
                                                              : 0;
  return ratio && retained / ratio > clc_array_bytes(node);
}

/* The bytes of a stored array that only lazy nodes refer to are divided among those, and so on up
 * to the nodes that the script holds. */
static clc_status find_summaries(clc_engine *engine, uint64_t previous_search, clc_array ***found,
                                 size_t *count) {
  CLC_SURVEY(all);
  CLC_EACH (clc_array, node, &engine->lazy, lazy_link)
    CLC_TRY(clc_survey_add(&all, node));
  CLC_AUTO_FREE size_t *retained = calloc(all.count + 1, sizeof *retained);
  if (!retained) return CLC_FAIL_MEMORY();
  for (unsigned i = 0; i < all.count; i++) {
    clc_array *node = all.entries[i].node;
    bool is_held = node->object.refs > 1 + all.entries[i].consumers;
    if (node->form == CLC_STORED && !is_held) retained[i] = clc_array_bytes(node);
    for (unsigned k = 0; k < node->input_count; k++)
      retained[i] +=
          retained[node->inputs[k]->place] / all.entries[node->inputs[k]->place].consumers;
    if (!is_held || !is_worth_storing(node, retained[i], previous_search)) continue;
    clc_array **added = CLC_APPEND(*found, *count);
    if (!added) return CLC_NO_MEMORY;
    *added = clc_node_is_reshape(node) ? node->inputs[0] : node;
    retained[i] = 0;
  }
  return CLC_OK;
}

static clc_status store_summaries(clc_engine *engine, uint64_t previous_search) {
  CLC_AUTO_FREE clc_array **found = NULL;
  size_t count = 0;
  CLC_TRY(find_summaries(engine, previous_search, &found, &count));
  CLC_SURVEY(survey);
  for (size_t i = 0; i < count; i++)
    CLC_TRY(clc_survey_add(&survey, found[i]));
  return clc_evaluate(&survey, &(clc_goal){-1, -1, CLC_FOR_MEMORY}, NULL);
}

void clc_engine_store_summaries(clc_engine *engine) {
  const clc_runtime *runtime = engine->object.runtime;
  if (engine->retention.collections == runtime->collections) return;
  engine->retention.collections = runtime->collections;
  size_t least = engine->retention.bytes =
      clc_at_most(engine->retention.bytes, runtime->device_bytes);
  if (runtime->device_bytes - least < clc_at_least(LEAST_GROWTH, least / 8)) return;
  uint64_t previous_search = engine->retention.serial;
  engine->retention.serial = engine->serial;
  (void)store_summaries(engine, previous_search);
  engine->retention.bytes = runtime->device_bytes;
}
