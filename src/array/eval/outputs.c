#include "array/eval/outputs.h"

#include "array/graph/node.h"

clc_output clc_own_output(const clc_scheduler *s, unsigned entry) {
  const clc_array *node = s->entries[entry].node;
  return (clc_output){entry, .target = {entry, clc_layout_dense(&node->shape), false},
                      .age = clc_record_of(node)->age};
}

/* A node that is not materialised dies with its last use, which ends a use of each of its inputs.
 */
static void end_uses(clc_scheduler *s, clc_array *const *nodes, unsigned count) {
  for (unsigned i = 0; i < count; i++) {
    unsigned entry = clc_index_of(nodes[i]);
    if (--s->uses_left[entry] || s->decisions[entry].materialised) continue;
    end_uses(s, nodes[i]->inputs, nodes[i]->input_count);
    s->decisions[entry].is_dead = true;
  }
}

void clc_take_output(clc_scheduler *s, clc_output *output) {
  clc_array *node = s->entries[output->entry].node;
  output->is_taken = true;
  if (output->is_piece)
    end_uses(s, &node, 1);
  else if (!s->decisions[output->entry].is_dead)
    end_uses(s, node->inputs, node->input_count);
}

void clc_finish_output(clc_scheduler *s, const clc_output *output) {
  if (!output->is_piece || !--s->pieces_left[output->target.slot])
    s->decisions[output->target.slot].done = true;
}

bool clc_must_keep(const clc_scheduler *s, unsigned entry) {
  const clc_array *node = s->entries[entry].node;
  return clc_record_of(node)->is_private ||
         (clc_node_depends_on_order(node) && !s->decisions[entry].unrolled);
}

bool clc_locate(const clc_scheduler *s, const clc_array *node, clc_location *out) {
  *out = (clc_location){clc_index_of(node), clc_layout_dense(&node->shape), false};
  if (s->decisions[clc_index_of(node)].done || node->form != CLC_VIEW)
    return s->decisions[clc_index_of(node)].done;
  unsigned base = clc_index_of(node->inputs[0]);
  *out = (clc_location){base, node->layout, true};
  out->layout.offset -= s->entries[base].origin;
  return s->decisions[base].done;
}

clc_dispatch_kind clc_dispatch_for(const clc_scheduler *s, const clc_output *output) {
  const clc_array *node = s->entries[output->entry].node;
  clc_location source;
  if (!output->is_piece && node->form == CLC_PRIMITIVE) return CLC_PRIMITIVE_DISPATCH;
  if (output->is_overwritten || !clc_layout_is_dense(&output->target.layout, &node->shape))
    return CLC_KERNEL_DISPATCH;
  if (clc_locate(s, node, &source) && clc_layout_is_dense(&source.layout, &node->shape))
    return CLC_COPY_DISPATCH;
  return node->form == CLC_CONSTANT ? CLC_FILL_DISPATCH : CLC_KERNEL_DISPATCH;
}

static clc_status add_output(clc_scheduler *s, clc_output output) {
  clc_output *added = CLC_APPEND(s->outputs, s->output_count);
  if (!added) return CLC_NO_MEMORY;
  *added = output;
  s->pieces_left[output.target.slot] += output.is_piece;
  return CLC_OK;
}

static clc_status add_pieces(clc_scheduler *s, const clc_array *join) {
  clc_output piece = clc_own_output(s, clc_index_of(join));
  piece.is_piece = true;
  for (unsigned i = 0; i < join->input_count; i++) {
    piece.entry = clc_index_of(join->inputs[i]);
    CLC_TRY(add_output(s, piece));
    piece.target.layout.offset +=
        (int64_t)join->inputs[i]->shape.dims[join->axis] * piece.target.layout.strides[join->axis];
  }
  return CLC_OK;
}

static int in_script_order(const void *left, const void *right) {
  const clc_output *a = left, *b = right;
  if (a->age != b->age) return a->age < b->age ? -1 : 1;
  return (a->target.layout.offset > b->target.layout.offset) -
         (a->target.layout.offset < b->target.layout.offset);
}

/* In the script's own order, no more arrays are alive at once than if it ran line by line. */
clc_status clc_list_outputs(clc_scheduler *s, unsigned count, int value, int place) {
  for (unsigned i = 0; i < count; i++) {
    const clc_array *node = s->entries[i].node;
    s->uses_left[i] = s->entries[i].consumers;
    if (!s->decisions[i].materialised || s->decisions[i].done || node->form == CLC_RESULT) continue;
    clc_output own = clc_own_output(s, i);
    own.is_overwritten = value >= 0 && node->form == CLC_VIEW && s->entries[i].is_root;
    CLC_TRY(s->decisions[i].in_pieces ? add_pieces(s, node) : add_output(s, own));
  }
  if (s->output_count) qsort(s->outputs, s->output_count, sizeof *s->outputs, in_script_order);
  if (value < 0) return CLC_OK;
  clc_output write = {.entry = (unsigned)value, .is_piece = true, .is_write = true};
  clc_locate(s, s->entries[place].node, &write.target);
  s->uses_left[value]++;
  return add_output(s, write);
}
