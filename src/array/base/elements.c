#include "array/base/elements.h"

#include "array/base/thresholds.h"
#include "core/base/room.h"
#include "core/base/system.h"

/* Rounds the size up to that of its class. */
static unsigned class_of(size_t *nbytes) {
  unsigned shift = 61 - (unsigned)__builtin_clzll(*nbytes - 1);
  size_t steps = ((*nbytes - 1) >> shift) + 1;
  *nbytes = steps << shift;
  return 4 * shift + (unsigned)steps - 5;
}

static void count_bytes(clc_runtime *runtime, size_t change) {
  runtime->host_bytes += change;
  runtime->weight += CLC_HOST_BYTE_WEIGHT * change;
}

clc_status clc_elements_take(clc_runtime *runtime, clc_elements_pool *pool, size_t count,
                             size_t size, clc_elements **out) {
  size_t nbytes = sizeof(clc_elements) + count * size + CLC_ELEMENTS_SLACK;
  clc_elements **spares = &pool->spares[class_of(&nbytes)], *elements = *spares;
  if (elements) {
    *spares = elements->next;
    pool->spare_bytes -= nbytes;
  } else {
    CLC_TRY(clc_room_take(nbytes));
    if (!(elements = clc_system_allocate(_Alignof(clc_elements), nbytes))) {
      clc_room_give_back(nbytes);
      return CLC_FAIL_MEMORY();
    }
    /* Arithmetic on stray bits can be slow. */
    memset(elements->data + count * size, 0, CLC_ELEMENTS_SLACK);
  }
  *elements = (clc_elements){0, count, nbytes};
  count_bytes(runtime, nbytes);
  *out = elements;
  return CLC_OK;
}

static void free_elements(clc_elements *elements) {
  clc_room_give_back(elements->nbytes);
  clc_system_free(elements);
}

void clc_elements_give_back(clc_runtime *runtime, clc_elements_pool *pool, clc_elements *elements) {
  if (!elements) return;
  count_bytes(runtime, 0 - elements->nbytes);
#ifndef __SANITIZE_ADDRESS__ /* which has to see each one go */
  if (elements->nbytes > CLC_MOST_SPARE_HOST_BYTES / 4) {
    free_elements(elements);
    return;
  }
  /* The sizes that fill it may never be wanted again. */
  if (pool->spare_bytes > CLC_MOST_SPARE_HOST_BYTES) clc_elements_pool_free(pool);
  clc_elements **spares = &pool->spares[class_of(&elements->nbytes)];
  elements->next = *spares;
  *spares = elements;
  pool->spare_bytes += elements->nbytes;
#else
  (void)pool;
  free_elements(elements);
#endif
}

void clc_elements_pool_free(clc_elements_pool *pool) {
  for (size_t i = 0; i < CLC_LENGTH(pool->spares); i++)
    for (clc_elements *spare; (spare = pool->spares[i]); free_elements(spare))
      pool->spares[i] = spare->next;
  pool->spare_bytes = 0;
}
