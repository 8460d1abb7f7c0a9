/* An array's value: a node of the lazy graph. It holds its engine and its inputs.
 *
 * A value never changes, but its form may: evaluation turns any node into a stored one in place,
 * and lets go of the inputs. Only the holder of the one reference may write to the storage (see
 * eval/assign.h). Here axes and indices count from 0, and strides are in elements. */
#pragma once

#include "array/base/engine.h"
#include "array/base/layout.h"

typedef enum {
  CLC_STORED,    /* in `buffer`, row-major from its start */
  CLC_CONSTANT,  /* `number` everywhere */
  CLC_POSITION,  /* each element is its own row-major position */
  CLC_VIEW,      /* the elements of inputs[0] at `layout` */
  CLC_ROLLED,    /* inputs[0], moved up `axis` by `shift`, and wrapped around */
  CLC_JOINED,    /* the inputs, one after another along `axis` */
  CLC_PATCHED,   /* inputs[0], with inputs[1] over the box that begins at `corner` */
  CLC_GATHERED,  /* inputs[0], with the other inputs as indices along its first axes */
  CLC_APPLIED,   /* `op` of the inputs, which broadcast */
  CLC_REDUCED,   /* `op` of inputs[0] along `axes`, which are left with length 1 */
  CLC_PRIMITIVE, /* the first result of `primitive` */
  CLC_SECOND,    /* the second result of the primitive inputs[0] */
} clc_form;

/* What a graph that grew too deep was found to be; see eval/trim.c. */
typedef enum { CLC_NO_LOOP, CLC_ELEMENTWISE_LOOP, CLC_REGULAR_LOOP } clc_loop;

enum { CLC_MAX_OPERANDS = 16, CLC_MAX_PARAMETERS = 8 };

struct clc_array {
  clc_object object;
  clc_engine *engine;
  clc_shape shape;
  size_t count;
  size_t index_bound; /* if not 0, every element is a valid index along an axis this long */

  /* What it is. Being stored takes only the inputs away. */
  clc_dtype type;
  clc_form form;
  int op;
  unsigned input_count;
  union {
    clc_layout layout;
    size_t corner[CLC_MAX_RANK];
    clc_number parameters[CLC_MAX_PARAMETERS];
    struct {
      clc_number number;   /* also the identity of a reduction */
      unsigned axis, axes; /* the latter has a bit for each */
      size_t shift;
    };
  };
  struct clc_snippet *snippet; /* the script's own code, if it has any */
  const struct clc_primitive *primitive;
  clc_array **inputs, *few_inputs[3];

  clc_buffer *buffer;
  struct {
    bool is_wanted;
    clc_form form;
    unsigned input_count;
  } loan;                    /* see clc_node_end_loan */
  bool weak;                 /* a Lua number, which takes its type from the other operands */
  bool fits_float;           /* its elements are known to be integers that a float holds */
  struct clc_builds *builds; /* that have to succeed for the elements to be right; or NULL */

  /* How it is used. `selections`, `second` and the count of references depend on when the collector
   * has run, so they never decide which kernels compute a value. */
  clc_list selections; /* the views and gathers that have it as their first input */
  clc_link selection_link;
  clc_link lazy_link; /* in engine->lazy, while it has inputs */
  clc_array *second;  /* of a primitive; not owned */
  unsigned consumers; /* made of it, and not stored since */
  unsigned depth;     /* at least that of the graph under it */
  size_t reach;       /* the bytes of the largest stored array under it, or more */
  uint64_t age;       /* greater than that of its inputs */
  uint64_t mark;      /* of the latest survey to reach it, and its place in that survey */
  unsigned place;
  clc_loop loop;     /* of the graph that it comes from */
  bool was_computed; /* by an evaluation that did not keep it */
  bool is_operand;   /* a view that one primitive has to itself; see clc_node_depends_on_order */
};

static inline size_t clc_array_bytes(const clc_array *array) {
  return array->count * clc_dtypes[array->type].size;
}

/* A stored array, uninitialised, for its maker to fill. Finalisers may run inside. */
clc_status clc_array_create(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_array **out);

/* A stored array with the elements of `data`, a staging array of the stored type. */
clc_status clc_array_upload(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_host *data, clc_array **out);

/* Lazy arrays: one value everywhere (a NULL shape has rank 0), and the longs 0, 1, 2... */
clc_status clc_array_constant(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                              clc_number number, clc_array **out);
clc_status clc_array_positions(clc_engine *engine, const clc_shape *shape, clc_array **out);

/* The stored array that has the elements row-major from its start, borrowed, or NULL if the array
 * needs evaluating. It may be longer. */
clc_array *clc_array_stored(const clc_array *array);
