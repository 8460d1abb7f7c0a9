/* The functions that came after OpenCL 1.2. The loaders of macOS and Wine lack them, whatever a
 * device says, so they are looked up when they are needed. Any thread may call these. */
#pragma once

#include "core/base/system.h"

/* The function, or NULL: CLC_NEWER(clSVMFree)(context, address) */
#define CLC_NEWER(name) ((__typeof__(name) *)clc_system_function(clc_system_opencl_loader(), #name))

/* CLC_TRY(CLC_NEEDS(clCreatePipe, "pipes")); */
#define CLC_NEEDS(name, feature)                                                                   \
  (CLC_NEWER(name) ? CLC_OK                                                                        \
                   : CLC_FAIL("this system's OpenCL loader has only the functions of OpenCL 1.2, " \
                              "and lacks " #name ", so " feature " cannot be used"))
