/* An engine's compiled programs, by a key that stands for their source. The least recently used
 * give way; the disk cache still has them. */
#pragma once

#include "array/template.h"
#include "core/text.h"

typedef struct clc_kernel_cache clc_kernel_cache;

clc_status clc_kernels_create(clc_kernel_cache **out);
void clc_kernels_free(clc_kernel_cache *cache);

typedef struct {
  const clc_text *key;
  /* Appends the source. It is called only for a key that is new. */
  void (*write)(clc_text *source, const void *data);
  const void *data;
} clc_kernel_recipe;

/* The program's kernel called `name`, borrowed. May wait. */
clc_status clc_kernels_get(clc_engine *engine, const clc_kernel_recipe *recipe, const char *name,
                           clc_kernel **out);

/* Launches `groups` groups with an operand for each of the kernel's parameters. */
clc_status clc_launch(clc_engine *engine, clc_kernel *kernel, size_t groups, size_t group_size,
                      const clc_operand *operands, size_t count);
