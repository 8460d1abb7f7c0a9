#include "array/eval/history.h"

#include "array/eval/goal.h"

#include <math.h>

enum { TRIFLING_BYTES = 1 << 16 };

/* Shell's sort. The steps are nearly in order, where it has little to do. */
static void sort_by_age(clc_deed *steps, size_t count) {
  for (size_t gap = count; gap > 1;) {
    gap = gap < 12 ? 1 : gap / 3;
    for (size_t i = gap, at; i < count; i++) {
      clc_deed step = steps[i];
      for (at = i; at >= gap && steps[at - gap].node->age > step.node->age; at -= gap)
        steps[at] = steps[at - gap];
      steps[at] = step;
    }
  }
}

/* A view costs nothing, so its base stands for it. A small one that is a root is copied out. */
static bool is_step(const clc_survey *survey, const clc_array *node) {
  if (node->form != CLC_VIEW) return node->input_count;
  return node->inputs[0]->form == CLC_VIEW ||
         (survey->entries[node->place].is_root && 2 * node->count <= node->inputs[0]->count);
}

static unsigned signature_of(const clc_array *node) {
  return (unsigned)((node->count * 131 + (size_t)node->op) * 131 + node->form * 16 +
                    (size_t)node->type);
}

static void note_use(const clc_survey *survey, clc_history *history, const unsigned *step_of,
                     const clc_array *node, size_t by) {
  if (node->form == CLC_VIEW && !is_step(survey, node)) node = node->inputs[0];
  if (node->input_count) history->steps[step_of[node->place]].last_use = (unsigned)by;
}

void clc_history_free(clc_history *history) {
  if (history->steps != history->few) free(history->steps);
}

clc_status clc_history_find_stored(clc_history *history, const clc_survey *survey) {
  CLC_AUTO_FREE clc_fate *fates = calloc(survey->count, sizeof *fates);
  CLC_AUTO_FREE clc_traits *traits = calloc(survey->count, sizeof *traits);
  if (!fates || !traits) return CLC_FAIL_MEMORY();
  clc_survey_measure(survey, 0);
  CLC_TRY(clc_decide_fates(survey, fates, traits));
  for (clc_deed *step = history->steps; step < history->steps + history->count; step++)
    step->is_stored_anyway = fates[step->node->place].stored;
  return CLC_OK;
}

clc_status clc_history_of(const clc_survey *survey, clc_history *out) {
  bool is_large = survey->count > CLC_FEW_ENTRIES;
  CLC_AUTO_FREE unsigned *many = is_large ? malloc(survey->count * sizeof *many) : NULL;
  unsigned few[CLC_FEW_ENTRIES], *step_of = is_large ? many : few;
  out->steps = is_large ? malloc(survey->count * sizeof *out->steps) : out->few;
  out->count = 0;
  if (!step_of || !out->steps) return CLC_FAIL_MEMORY();
  bool in_order = true;
  for (const clc_entry *entry = survey->entries; entry < survey->entries + survey->count; entry++) {
    if (!is_step(survey, entry->node)) continue;
    in_order &= !out->count || out->steps[out->count - 1].node->age < entry->node->age;
    out->steps[out->count++] = (clc_deed){entry->node, 0, signature_of(entry->node), false,
                                          clc_entry_is_used_outside(entry)};
  }
  if (!in_order) sort_by_age(out->steps, out->count);

  for (size_t i = 0; i < out->count; i++) {
    const clc_array *node = out->steps[i].node;
    step_of[node->place] = (unsigned)i;
    for (unsigned k = 0; k < node->input_count; k++)
      note_use(survey, out, step_of, node->inputs[k], i);
  }
  for (unsigned i = 0; i < survey->count; i++)
    if (survey->entries[i].is_root)
      note_use(survey, out, step_of, survey->entries[i].node, out->count);
  return CLC_OK;
}

uint64_t clc_history_hash(const clc_history *history, size_t first, size_t count) {
  uint64_t hash = 0;
  for (size_t i = first; i < first + count; i++)
    hash = hash * 1000003 + history->steps[i].signature;
  return hash;
}

/* The end of a turn is preferred, since the loop will also end there. Other ties go to the same
 * place in each turn. */
clc_status clc_history_best_cut(const clc_history *history, size_t first, size_t last,
                                clc_rhythm rhythm, size_t *out) {
  CLC_AUTO_FREE double *ending = calloc(history->count + 1, sizeof *ending);
  if (!ending) return CLC_FAIL_MEMORY();
  double bytes = 0, least = INFINITY;
  uint64_t best_rank = 0;
  *out = first;
  for (size_t cut = 0; cut <= last; cut++) {
    const clc_deed *step = &history->steps[cut];
    double own = step->is_stored_anyway ? 0 : (double)clc_array_bytes(step->node);
    ending[step->last_use] += own;
    bytes += own - ending[cut];
    bool ends_turn =
        rhythm.period && cut >= rhythm.start && (cut + 1 - rhythm.start) % rhythm.period == 0;
    double cost = ends_turn ? bytes : 1.5 * bytes + TRIFLING_BYTES;
    if (cut < first || cost > least) continue;
    size_t context = cut < 3 ? cut : 3;
    uint64_t rank = ends_turn ? 0 : clc_history_hash(history, cut - context, context + 1);
    if (cost == least && rank > best_rank) continue;
    least = cost;
    best_rank = rank;
    *out = cut;
  }
  return CLC_OK;
}

clc_rhythm clc_history_rhythm(const clc_history *history, size_t end) {
  const clc_deed *steps = history->steps;
  for (size_t period = 1; 2 * period <= end; period++) {
    size_t start = end - period;
    while (start && steps[start - 1].signature == steps[start - 1 + period].signature)
      start--;
    if (end - start >= 2 * period && start <= end / 2) return (clc_rhythm){start, period};
  }
  return (clc_rhythm){0, 0};
}
