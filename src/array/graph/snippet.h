/* A script's own code, as the tail of a function that the generator names: an OpenCL C expression,
 * or a function that has been compiled from Lua. */
#pragma once

#include "array/graph/array.h"

struct clc_snippet {
  clc_object object;
  clc_dtype type;
  clc_text head; /* what that function needs before it, which may be repeated */
  clc_text tail; /* "(float x, float y) { return ...; }" */
  bool is_plain; /* so simple that it is sure to compile; see plain_code.h */
  unsigned cost; /* the instructions that it takes, roughly */
  char sign;     /* of a pair: '+' or '*' if that is all that it does, else 0 */

  /* Of one from Lua. After its operands it takes a pointer to each of some whole arrays, one for
   * each result after the first, and if it `checks` the record of core/runtime/faults.h. */
  char name[48];
  unsigned whole_count, more_results;
  clc_dtype more_types[CLC_MAX_OPERANDS];
  bool checks;
  bool may_loop; /* for as long as its operands say, so it must never get what a fault has left */
  /* It has such parameters, or loops or effects. So it is called only for elements that exist, and
   * never for the spare lanes of a vector. */
  bool is_call;
  /* If not 0, it takes so many operands as vectors of a CPU's lanes, and gives such vectors. The
   * number of the last lane that counts then comes before the record. */
  unsigned vector_count;
};

/* With its text still empty. */
clc_snippet *clc_snippet_new(clc_runtime *runtime);

/* An error unless the code is one expression, and the names are names. */
clc_status clc_snippet_create(clc_engine *engine, const char *code, const char *const *names,
                              const clc_dtype *types, unsigned count, clc_dtype type,
                              clc_snippet **out);

/* The same for code that combines a and b of one type, in which a narrow float stands for float. */
clc_status clc_snippet_of_pair(clc_engine *engine, const char *code, clc_dtype type,
                               clc_snippet **out);

/* Appends its function, with the name `name` and `suffix`. */
void clc_snippet_write(const clc_snippet *snippet, const char *name, const char *suffix,
                       clc_text *out);

/* How many of an element-wise node's inputs broadcast. It reads the others as whole arrays. */
static inline unsigned clc_node_operands(const clc_array *node) {
  return node->input_count - (node->snippet ? node->snippet->whole_count : 0);
}
