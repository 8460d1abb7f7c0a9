/* Running a C function on the memory of a CPU device, as a command: on the driver's thread, and in
 * the queue's order. */
#pragma once

#include "core/memory/buffer.h"

enum { CLC_MOST_NATIVE_BUFFERS = 8 };

typedef struct {
  const char *label; /* static */
  /* Gets the address of each buffer's storage, and a copy of `data`. */
  void (*function)(void *const *addresses, const void *data);
  clc_buffer *buffers[CLC_MOST_NATIVE_BUFFERS]; /* up to the first NULL */
  const void *data;
  size_t data_size;
} clc_native_call;

clc_status clc_native_run(const clc_order *order, const clc_native_call *call);
