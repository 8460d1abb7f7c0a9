#include "array/primitives/unpick.h"

#include "array/base/thresholds.h"
#include "array/graph/elementwise.h"
#include "array/graph/node.h"
#include "array/graph/operands.h"
#include "array/graph/table.h"
#include "array/host/place.h"

enum { MOST_NODES = 256 };

typedef struct {
  const clc_array *mask;
  bool is_sparse; /* so that costly work is better done on the picks alone */
  unsigned count, depth;
  struct {
    const clc_array *picked;
    clc_array *whole;
  } done[MOST_NODES];
} rewriting;

static clc_status rewrite(rewriting *self, clc_array *node, clc_array **out);

static clc_status rewrite_op(rewriting *self, const clc_array *node, clc_array **out) {
  CLC_OPERANDS(inputs);
  CLC_AUTO clc_array *whole = NULL;
  if (node->snippet || (self->is_sparse && clc_op_is_involved(node->operation->op))) return CLC_OK;
  for (unsigned i = 0; i < node->input_count; i++) {
    CLC_TRY(rewrite(self, node->inputs[i], &inputs.items[i]));
    if (!inputs.items[i]) return CLC_OK;
  }
  clc_place place = clc_record_of(node)->place;
  CLC_TRY(clc_node_apply(node->operation, node->type, inputs.items, node->input_count, &whole));
  CLC_TRY(clc_place_node(whole));
  /* The host and the device may round it differently. */
  return clc_record_of(whole)->place == place ? CLC_GIVE(out, whole) : CLC_OK;
}

static clc_status rewrite(rewriting *self, clc_array *node, clc_array **out) {
  if (node->count == 1 && node->shape.rank <= 1) return CLC_GIVE(out, node);
  if (node->shape.rank != 1 || node->count != self->mask->tally) return CLC_OK;
  if (node->form == CLC_CONSTANT)
    return clc_array_constant(node->engine, node->type, NULL, node->number, out);
  if (node->form == CLC_PRIMITIVE && node->operation == &clc_pick_operation)
    return node->input_count == 3 && node->inputs[0] == self->mask ? CLC_GIVE(out, node->inputs[2])
                                                                   : CLC_OK;
  for (unsigned i = 0; i < self->count; i++)
    if (self->done[i].picked == node) return CLC_GIVE(out, self->done[i].whole);
  if (node->form != CLC_APPLIED || self->count + self->depth == MOST_NODES) return CLC_OK;
  self->depth++;
  CLC_TRY(rewrite_op(self, node, out));
  self->depth--;
  self->done[self->count].picked = node;
  self->done[self->count++].whole = clc_retain(*out);
  return CLC_OK;
}

clc_status clc_array_unpick(clc_array *value, const clc_array *mask, clc_array **out) {
  if (!mask->sums || mask->tally < 2) return CLC_OK;
  rewriting self;
  self.mask = mask;
  self.is_sparse = mask->tally < mask->count / CLC_SMALL_VIEW_SHARE;
  self.count = self.depth = 0;
  clc_status status = rewrite(&self, value, out);
  while (self.count)
    clc_release(self.done[--self.count].whole);
  return status;
}
