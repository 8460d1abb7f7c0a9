#include "lua/array/tape_pass.h"

#include "array/eval/evaluate.h"
#include "array/graph/rearrange.h"
#include "array/graph/record.h"
#include "array/graph/reduce.h"
#include "core/base/vector.h"

#include <math.h>

enum { MOST_PIECES = 32, FIRST_BUCKETS = 32 };

typedef struct {
  clc_slices slices;
  tracked sum;
} piece;

typedef struct total {
  struct total *next; /* in its bucket */
  clc_link link;
  tape_source of;
  tracked sum;   /* empty if there are only pieces */
  piece *pieces; /* that are not yet in the sum */
  size_t piece_count;
  const tracked *latest;
} total;

/* Arithmetic */

static bool is_known(const taping *all, const tracked *value) {
  const clc_array *array = value->array;
  return !array || (array->form == CLC_CONSTANT && clc_dtype_is_float(array->type) &&
                    !is_on_any_tape(all, value->taped));
}

static double number_of(const tracked *known) {
  return known->array ? known->array->number.real : known->number;
}

/* Whether the result of an operation on both has the type and the shape of the second. */
static bool fits_in(const tracked *a, const tracked *b) {
  return !a->array ||
         (b->array && a->array->type == b->array->type &&
          (!a->array->shape.rank || clc_shape_equal(&a->array->shape, &b->array->shape)));
}

static bool fold(clc_op op, double a, double b, double *out) {
  switch (op) {
  case CLC_OP_add:
    return *out = a + b, true;
  case CLC_OP_subtract:
    return *out = a - b, true;
  case CLC_OP_multiply:
    return *out = a * b, true;
  case CLC_OP_chain:
    return *out = a == 0 || b == 0 ? 0 : a * b, true;
  case CLC_OP_divide:
    return *out = a / b, true;
  case CLC_OP_negative:
    return *out = -a, true;
  default:
    return false;
  }
}

static clc_status replace(tracked *out, tracked value) {
  clc_retain(value.array);
  clear_tracked(out);
  *out = value;
  return CLC_OK;
}

static clc_status give_constant(const clc_array *like, const clc_shape *shape, double number,
                                tracked *out) {
  CLC_AUTO clc_array *made = NULL;
  CLC_TRY(clc_array_constant(like->engine, like->type, shape, (clc_number){.real = number}, &made));
  return replace(out, (tracked){made});
}

clc_status combine(taping *all, clc_op op, const tracked *operands, tracked *out) {
  const tracked *a = operands, *b = operands + clc_ops[op].arity - 1;
  bool knows_a = is_known(all, a), knows_b = is_known(all, b);
  double number = 0;
  if (knows_a && knows_b && (fits_in(a, b) || fits_in(b, a)) &&
      fold(op, number_of(a), number_of(b), &number)) {
    const clc_array *like = (fits_in(a, b) ? b : a)->array;
    return like ? give_constant(like, &like->shape, number, out)
                : replace(out, (tracked){.number = number});
  }
  if (op == CLC_OP_pow && !b->array && b->number == 1) return replace(out, *a);
  if (op == CLC_OP_chain && (knows_a || knows_b)) {
    const tracked *factor = knows_b ? b : a, *other = knows_b ? a : b;
    number = number_of(factor);
    if (number == 1 && fits_in(factor, other)) return replace(out, *other);
    if (number != 0 && isfinite(number)) op = CLC_OP_multiply;
  }
  return operate_tracked(all, &clc_ops[op], operands, clc_ops[op].arity, NULL, out);
}

static clc_status accumulate(taping *all, tracked *sum, const tracked *g) {
  return sum->array ? combine(all, CLC_OP_add, (tracked[]){*sum, *g}, sum) : replace(sum, *g);
}

static clc_status conform(taping *all, const tape_source *to, tracked *g) {
  const clc_shape *shape = &to->shape;
  clc_dtype type = g->array->type;
  if (!clc_shape_equal(&g->array->shape, shape)) {
    clc_shape kept = g->array->shape;
    clc_reduction sum = {.keepdims = true};
    double terms = 1;
    for (unsigned axis = 0; axis < kept.rank; axis++) {
      unsigned from_end = kept.rank - axis;
      if (kept.dims[axis] == 1 ||
          (from_end <= shape->rank && shape->dims[shape->rank - from_end] != 1))
        continue;
      sum.axes |= 1U << axis;
      terms *= (double)kept.dims[axis];
      kept.dims[axis] = 1;
    }
    if (sum.axes && terms > 0 && is_known(all, g))
      CLC_TRY(give_constant(g->array, &kept, terms * number_of(g), g));
    else if (sum.axes)
      CLC_TRY(change(all, &clc_sum_operation, &sum, g));
    bool has_all = clc_shape_span(&kept, 0, kept.rank) == clc_shape_span(shape, 0, shape->rank);
    CLC_TRY(change(all, has_all ? &clc_reshape_operation : &clc_broadcast_operation, shape, g));
  }
  return type == to->type ? CLC_OK : change(all, &clc_cast_operation, &to->type, g);
}

