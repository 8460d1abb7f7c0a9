/* A sampler: how a kernel reads an image. It retains its context. */
#pragma once

#include "core/runtime/context.h"

typedef struct {
  bool normalized;
  cl_addressing_mode addressing;
  cl_filter_mode filter;
} clc_sampling;

typedef struct {
  clc_object object;
  cl_sampler handle;
  clc_context *context;
  uint64_t id;
  clc_sampling how;
} clc_sampler;

clc_status clc_sampler_create(clc_context *context, clc_sampling how, clc_sampler **out);

/* Wraps other code's sampler, and retains it. */
clc_status clc_sampler_wrap(clc_context *context, cl_sampler handle, clc_sampler **out);
