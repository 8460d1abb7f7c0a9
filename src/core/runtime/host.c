#include "core/runtime/host.h"

#include "core/base/room.h"
#include "core/base/system.h"
#include "core/runtime/mapping.h"
#include "core/runtime/progress.h"
#include "core/runtime/sweep.h"

#include <stdlib.h>

enum { PAGE = 4096, LARGEST_TYPE = 128, SLOT_SIZE = 4096, SLOT_COUNT = 64 };

/* Memory of the driver's, mapped for as long as it lives. */
typedef struct {
  cl_command_queue queue;
  cl_mem handle;
  void *data;
} pin;

/* Pinning takes 2 ms, so a context's small transfers share one block. */
struct clc_slab {
  pin *memory;
  uint64_t free_slots;
};

static void free_pin(void *data) {
  pin *self = data;
  if (self->data && !clEnqueueUnmapMemObject(self->queue, self->handle, self->data, 0, NULL, NULL))
    clFinish(self->queue);
  if (self->handle) clReleaseMemObject(self->handle);
  free(self);
}

static clc_status make_pin(clc_context *context, size_t nbytes, pin **out) {
  CLC_TRY(clc_storage_check_size(context, nbytes));
  /* Nothing else runs on this queue, so mapping never waits for the script's commands. */
  cl_int code = CL_SUCCESS;
  if (!context->pin_queue)
    context->pin_queue =
        clCreateCommandQueue(context->handle, context->devices[0]->handle, 0, &code);
  CLC_TRY(CLC_CL(code, "cannot make a queue"));
  pin *self = calloc(1, sizeof *self);
  if (!self) return CLC_FAIL_MEMORY();
  self->queue = context->pin_queue;
  self->handle = clCreateBuffer(context->handle, CL_MEM_ALLOC_HOST_PTR, nbytes, NULL, &code);
  if (!code)
    self->data = clEnqueueMapBuffer(self->queue, self->handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                                    0, nbytes, 0, NULL, NULL, &code);
  if (code)
    clc_discard(context, free_pin, self);
  else
    *out = self;
  return CLC_CL(code, "cannot pin %zu bytes", nbytes);
}

static void count_bytes(clc_host *host, size_t change) {
  host->object.runtime->host_bytes += change;
  host->object.runtime->weight += change;
}

static void destroy(void *object) {
  clc_host *host = object;
  clc_mapping_end(host);
  if (host->free) {
    host->free(host);
    count_bytes(host, 0 - host->nbytes);
  }
  clc_release(host->context);
  clc_release(host->type);
}

static const clc_class host_class = {CLC_HOST, sizeof(clc_host), 256, destroy, NULL};

clc_status clc_host_new(clc_runtime *runtime, const clc_type *type, size_t count, clc_host **out) {
  size_t nbytes = 0;
  CLC_TRY(clc_type_bytes(type, count, &nbytes));
  clc_host *host = clc_new(runtime, &host_class);
  if (!host) return CLC_NO_MEMORY;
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

static void free_pinned(clc_host *host) {
  clc_discard(host->context, free_pin, host->block);
}

static void free_slot(clc_host *host) {
  struct clc_slab *slab = host->context->slab;
  size_t slot = (size_t)((char *)host->data - (char *)slab->memory->data) / SLOT_SIZE;
  slab->free_slots |= (uint64_t)1 << slot;
}

static clc_status allocate(clc_host *host, clc_context *pin_for) {
  if (pin_for && !pin_for->unified_memory && host->nbytes) {
    pin *memory = NULL;
    CLC_TRY(make_pin(pin_for, host->nbytes, &memory));
    host->block = memory;
    host->data = memory->data;
    host->context = clc_retain(pin_for);
    host->free = free_pinned;
  } else {
    size_t alignment = host->nbytes >= PAGE ? PAGE : LARGEST_TYPE;
    /* PoCL's buffers begin just after a page does. On some processors a copy to there from the
     * start of a page is three times slower, so memory for transfers begins in the middle. */
    size_t skipped = alignment == PAGE && (pin_for || host->staging) ? PAGE / 2 : 0;
    CLC_TRY(clc_room_take(host->nbytes));
    host->block = clc_system_allocate(alignment, skipped + host->nbytes + 1);
    if (!host->block) {
      clc_room_give_back(host->nbytes);
      (void)CLC_FAIL("not enough host memory for %zu bytes", host->nbytes);
      return CLC_NO_MEMORY;
    }
    host->data = (char *)host->block + skipped;
    host->free = free_plain;
  }
  host->pinned = pin_for;
  return CLC_OK;
}

static clc_status give_memory(clc_host *host, clc_context *pin_for) {
  clc_runtime *runtime = host->object.runtime;
  clc_status status = allocate(host, pin_for);
  for (int stage = 0; status && clc_runtime_reclaim(runtime, status, &stage);)
    status = allocate(host, pin_for);
  CLC_TRY(status);
  count_bytes(host, host->nbytes);
  runtime->allocated += host->nbytes;
  return CLC_OK;
}

clc_status clc_host_create(clc_runtime *runtime, clc_context *pin_for, const clc_type *type,
                           size_t count, clc_host **out) {
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_host_new(runtime, type, count, &host));
  CLC_TRY(give_memory(host, pin_for));
  *out = clc_retain(host);
  return CLC_OK;
}

