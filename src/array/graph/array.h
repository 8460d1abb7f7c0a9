/* An array's value: a node of the lazy graph. It holds its engine and its inputs.
 *
 * A value never changes, but its form may: evaluation turns any node into a stored one in place,
 * and lets go of the inputs. Only the holder of the one reference may write to the storage (see
 * eval/assign.h). Here axes and indices count from 0, and strides are in elements. */
#pragma once

#include "array/base/engine.h"
#include "array/base/layout.h"

typedef enum {
  CLC_STORED,    /* in `buffer` or `host` or both, row-major from the start */
  CLC_CONSTANT,  /* `number` everywhere */
  CLC_POSITION,  /* each element is its own row-major position */
  CLC_VIEW,      /* the elements of inputs[0] at `layout` */
  CLC_ROLLED,    /* inputs[0], moved up `axis` by `shift`, and wrapped around */
  CLC_JOINED,    /* the inputs, one after another along `axis` */
  CLC_PATCHED,   /* inputs[0], with inputs[1] over the box that begins at `corner` */
  CLC_GATHERED,  /* inputs[0], with the other inputs as indices along its first axes */
  CLC_APPLIED,   /* the element-wise `operation` of the inputs, which broadcast */
  CLC_REDUCED,   /* `operation` of inputs[0] along `axes` */
  CLC_PRIMITIVE, /* the first result of an `operation` that has kernels of its own */
  CLC_RESULT,    /* result number `result` of the primitive inputs[0] */
  CLC_UNROUTED   /* `operation`, until evaluation chooses which other nodes will compute it */
} clc_form;

enum { CLC_MAX_OPERANDS = 16 }; /* of an element-wise operation */

typedef struct clc_operation clc_operation;
typedef struct clc_snippet clc_snippet;

struct clc_array {
  clc_object object;
  clc_engine *engine;
  clc_shape shape;
  size_t count;
  clc_dtype type;
  bool weak;          /* a Lua number, which takes its type from the other operands */
  bool fits_float;    /* its elements are known to be integers that a float holds */
  size_t index_bound; /* if not 0, every element is a valid index along an axis this long */

  /* How it is computed. Being stored takes only the inputs and `prepared` away. */
  clc_form form;
  unsigned input_count;
  clc_array **inputs, *few_inputs[3];
  const clc_operation *operation;
  clc_snippet *snippet;        /* the script's own code, if it has any */
  void *attributes, *prepared; /* of a primitive; see operation.h */
  union {
    clc_layout layout;
    size_t corner[CLC_MAX_RANK];
    unsigned result;
    struct {
      clc_number number;   /* also the identity of a reduction */
      unsigned axis, axes; /* the latter has a bit for each */
      size_t shift;
    };
  };

  clc_buffer *buffer;
  clc_elements *host; /* all of them if there is no buffer; else any that have been read */
  /* Kept for a loop that uses it again: the `sums` of a mask (primitives/pick.c), or NULL; and with
   * those how many it picks. Of integers, `tally` is the bins that they need, or 0 if unknown, and
   * `sums` may have them sorted (lib/array/counting.lua). */
  clc_array *sums;
  size_t tally;
  struct clc_builds *builds; /* that have to succeed for the elements to be right; or NULL */

  /* Its uses. The two lists and the count of references depend on when the collector has run, so
   * they never decide which kernels compute a value. */
  unsigned consumers;  /* made of it, and not stored since */
  clc_list selections; /* the views and gathers that have it as their first input */
  clc_list results;    /* the later results of a primitive */
  clc_link use_link;   /* in one of those lists of inputs[0] */
};

static inline size_t clc_array_bytes(const clc_array *array) {
  return array->count * clc_dtypes[array->type].size;
}

/* All its elements, if they are in the host's memory; else NULL. */
static inline char *clc_array_on_host(const clc_array *array) {
  return array->host && array->host->count == array->count ? array->host->data : NULL;
}

/* A stored array, uninitialised, for its maker to fill. Finalisers may run inside. */
clc_status clc_array_create(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_array **out);

/* The same in the host's memory. No finaliser runs inside. */
clc_status clc_array_create_on_host(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                                    clc_array **out);

/* Uploads a stored array that has no buffer yet. Finalisers may run inside. */
clc_status clc_array_have_buffer(clc_array *stored);

/* A stored array with the elements of `data`, a staging array of the stored type. A small one stays
 * on the host. */
clc_status clc_array_upload(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                            clc_host *data, clc_array **out);

/* For a new array of ints or longs that will never be written. If it is small, it is not uploaded
 * while an equal one is still on the device. */
void clc_array_make_table(clc_array *array);

/* Lazy arrays: one value everywhere (a NULL shape has rank 0), and the longs 0, 1, 2... */
clc_status clc_array_constant(clc_engine *engine, clc_dtype type, const clc_shape *shape,
                              clc_number number, clc_array **out);
clc_status clc_array_positions(clc_engine *engine, const clc_shape *shape, clc_array **out);

/* The stored array that has the elements row-major from its start, borrowed, or NULL if the array
 * needs evaluating. It may be longer. */
clc_array *clc_array_stored(const clc_array *array);
