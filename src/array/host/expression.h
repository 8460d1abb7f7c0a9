/* A lazy element-wise expression as a list of the host's loops, with inputs before their uses. */
#pragma once

#include "array/base/thresholds.h"
#include "array/host/loops.h"
#include "array/host/source.h"

typedef struct {
  const clc_array *node; /* that it gives the value of, if any */
  clc_lane lane;
  unsigned size;
  clc_host_loop *loop; /* NULL for a source */
  unsigned inputs[3];
  clc_op paired; /* what it may be the first of a pair as, or CLC_OP_COUNT; see loops.h */
  bool is_dead;  /* it has become that */
  int fraction_bits;
  clc_source source; /* with a stride for each axis of the expression */
  clc_number constant;

  /* While it runs */
  char *scratch;
  clc_rows rows;
  bool is_ready; /* for every block */
} clc_host_instr;

/* An expression is computed when its terms pass the limit, so each of its operands is within it. A
 * term takes this many instructions if it has casts on all sides. */
enum { CLC_MOST_HOST_INSTRS = 6 * (CLC_MAX_OPERANDS / 2) * (CLC_MOST_HOST_TERMS + 1) };

typedef struct {
  clc_shape shape;
  unsigned count;
  clc_host_instr instrs[CLC_MOST_HOST_INSTRS];
} clc_expression;

/* Returns the instruction for `root`, which broadcasts to the shape. All the nodes under it are
 * sources, views of those, or lazy element-wise nodes. */
unsigned clc_expression_add(clc_expression *self, const clc_array *root);

/* Returns an instruction for the value of another in `lane`. */
unsigned clc_expression_cast(clc_expression *self, unsigned instr, clc_lane lane);

/* The lane in which the ops of a type are computed. */
clc_lane clc_computed_lane(clc_dtype type);

/* The lane for a mixed operation (graph/mixed.h); or CLC_LANE_COUNT if it is not one. */
clc_lane clc_mixed_lane(const clc_array *node);

unsigned clc_lane_size(clc_lane lane);
