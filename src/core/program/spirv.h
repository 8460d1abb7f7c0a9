/* Checking SPIR-V before a driver sees it, since drivers crash or exit on a module that is cut
 * short. What the instructions mean is taken on trust. Any thread may call this. */
#pragma once

#include "core/program/compiler.h"

/* An error unless it is a whole OpenCL module, of a version that each device reads. */
clc_status clc_spirv_check(clc_bytes il, const clc_context *context);