/* Totals */

static total **place_of(const tape_pass *pass, lua_Integer id) {
  total **place =
      &pass->buckets[((uint64_t)id * 0x9e3779b97f4a7c15 >> 32) & (pass->bucket_count - 1)];
  while (*place && (*place)->of.id != id)
    place = &(*place)->next;
  return place;
}

static clc_status make_buckets(tape_pass *pass, size_t count) {
  total **buckets = CLC_TRY_ALLOC(calloc(count, sizeof(total *)));
  free((void *)pass->buckets);
  pass->buckets = buckets;
  pass->bucket_count = count;
  CLC_EACH (total, each, &pass->totals, link) {
    each->next = NULL;
    *place_of(pass, each->of.id) = each;
  }
  return CLC_OK;
}

static clc_status find_total(tape_pass *pass, const tape_source *source, total **out) {
  if (pass->totals.count == pass->bucket_count) CLC_TRY(make_buckets(pass, 4 * pass->bucket_count));
  total **place = place_of(pass, source->id);
  if (!*place) {
    *place = CLC_TRY_ALLOC(malloc(sizeof(total)));
    **place = (total){.of = *source};
    clc_list_append(&pass->totals, &(*place)->link);
  }
  *out = *place;
  (*out)->latest = &(*out)->sum;
  return CLC_OK;
}

static void clear_pieces(total *self) {
  while (self->piece_count)
    clear_tracked(&self->pieces[--self->piece_count].sum);
  self->latest = &self->sum;
}

static void remove_total(tape_pass *pass, total *self) {
  *place_of(pass, self->of.id) = self->next;
  clc_list_remove(&pass->totals, &self->link);
  clear_pieces(self);
  clear_tracked(&self->sum);
  free(self->pieces);
  free(self);
}

static void destroy_pass(void *object) {
  tape_pass *pass = object;
  CLC_EACH (total, each, &pass->totals, link)
    remove_total(pass, each);
  free((void *)pass->buckets);
}

tape_pass *new_pass(taping *all, clc_runtime *runtime) {
  static const clc_class pass_class = {CLC_INTERNAL, sizeof(tape_pass), 0, destroy_pass};
  CLC_AUTO tape_pass *pass = clc_new(runtime, &pass_class);
  if (!pass || make_buckets(pass, FIRST_BUCKETS)) return NULL;
  pass->all = all;
  return clc_retain(pass);
}

/* Left to itself, the host would compute a constant times a small array of the script's, such as
 * its labels, and upload that in every step. The array itself is uploaded only once. */
static void prefer_device(clc_array *node) {
  if (node->form != CLC_APPLIED || clc_record_of(node)->place) return;
  for (unsigned i = 0; i < node->input_count; i++) {
    const clc_array *input = node->inputs[i];
    if (input->form != CLC_CONSTANT && (input->form != CLC_STORED || input->count == 1)) return;
  }
  clc_record_of(node)->place = CLC_ON_DEVICE;
}

clc_status add_cotangent(tape_pass *pass, const tape_source *to, tracked *g) {
  total *self = NULL;
  if (to->is_on_device) prefer_device(g->array);
  CLC_TRY(conform(pass->all, to, g));
  CLC_TRY(find_total(pass, to, &self));
  return accumulate(pass->all, &self->sum, g);
}

clc_array *latest_sum(const tape_pass *pass, lua_Integer id) {
  const total *self = *place_of(pass, id);
  return self ? self->latest->array : NULL;
}

clc_array *any_sum(const tape_pass *pass) {
  const total *self = CLC_OWNER(pass->totals.last, total, link);
  return self ? self->latest->array : NULL;
}

clc_status evaluate_totals(tape_pass *pass) {
  CLC_AUTO_FREE clc_array **sums =
      CLC_TRY_ALLOC(calloc(pass->totals.count + 1, sizeof(clc_array *)));
  size_t count = 0;
  CLC_EACH (total, each, &pass->totals, link) {
    if (!each->sum.array) continue;
    if (count && sums[0]->engine != each->sum.array->engine) {
      CLC_TRY(clc_arrays_compute(sums, count));
      count = 0;
    }
    sums[count++] = each->sum.array;
  }
  return count ? clc_arrays_compute(sums, count) : CLC_OK;
}

/* Pieces */

