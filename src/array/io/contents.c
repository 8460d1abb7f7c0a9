#include "array/io/contents.h"

#include "array/graph/view.h"
#include "core/memory/host_memory.h"

clc_status clc_contents_add(clc_contents *contents, const char *name, clc_member **out) {
  *out = CLC_APPEND(contents->members, contents->count);
  if (!*out) return CLC_NO_MEMORY;
  return name ? clc_copy_text(name, SIZE_MAX, &(*out)->name) : CLC_OK;
}

clc_status clc_contents_take(clc_contents *contents, clc_dtype type, const clc_shape *shape,
                             void *block) {
  clc_member *member = CLC_APPEND(contents->members, contents->count);
  if (!member) return free(block), CLC_NO_MEMORY;
  clc_member_describe(member, type, shape);
  member->elements = member->block = block;
  return CLC_OK;
}

void clc_member_drop_elements(clc_member *member) {
  free(member->block);
  clc_release(member->holder);
  member->elements = member->block = member->holder = NULL;
}

void clc_contents_free(clc_contents *contents) {
  for (size_t i = 0; i < contents->count; i++) {
    clc_member *member = &contents->members[i];
    free(member->name);
    clc_member_drop_elements(member);
    clc_text_free(&member->list);
    free(member->refusal);
  }
  free(contents->members);
  clc_text_free(&contents->names);
  clc_text_free(&contents->metadata);
  *contents = (clc_contents){0};
}

void clc_member_describe(clc_member *member, clc_dtype type, const clc_shape *shape) {
  member->npy = (clc_npy){type, *shape, .count = 1};
  for (unsigned axis = 0; axis < shape->rank; axis++)
    member->npy.count *= shape->dims[axis];
}

static void release_holder(clc_host *host) {
  clc_release(host->block);
}

clc_status clc_member_upload(clc_engine *engine, clc_member *member, clc_array **out) {
  const clc_npy *npy = &member->npy;
  CLC_AUTO clc_host *elements = NULL;
  CLC_TRY(clc_host_take_over(engine->context->object.runtime, clc_dtype_stored(npy->type),
                             npy->count, member->elements,
                             member->holder ? member->holder : member->block,
                             member->holder ? release_holder : clc_host_free_block, &elements));
  member->elements = member->block = member->holder = NULL;
  if (!npy->fortran_order) return clc_array_upload(engine, npy->type, &npy->shape, elements, out);
  /* The two parts of a complex number lie side by side in either order. */
  clc_permutation axes;
  unsigned reversed = npy->shape.rank - npy->is_complex;
  clc_shape stored = npy->shape;
  for (unsigned axis = 0; axis < stored.rank; axis++) {
    axes.from[axis] = axis < reversed ? reversed - 1 - axis : axis;
    stored.dims[axis] = npy->shape.dims[axes.from[axis]];
  }
  CLC_AUTO clc_array *transposed = NULL;
  CLC_TRY(clc_array_upload(engine, npy->type, &stored, elements, &transposed));
  return clc_operate_on(&clc_transpose_operation, transposed, &axes, out);
}
