/* An array's value: a node of the lazy graph. It holds its engine and its inputs.
 *
 * A value never changes, but its form may: evaluation turns any node into a stored one in place,
 * and lets go of the inputs. Only the holder of the one reference may write to the storage (see
 * clc_array_own). Here axes and indices count from 0, and strides are in elements. */
#pragma once

#include "array/dtype.h"
#include "array/engine.h"
#include "core/buffer.h"

typedef struct {
  unsigned rank; /* 0 for a single value */
  size_t dims[CLC_MAX_RANK];
} clc_shape;

/* Where each element lies in a row-major sequence. */
typedef struct {
  int64_t offset, strides[CLC_MAX_RANK];
} clc_layout;

typedef enum {
  CLC_STORED,   /* in `buffer`, row-major from its start */
  CLC_CONSTANT, /* `number` everywhere */
  CLC_POSITION, /* each element is its own row-major position */
  CLC_VIEW,     /* the elements of inputs[0] at `layout` */
  CLC_APPLIED,  /* `op` of the inputs, which broadcast */
  CLC_REDUCED,  /* `op` of inputs[0] along `axis` */
} clc_form;

enum { CLC_MAX_INPUTS = 16 };

struct clc_array {
  clc_object object;
  clc_engine *engine;
  clc_dtype type;
  clc_shape shape;
  size_t count;

  /* The rest is the graph's own. */
  clc_form form;
  int op, axis;
  bool weak; /* a Lua number, which takes its type from the other operands */
  clc_buffer *buffer;
  clc_number number;
  size_t divisor; /* of a mean; else 0 */
  clc_layout layout;
  struct clc_snippet *snippet; /* the script's own code, if that is the op */
  clc_array *inputs[CLC_MAX_INPUTS];
  unsigned input_count;
  clc_list views; /* of this array */
  clc_link view_link;
  unsigned load;     /* at least the size of the graph under it */
  size_t reach;      /* the most stored elements that it reads from one array */
  bool due;          /* chosen by clc_array_trim */
  uint64_t age;      /* greater than that of its inputs */
  uint64_t fused_in; /* the evaluation that first computed it without storing it, or 0 */
  unsigned folds;    /* how many reductions have computed it */
  uint64_t mark;     /* of the latest walk to reach it, and its place in that walk */
  unsigned place;
};

static inline clc_shape clc_shape_1d(size_t count) {
  return (clc_shape){1, {count}};
}

bool clc_shape_equal(const clc_shape *a, const clc_shape *b);

/* The shape that both broadcast to, or an error that shows both. `out` may be either. */
clc_status clc_shape_broadcast(const clc_shape *a, const clc_shape *b, clc_shape *out);

/* For messages: clc_shape_text(&shape).text is "{2, 3}". */
typedef struct {
  char text[CLC_MAX_RANK * 22 + 3];
} clc_shape_words;
clc_shape_words clc_shape_text(const clc_shape *shape);

/* A stored array, uninitialised, for its maker to fill. */
clc_status clc_array_create(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_array **out);

/* A stored array with the elements of `data`, a staging array of the stored type. */
clc_status clc_array_upload(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_host *data, clc_array **out);

/* Lazy arrays: one value everywhere (a NULL shape has rank 0), and the longs 0, 1, 2... */
clc_status clc_array_constant(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                              clc_number number, clc_array **out);
clc_status clc_array_positions(clc_engine *engine, const clc_shape *shape, clc_array **out);

/* Enqueues what it takes for clc_array_buffer to have the elements. May wait. */
clc_status clc_array_evaluate(clc_array *array);

/* The same, except that a view of stored elements stays as it is. May wait. */
clc_status clc_array_compute(clc_array *array);

/* Evaluates the older part of a graph that has grown too large. Every array that the script gets
 * passes through here, which bounds the depth of all graphs. May wait. */
clc_status clc_array_trim(clc_array *array);

/* Borrowed storage with the elements row-major from its start, or NULL if the array needs
 * evaluating. It may be longer than the array, and is not NULL for an evaluated empty one. */
clc_buffer *clc_array_buffer(const clc_array *array);

/* Makes `*array` stored, and safe for the holder of that reference to write to; replaces it by a
 * copy if others depend on it. Take references to the operands of the write first. May wait. */
clc_status clc_array_own(clc_array **array);

/* All the elements, on the host. `*reading` is one of a memo's `reads`: once that is set, `array`
 * is ignored, and `*data` lasts as long as the memo. May wait. */
clc_status clc_array_read(clc_array *array, clc_event **reading, const void **data);