/* The piece that begins at `start` along an axis, and is whole along the others; or NULL. */
static const piece *find_part(const total *self, unsigned axis, size_t start) {
  const clc_shape *shape = &self->of.shape;
  for (const piece *each = self->pieces; each < self->pieces + self->piece_count; each++) {
    const clc_slice *slices = each->slices.each;
    bool fits = axis < each->slices.count && slices[axis].start == start;
    for (unsigned i = 0; fits && i < each->slices.count; i++)
      fits = slices[i].stride == 1 && (i == axis || slices[i].count == shape->dims[i]);
    if (fits) return each;
  }
  return NULL;
}

/* Pieces that split the whole along an axis are joined, which fuses, and needs no zeros. */
static clc_status join_pieces(taping *all, total *self, unsigned axis) {
  const piece *found[MOST_PIECES];
  size_t count = 0, end = 0;
  while (count < self->piece_count && (found[count] = find_part(self, axis, end)))
    end += found[count++]->slices.each[axis].count;
  if (count < self->piece_count || end < self->of.shape.dims[axis]) return CLC_OK;

  tracked parts[MOST_PIECES];
  for (size_t i = 0; i < count; i++) {
    piece *part = &self->pieces[found[i] - self->pieces];
    clc_shape shape = self->of.shape;
    shape.dims[axis] = part->slices.each[axis].count;
    CLC_TRY(change(all, &clc_reshape_operation, &shape, &part->sum));
    parts[i] = part->sum;
  }
  TRACKED joined = {0};
  CLC_TRY(operate_tracked(all, &clc_concatenate_operation, parts, count, &(clc_concatenate){axis},
                          &joined));
  clear_pieces(self);
  return accumulate(all, &self->sum, &joined);
}

static clc_status write_pieces(taping *all, total *self) {
  for (unsigned axis = 0; self->piece_count > 1 && axis < self->of.shape.rank; axis++)
    CLC_TRY(join_pieces(all, self, axis));
  if (!self->piece_count) return CLC_OK;
  /* Together, so that they share their work. */
  clc_array *arrays[MOST_PIECES];
  for (size_t i = 0; i < self->piece_count; i++)
    arrays[i] = self->pieces[i].sum.array;
  if (self->piece_count > 1) CLC_TRY(clc_arrays_compute(arrays, self->piece_count));
  bool is_new = !self->sum.array;
  if (is_new) CLC_TRY(zeros_for(&self->of, arrays[0]->engine, &self->sum));
  for (size_t i = 0; i < self->piece_count; i++) {
    const piece *each = &self->pieces[i];
    TRACKED sum = {0};
    if (i || !is_new)
      CLC_TRY(operate_tracked(all, &clc_slice_operation, &self->sum, 1, &each->slices, &sum));
    CLC_TRY(accumulate(all, &sum, &each->sum));
    CLC_TRY(assign_slices(all, &self->sum, &each->slices, &sum));
  }
  clear_pieces(self);
  return CLC_OK;
}

static bool are_equal(const clc_slices *a, const clc_slices *b) {
  bool is_equal = a->count == b->count;
  for (const clc_slice *x = a->each, *y = b->each; is_equal && x < a->each + a->count; x++, y++)
    is_equal = x->start == y->start && x->count == y->count && x->stride == y->stride &&
               x->drop == y->drop;
  return is_equal;
}

clc_status add_piece(tape_pass *pass, const tape_source *to, const clc_slices *slices,
                     const tracked *g) {
  total *self = NULL;
  CLC_TRY(find_total(pass, to, &self));
  size_t i = 0;
  while (i < self->piece_count && !are_equal(&self->pieces[i].slices, slices))
    i++;
  if (i == MOST_PIECES) {
    CLC_TRY(write_pieces(pass->all, self));
    i = 0;
  }
  if (i == self->piece_count)
    CLC_TRY_ALLOC(CLC_APPEND(self->pieces, self->piece_count))->slices = *slices;
  self->latest = &self->pieces[i].sum;
  return accumulate(pass->all, &self->pieces[i].sum, g);
}

clc_status take_cotangent(tape_pass *pass, lua_Integer id, tracked *out) {
  total *self = *place_of(pass, id);
  if (!self) return CLC_OK;
  CLC_TRY(write_pieces(pass->all, self));
  *out = retain_tracked(&self->sum);
  remove_total(pass, self);
  return CLC_OK;
}

clc_status apply_entry(tape_pass *pass, const tape_entry *entry) {
  TRACKED g = {0};
  CLC_TRY(take_cotangent(pass, entry->id, &g));
  for (size_t i = entry->input_count; g.array && i--;) {
    const tape_source *source = &entry->inputs[i].source;
    if (!source->id) continue;
    TRACKED share = retain_tracked(&g);
    if (!i) clear_tracked(&g); /* so that a rule may write to it in place */
    if (entry->rule->share) CLC_TRY(entry->rule->share(pass, entry, i, &share));
    if (share.array) CLC_TRY(add_cotangent(pass, source, &share));
  }
  return CLC_OK;
}