/* Makes the slab on first use, where it helps. */
static bool has_free_slot(clc_context *context) {
  if (!context->slab && context->quirks.stages_transfers && !context->running_jobs) {
    context->slab = calloc(1, sizeof *context->slab);
    if (context->slab && !make_pin(context, (size_t)SLOT_SIZE * SLOT_COUNT, &context->slab->memory))
      context->slab->free_slots = UINT64_MAX;
  }
  return context->slab && context->slab->free_slots;
}

static void give_slot(clc_host *host, clc_context *context) {
  struct clc_slab *slab = context->slab;
  size_t slot = (size_t)__builtin_ctzll(slab->free_slots);
  slab->free_slots &= ~((uint64_t)1 << slot);
  host->data = (char *)slab->memory->data + slot * SLOT_SIZE;
  host->context = clc_retain(context);
  host->pinned = true;
  host->free = free_slot;
  count_bytes(host, host->nbytes);
}

clc_status clc_host_staging(clc_context *context, const clc_type *type, size_t count,
                            clc_host **out) {
  CLC_AUTO clc_host *host = NULL;
  CLC_TRY(clc_host_new(context->object.runtime, type, count, &host));
  host->staging = host->object.hidden = true;
  if (host->nbytes <= SLOT_SIZE && has_free_slot(context))
    give_slot(host, context);
  else
    CLC_TRY(give_memory(host, NULL));
  *out = clc_retain(host);
  return CLC_OK;
}

void clc_slab_free(clc_context *context) {
  if (context->slab && context->slab->memory) free_pin(context->slab->memory);
  free(context->slab);
}

/* The storage is idle, and sharing it made this queue. So the wait is for the copy alone. */
static cl_int read_shared(const clc_storage *storage, size_t nbytes, void *into) {
  return clEnqueueReadBuffer(storage->context->setup_queue->handle, storage->handle, CL_TRUE, 0,
                             nbytes, into, 0, NULL, NULL);
}

void clc_host_test_sharing(clc_host *host) {
  clc_storage *storage = host->sharer;
  /* A GPU has caches even where it does not copy. A busy CPU would keep the reads waiting. */
  if (storage->sharing_tested || !storage->context->on_cpu || host->object.runtime->busy.count)
    return;
  storage->sharing_tested = true;
  unsigned char *first = host->data, seen = 0;
  if (read_shared(storage, 1, &seen)) return; /* a driver may copy at the first use */
  *first ^= 0xFF;
  storage->in_place = !read_shared(storage, 1, &seen) && seen == *first;
  *first ^= 0xFF;
}

clc_status clc_host_refresh(clc_host *host) {
  clc_storage *storage = host->sharer;
  if (!storage || !host->device_newer) return CLC_OK;
  if (storage->in_place || clc_storage_in_use(storage)) return CLC_OK;
  CLC_TRY(CLC_CL(read_shared(storage, storage->nbytes, host->data),
                 "cannot update the shared host array"));
  host->device_newer = false;
  clc_host_test_sharing(host);
  return CLC_OK;
}

static const char *obstacle(clc_host *host, bool change) {
  if (host->writers) return "a pending transfer fills it";
  if (change && host->readers) return "a pending transfer uses it";
  if (host->sharer && clc_storage_in_use(host->sharer))
    return "a pending command uses the buffer that shares it";
  return NULL;
}

clc_status clc_host_access(clc_host *host, bool change) {
  if (change && host->read_only) return CLC_FAIL("the host array is mapped for reading only");
  if (obstacle(host, change)) {
    clc_progress(host->object.runtime);
    const char *reason = obstacle(host, change);
    if (reason)
      return CLC_FAIL("cannot %s the host array while %s: wait for that first",
                      change ? "change" : "read", reason);
  }
  if (host->sharer) CLC_TRY(clc_host_refresh(host));
  host->host_newer |= change;
  return CLC_OK;
}
