/* VkFFT, behind the few calls that transform.c needs. Without its header at build time, there are
 * no plans. */
#pragma once

#include "core/program/cache.h"
#include "core/runtime/command.h"

/* Transforms of `batches` blocks of complex numbers. The axes of a block are the innermost first.
 */
typedef struct {
  uint64_t lengths[3], rank, batches;
  uint64_t skips_first;                    /* that axis is not transformed */
  uint64_t is_double, is_inverse, divides; /* the last: by the number of terms */
} clc_transform_kind;

typedef struct clc_vkfft clc_vkfft;

/* For a job's thread. The kernels go through the disk cache. */
clc_status clc_vkfft_plan(const clc_context *context, const clc_device *device,
                          const clc_cache_slot *cache, const clc_transform_kind *kind,
                          clc_vkfft **out);

size_t clc_vkfft_scratch_bytes(const clc_vkfft *plan);

/* `memory` has the input, the output and the scratch memory. */
clc_status clc_vkfft_enqueue(clc_vkfft *plan, const cl_mem memory[3], const clc_slot *slot);

void clc_vkfft_free(void *plan);
