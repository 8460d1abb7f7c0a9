#include "core/memory/sampler.h"

#include "core/memory/image.h"
#include "core/runtime/discard.h"

static void release(void *handle) {
  clReleaseSampler(handle);
}

static void destroy(void *object) {
  clc_sampler *sampler = object;
  /* PoCL reads a sampler when the launch runs, and does not retain it. */
  clc_discard_when_idle(sampler->context, release, sampler->handle);
  clc_release(sampler->context);
}

static const clc_class sampler_class = {
    .kind = CLC_SAMPLER, .size = sizeof(clc_sampler), .weight = 256, .destroy = destroy};

static clc_sampler *new_sampler(clc_context *context) {
  clc_sampler *sampler = clc_new(context->object.runtime, &sampler_class);
  if (!sampler) return NULL;
  sampler->context = clc_retain(context);
  sampler->id = ++context->object.runtime->serial;
  return sampler;
}

clc_status clc_sampler_create(clc_context *context, clc_sampling how, clc_sampler **out) {
  CLC_TRY(clc_image_check_support(context));
  bool repeats =
      how.addressing == CL_ADDRESS_REPEAT || how.addressing == CL_ADDRESS_MIRRORED_REPEAT;
  if (repeats && !how.normalized) return CLC_FAIL("repeating addressing needs normalized = true");
  CLC_AUTO clc_sampler *sampler = CLC_TRY_ALLOC(new_sampler(context));
  cl_int code;
  sampler->how = how;
  sampler->handle =
      clCreateSampler(context->handle, how.normalized, how.addressing, how.filter, &code);
  CLC_TRY_CL(code, "cannot make the sampler");
  return CLC_GIVE(out, sampler);
}

static clc_status ask(cl_sampler handle, cl_sampler_info name, cl_uint *out) {
  return CLC_CL(clGetSamplerInfo(handle, name, CLC_INTO(*out)), "cannot ask about the sampler");
}

clc_status clc_sampler_wrap(clc_context *context, cl_sampler handle, clc_sampler **out) {
  CLC_AUTO clc_sampler *sampler = CLC_TRY_ALLOC(new_sampler(context));
  cl_bool normalized;
  CLC_TRY(ask(handle, CL_SAMPLER_NORMALIZED_COORDS, &normalized));
  CLC_TRY(ask(handle, CL_SAMPLER_ADDRESSING_MODE, &sampler->how.addressing));
  CLC_TRY(ask(handle, CL_SAMPLER_FILTER_MODE, &sampler->how.filter));
  CLC_TRY_CL(clRetainSampler(handle), "cannot retain the sampler");
  sampler->how.normalized = normalized;
  sampler->handle = handle;
  return CLC_GIVE(out, sampler);
}
