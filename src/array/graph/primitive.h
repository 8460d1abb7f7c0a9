/* A primitive is an operation with kernels of its own. The graph needs only this much of it; the
 * table of them all is primitives/table.h. */
#pragma once

#include "array/graph/array.h"

enum { CLC_MAX_INPUTS = 4 };

/* What a script asks of a primitive. */
typedef struct {
  clc_engine *engine;
  clc_dtype type;
  clc_shape shape;
  clc_array *inputs[CLC_MAX_INPUTS];
  clc_number parameters[CLC_MAX_PARAMETERS];
  struct clc_snippet *snippet;
} clc_request;

/* Its results. `describe` gets one, like the first argument. */
typedef struct {
  unsigned count;
  clc_dtype types[2];
  clc_shape shapes[2];
  size_t index_bound; /* of the first; see array.h */
} clc_results;

/* An input when the primitive runs: the elements of `stored` at `layout`. */
typedef struct {
  const clc_array *stored;
  clc_shape shape;
  size_t count;
  clc_layout layout;
} clc_input;

typedef struct {
  clc_engine *engine;
  const clc_number *parameters;
  const struct clc_snippet *snippet;
  clc_dtype type; /* of the first result */
  clc_input inputs[CLC_MAX_INPUTS];
  clc_array *outputs[2];           /* stored, uninitialised, and not empty; a second may be NULL */
  const struct clc_finish *finish; /* in place of those, if it fuses; see eval/launch.h */
} clc_call;

typedef struct clc_primitive {
  /* A letter for each argument from Lua:
   *   a  an input            o  one that may be nil, after all the others
   *   i  an integer          l  an array that the result is like, but which is no input
   *   t  the result's type   n  a number of that type   c  code that combines two of those
   *   w  an array that it changes, in place of having a result
   * Integers and numbers become the parameters, in their order. */
  const char *arguments;
  /* Optional. Every error of shape or type is raised here. */
  clc_status (*describe)(const clc_request *request, clc_results *results);
  clc_status (*launch)(const clc_call *call);
  /* Optional: whether it reads this input where it lies. Others are row-major from the start of
   * their storage. */
  bool (*reads_view)(const clc_array *node, const clc_array *view);
  /* Optional: whether it will hand its elements to generated code, which works on and stores them.
   */
  bool (*fuses)(const clc_array *node);
} clc_primitive;

/* `out[1]` is set for a second result. The caller releases what is in `out` after a failure too. */
clc_status clc_array_primitive(const clc_primitive *primitive, const clc_request *request,
                               clc_array *out[2]);
