#include "core/memory/sub_buffer.h"

#include "core/runtime/discard.h"

#include <search.h>

static int compare(const void *left, const void *right) {
  const clc_sub_buffer *a = left, *b = right;
  if (a->parent != b->parent) return (uintptr_t)a->parent < (uintptr_t)b->parent ? -1 : 1;
  if (a->origin != b->origin) return a->origin < b->origin ? -1 : 1;
  return (a->nbytes > b->nbytes) - (a->nbytes < b->nbytes);
}

static void destroy(clc_sub_buffer *part) {
  tdelete(part, &part->context->sub_buffers, compare);
  clc_list_remove(&part->context->sub_buffers_by_age, &part->age_link);
  if (part->handle) clReleaseMemObject(part->handle);
  free(part);
}

static clc_status give_handle(clc_sub_buffer *part, cl_mem adopted) {
  cl_int code = adopted ? clRetainMemObject(adopted) : CL_SUCCESS;
  cl_mem handle = adopted
                      ? adopted
                      : clCreateSubBuffer(part->parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                          &(cl_buffer_region){part->origin, part->nbytes}, &code);
  if (!code) part->handle = handle;
  return CLC_CL(code, "cannot make the region");
}

clc_status clc_sub_buffer_get(clc_storage *storage, size_t origin, size_t nbytes, cl_mem adopted,
                              clc_sub_buffer **out) {
  clc_sub_buffer *fresh = CLC_TRY_ALLOC(malloc(sizeof *fresh));
  *fresh = (clc_sub_buffer){
      .parent = storage->handle, .origin = origin, .nbytes = nbytes, .context = storage->context};
  clc_sub_buffer **found = tsearch(fresh, &storage->context->sub_buffers, compare);
  if (!found || *found != fresh) free(fresh);
  if (!found) return CLC_FAIL_MEMORY();
  clc_sub_buffer *part = *found;
  if (!part->handle) clc_list_append(&part->context->sub_buffers_by_age, &part->age_link);
  clc_status status = part->handle ? CLC_OK : give_handle(part, adopted);
  if (status) {
    destroy(part);
    return status;
  }
  part->users++;
  *out = part;
  return CLC_OK;
}

static bool is_inside(size_t edge, const clc_sub_buffer *part) {
  return edge > part->origin && edge < part->origin + part->nbytes;
}

static clc_sub_buffer *find_cutter(const clc_sub_buffer *part) {
  if (!part->context->quirks.loses_cut_parts) return NULL;
  for (clc_link *link = part->age_link.next; link; link = link->next) {
    clc_sub_buffer *newer = CLC_OWNER(link, clc_sub_buffer, age_link);
    if (newer->parent == part->parent &&
        (is_inside(newer->origin, part) || is_inside(newer->origin + newer->nbytes, part)))
      return newer;
  }
  return NULL;
}

/* The driver's call is put off twice: until it will not block, and until nothing cuts the part. */
static void release_if_unused(void *data) {
  clc_list ready = {0};
  clc_list_append(&ready, &((clc_sub_buffer *)data)->link);
  while (ready.count) {
    clc_sub_buffer *part = CLC_OWNER(ready.first, clc_sub_buffer, link);
    clc_list_remove(&ready, &part->link);
    clc_sub_buffer *cutter = part->users ? NULL : find_cutter(part);
    if (cutter) clc_list_append(&cutter->waiting, &part->link);
    part->is_dropped = cutter;
    if (cutter || part->users) continue;
    CLC_EACH (clc_sub_buffer, older, &part->waiting, link) {
      clc_list_remove(&part->waiting, &older->link);
      clc_list_append(&ready, &older->link);
    }
    destroy(part);
  }
}

void clc_sub_buffer_drop(clc_sub_buffer *part) {
  if (--part->users || part->is_dropped) return;
  part->is_dropped = true;
  clc_discard(part->context, release_if_unused, part);
}
