#include "array/host/place.h"

#include "array/graph/elementwise.h"
#include "array/graph/node.h"
#include "array/graph/snippet.h"
#include "array/host/compute.h"
#include "array/host/expression.h"

#include <float.h>
#include <math.h>

static double elementwise_cost(const clc_array *node) {
  clc_op op = node->operation->op;
  clc_dtype type = node->inputs[0]->type;
  if (clc_dtypes[type].narrow_code || clc_dtypes[node->type].narrow_code)
    return op == CLC_OP_nextafter ? INFINITY : 4 * CLC_HOST_SCALAR_COST;
  if (op == CLC_OP_CAST) return 1;
  if (clc_mixed_lane(node) == CLC_LONG_DOUBLE_LANE)
    return LDBL_MANT_DIG < 64 ? INFINITY : (1 + 3 * clc_op_is_involved(op)) * CLC_HOST_SCALAR_COST;
  bool has_vector_code =
      op == CLC_OP_exp || op == CLC_OP_log || op == CLC_OP_tanh || op == CLC_OP_hypot;
  if (type == CLC_FLOAT && has_vector_code) return 4;
  if (!clc_op_is_involved(op) && op != CLC_OP_product_power) return 1;
  return clc_dtype_is_float(type) || op == CLC_OP_pow ? CLC_HOST_SCALAR_COST
                                                      : CLC_HOST_DIVISION_COST;
}

/* Infinite if the host cannot do it. */
static double work_of(const clc_array *node) {
  const clc_operation *row = node->operation;
  double count = (double)node->count;
  if (node->form == CLC_PRIMITIVE || node->form == CLC_UNROUTED) {
    if (!row->compute) return INFINITY;
    if (row->host_work) return row->host_work(node);
    for (unsigned i = 0; i < node->input_count; i++)
      count += (double)node->inputs[i]->count;
    return count * (double)row->host_cost;
  }
  if (node->snippet || node->form == CLC_PATCHED) return INFINITY;
  if (node->form == CLC_APPLIED) return count * elementwise_cost(node);
  return node->form == CLC_REDUCED ? (double)node->inputs[0]->count : count;
}

/* A view or a gather may take a small part of a large array that has been read. */
static bool host_has_input(const clc_array *node, unsigned i) {
  bool selects = !i && (node->form == CLC_VIEW || node->form == CLC_GATHERED);
  return clc_is_for_host(node->inputs[i]) || (selects && clc_is_source(node->inputs[i]));
}

/* Whether a kernel gives the very same bits. */
static bool is_exact(const clc_array *node) {
  if (!clc_is_lazy_on(node, CLC_ON_HOST)) return true;
  if (node->form == CLC_VIEW) return is_exact(node->inputs[0]);
  if (node->form != CLC_APPLIED) return false;
  if (clc_dtype_is_float(node->type) &&
      (node->operation->op != CLC_OP_CAST || clc_dtypes[node->type].narrow_code))
    return false;
  for (unsigned i = 0; i < node->input_count; i++)
    if (clc_dtype_is_float(node->inputs[i]->type) || !is_exact(node->inputs[i])) return false;
  return true;
}

clc_status clc_node_for_device(clc_array *node, clc_array **out) {
  if (node->count != 1 || node->form == CLC_CONSTANT || node->buffer || !clc_is_for_host(node)) {
    if (!is_exact(node)) CLC_TRY(clc_compute_on_host(node));
    return CLC_GIVE(out, node);
  }
  CLC_TRY(clc_compute_on_host(node));
  return clc_array_constant(node->engine, node->type, &node->shape, clc_element_of(node, 0), out);
}

/* The results of one call must keep the same inputs, to be computed together. */
static clc_status place_on_device(clc_array *node) {
  bool takes_constants =
      node->form == CLC_APPLIED && !(node->snippet && node->snippet->more_results);
  for (unsigned i = 0; i < node->input_count; i++) {
    clc_array *input = node->inputs[i];
    if (takes_constants && input->count == 1) {
      CLC_AUTO clc_array *moved = NULL;
      CLC_TRY(clc_node_for_device(input, &moved));
      clc_node_set_input(node, i, moved);
    } else if (!is_exact(input)) {
      CLC_TRY(clc_compute_on_host(input));
    }
  }
  clc_record_of(node)->place = CLC_ON_DEVICE;
  return CLC_OK;
}

