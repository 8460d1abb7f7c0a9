#include "core/memory/pinned.h"

#include "core/memory/allocate.h"
#include "core/runtime/discard.h"

enum { SLOT_SIZE = 4096, SLOT_COUNT = 64 };

/* Memory of the driver's, mapped for as long as it lives. */
typedef struct {
  cl_command_queue queue;
  cl_mem handle;
  void *data;
} pin;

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
  CLC_TRY_CL(code, "cannot make a queue");
  pin *self = CLC_TRY_ALLOC(calloc(1, sizeof *self));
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

static void free_pinned(clc_host *host) {
  clc_discard(host->context, free_pin, host->block);
}

clc_status clc_pinned_allocate(clc_host *host, clc_context *context) {
  pin *memory = NULL;
  CLC_TRY(make_pin(context, host->nbytes, &memory));
  host->block = memory;
  host->data = memory->data;
  host->context = clc_retain(context);
  host->free = free_pinned;
  return CLC_OK;
}

/* Pinning takes 2 ms, so a context's small transfers share one block. */
struct clc_slab {
  clc_object object;
  pin *memory;
  uint64_t free_slots;
};

static void destroy_slab(void *object) {
  struct clc_slab *slab = object;
  if (slab->memory) free_pin(slab->memory);
}

static const clc_class slab_class = {CLC_INTERNAL, sizeof(struct clc_slab), 0, destroy_slab};

static void free_slot(clc_host *host) {
  struct clc_slab *slab = host->context->slab;
  size_t slot = (size_t)((char *)host->data - (char *)slab->memory->data) / SLOT_SIZE;
  slab->free_slots |= (uint64_t)1 << slot;
}

bool clc_pinned_take_slot(clc_host *host, clc_context *context) {
  if (host->nbytes > SLOT_SIZE) return false;
  struct clc_slab *slab = context->slab;
  if (!slab && context->quirks.stages_transfers && !context->running_jobs) {
    slab = context->slab = clc_new(NULL, &slab_class);
    if (slab && !make_pin(context, (size_t)SLOT_SIZE * SLOT_COUNT, &slab->memory))
      slab->free_slots = UINT64_MAX;
  }
  if (!slab || !slab->free_slots) return false;
  size_t slot = (size_t)__builtin_ctzll(slab->free_slots);
  slab->free_slots &= ~((uint64_t)1 << slot);
  host->data = (char *)slab->memory->data + slot * SLOT_SIZE;
  host->context = clc_retain(context);
  host->pinned = true;
  host->free = free_slot;
  return true;
}
