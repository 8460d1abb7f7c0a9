#include "core/memory/host_memory.h"

#include "core/base/room.h"
#include "core/memory/pinned.h"
#include "core/runtime/pressure.h"

enum { PAGE = 4096, LARGEST_TYPE = 128 };

static void count_bytes(clc_host *host, size_t change) {
  host->object.runtime->host_bytes += change;
  host->object.runtime->weight += change;
}

static void destroy(void *object) {
  clc_host *host = object;
  if (host->free && !host->mapped) count_bytes(host, 0 - host->nbytes);
  if (host->free) host->free(host);
  clc_release(host->context);
  clc_release(host->type);
}

static const clc_class host_class = {CLC_HOST, sizeof(clc_host), 256, destroy, NULL};

clc_status clc_host_new(clc_runtime *runtime, const clc_type *type, size_t count, clc_host **out) {
  size_t nbytes = 0;
  CLC_TRY(clc_type_bytes(type, count, &nbytes));
  clc_host *host = CLC_TRY_ALLOC(clc_new(runtime, &host_class));
  host->type = clc_retain(type);
  host->count = count;
  host->nbytes = nbytes;
  *out = host;
  return CLC_OK;
}

static void free_plain(clc_host *host) {
  clc_system_free(host->block);
  clc_room_give_back(host->nbytes);
}

static clc_status allocate(clc_host *host, clc_context *pin_for) {
  if (pin_for && !pin_for->unified_memory && host->nbytes) {
    CLC_TRY(clc_pinned_allocate(host, pin_for));
  } else {
    size_t alignment = host->nbytes >= PAGE ? PAGE : LARGEST_TYPE;
    /* PoCL's buffers begin just after a page does. On some processors a copy to there from the
     * start of a page is three times slower, so memory for transfers begins in the middle. */
    size_t skipped = alignment == PAGE && (pin_for || host->staging) ? PAGE / 2 : 0;
    CLC_TRY(clc_room_take(host->nbytes));
    host->block = clc_system_allocate(alignment, skipped + host->nbytes + 1);
    if (!host->block) {
      clc_room_give_back(host->nbytes);
      return CLC_FAIL_AS(CLC_NO_MEMORY, "not enough host memory for %zu bytes", host->nbytes);
    }
    host->data = (char *)host->block + skipped;
    host->free = free_plain;
  }
  host->pinned = pin_for;
  return CLC_OK;
}

static clc_status give_memory(clc_host *host, clc_context *pin_for) {
  clc_runtime *runtime = host->object.runtime;
  CLC_TRY(CLC_RECLAIMING(runtime, allocate(host, pin_for)));
  count_bytes(host, host->nbytes);
  runtime->allocated += host->nbytes;
  return CLC_OK;
}

clc_status clc_host_create(clc_runtime *runtime, clc_context *pin_for, const clc_type *type,
                           size_t count, clc_host **out) {
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_host_new(runtime, type, count, &host));
  CLC_TRY(give_memory(host, pin_for));
  return CLC_GIVE(out, host);
}

clc_status clc_host_staging(clc_context *context, const clc_type *type, size_t count,
                            clc_host **out) {
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_host_new(context->object.runtime, type, count, &host));
  host->staging = host->object.hidden = true;
  if (clc_pinned_take_slot(host, context))
    count_bytes(host, host->nbytes);
  else
    CLC_TRY(give_memory(host, NULL));
  return CLC_GIVE(out, host);
}

clc_status clc_host_take_over(clc_runtime *runtime, const clc_type *type, size_t count, void *data,
                              void *block, void (*give_back)(clc_host *host), clc_host **out) {
  CLC_TRY(clc_host_new(runtime, type, count, out));
  clc_host *host = *out;
  host->staging = host->object.hidden = true;
  host->data = data;
  host->block = block;
  host->free = give_back;
  count_bytes(host, host->nbytes);
  runtime->allocated += host->nbytes;
  return CLC_OK;
}

void clc_host_free_block(clc_host *host) {
  free(host->block);
}
