/* A backward pass: the cotangent so far of each value, by its id. It owns those arrays, and belongs
 * to the thread that runs the Lua state. What it computes is recorded on the tapes that are open.
 */
#pragma once

#include "lua/array/tape_entries.h"

typedef struct tape_pass {
  clc_object object;
  taping *all;
  clc_list totals;
  struct total **buckets;
  size_t bucket_count; /* a power of two */
} tape_pass;

/* NULL, with the error set, if there is no memory. */
tape_pass *new_pass(taping *all, clc_runtime *runtime);

/* Adds to the cotangent of a value. It first gives `g` the type and the shape of that. */
clc_status add_cotangent(tape_pass *pass, const tape_source *to, tracked *g);

/* Adds to a slice of it, later. A loop that reads the same slice each time writes it once. */
clc_status add_piece(tape_pass *pass, const tape_source *to, const clc_slices *slices,
                     const tracked *g);

/* The array that the latest of those has made, borrowed; or NULL. */
clc_array *latest_sum(const tape_pass *pass, lua_Integer id);

/* The same of any value. */
clc_array *any_sum(const tape_pass *pass);

/* The whole cotangent of a value, which the pass then forgets. `out` stays empty if it has none. */
clc_status take_cotangent(tape_pass *pass, lua_Integer id, tracked *out);

/* Evaluates the totals, so that what they were computed from can go. */
clc_status evaluate_totals(tape_pass *pass);

/* Hands the cotangent of an entry's result on to its inputs. */
clc_status apply_entry(tape_pass *pass, const tape_entry *entry);

/* An element-wise operation, as by operate_tracked. Arithmetic on numbers and on constants that are
 * not differentiated is done at once, so that the 1 that a pass begins with costs no launch. */
clc_status combine(taping *all, clc_op op, const tracked *operands, tracked *out);

/* Shares `g` evenly among the elements of `a` along some axes that are equal to the result. */
clc_status share_evenly(taping *all, const tracked *a, const tracked *result, unsigned axes,
                        tracked *g);

/* Replaces a value by an operation of it. */
static inline clc_status change(taping *all, const clc_operation *operation, const void *attributes,
                                tracked *value) {
  return operate_tracked(all, operation, value, 1, attributes, value);
}

static inline clc_status assign_slices(taping *all, tracked *target, const clc_slices *slices,
                                       const tracked *value) {
  return operate_tracked(all, &clc_assign_operation, (tracked[]){*target, *value}, 2, slices,
                         target);
}

static inline clc_status zeros_for(const tape_source *source, clc_engine *engine, tracked *out) {
  return clc_array_constant(engine, source->type, &source->shape, (clc_number){0}, &out->array);
}