/* Whether a loop is going through a stored array for a second time, as it does with weights. Its
 * views then stay views, so that kernels need one upload for them all. */
static bool is_viewed_again(const clc_array *view) {
  const clc_array *base = view->inputs[0];
  if (view->form != CLC_VIEW || base->form != CLC_STORED) return false;
  if (clc_record_of(base)->copied >= base->count) return true;
  clc_record_of(base)->copied += (unsigned)view->count;
  return false;
}

/* One that is far smaller than its sources would keep them alive, and make a write copy them. */
static bool may_stay_lazy(clc_array *node) {
  const clc_record *record = clc_record_of(node);
  clc_node_measure(node);
  for (unsigned i = 0; i < node->input_count; i++)
    if (node->inputs[i]->host && node->inputs[i]->count > node->engine->host_elements) return false;
  return record->terms <= CLC_MOST_HOST_TERMS && record->work <= CLC_MOST_PENDING_HOST_WORK &&
         !clc_node_runs_once(node) &&
         (record->largest_source < CLC_LEAST_HOST_SOURCE_BYTES ||
          record->largest_source < CLC_SMALL_VIEW_SHARE * clc_array_bytes(node) ||
          (node->input_count && is_viewed_again(node)));
}

/* Whether a kernel can take all its inputs as they are, which is the usual case. */
static bool is_plainly_on_device(const clc_array *node) {
  for (unsigned i = 0; i < node->input_count; i++) {
    const clc_array *input = node->inputs[i];
    if (input->form > CLC_POSITION ? clc_record_of(input)->place != CLC_ON_DEVICE
                                   : input->form != CLC_CONSTANT && input->count == 1)
      return false;
  }
  return node->count > node->engine->host_elements;
}

static __attribute__((noinline)) clc_status choose_place(clc_array *node) {
  clc_engine *engine = node->engine;
  /* A primitive that is computed meanwhile stores its results, which takes their inputs away. */
  for (unsigned i = 0; i < node->input_count; i++) {
    CLC_AUTO clc_array *input = clc_retain(node->inputs[i]);
    CLC_TRY(clc_place_node(input));
  }
  if (node->form == CLC_STORED) return CLC_OK;
  bool is_small = node->count <= engine->host_elements && node->form != CLC_RESULT;
  bool is_middling = node->count >= CLC_MIDDLING_ELEMENTS;
  unsigned terms = 1, pending = 0, chain = 0;
  for (unsigned i = 0; is_small && i < node->input_count; i++) {
    const clc_array *input = node->inputs[i];
    bool is_lazy = clc_is_lazy_on(input, CLC_ON_HOST);
    is_small = host_has_input(node, i);
    terms += is_lazy ? clc_record_of(input)->terms : 1;
    pending += is_lazy ? clc_record_of(input)->work : 0;
    if (is_middling && clc_record_of(input)->chain > chain) chain = clc_record_of(input)->chain;
  }
  chain += is_middling && node->form == CLC_APPLIED;
  double work = is_small && chain <= CLC_MOST_HOST_CHAIN ? work_of(node) : INFINITY;
  if (work > (double)engine->host_work) return place_on_device(node);

  clc_record *record = clc_record_of(node);
  record->terms = terms;
  record->chain = chain;
  record->work = pending + (unsigned)work;
  record->loop = CLC_NO_LOOP;
  if (!may_stay_lazy(node)) CLC_TRY(clc_compute_on_host(node));
  record->place = CLC_ON_HOST;
  return CLC_OK;
}

clc_status clc_place_anew(clc_array *node) {
  if (!is_plainly_on_device(node)) return choose_place(node);
  clc_record_of(node)->place = CLC_ON_DEVICE;
  return CLC_OK;
}
