/* The driver's calls that compile. They take long, so they are for a job's thread, and use only raw
 * handles. Each stores a new program on success, and appends the driver's log to `log` unless that
 * is NULL. */
#pragma once

#include "core/runtime/context.h"

typedef struct {
  const char *data;
  size_t size;
} clc_bytes;

/* Appends what tells one device's code from another's: its platform, name and driver. */
clc_status clc_target_identify(const clc_target *target, size_t device, clc_text *out);

/* Appends what the device says it can do, which a source can test with #ifdef. */
void clc_target_add_abilities(const clc_target *target, size_t device, clc_text *out);

/* With `link` false, the result is an object for clc_compiler_link. */
clc_status clc_compiler_from_text(const clc_target *target, const char *text, const char *options,
                                  bool link, clc_text *log, cl_program *out);
/* The same with no warnings and no log, for text of our own making. */
clc_status clc_compiler_quietly(const clc_target *target, const char *text, const char *options,
                                bool link, cl_program *out);
clc_status clc_compiler_from_il(const clc_target *target, clc_bytes il, const char *options,
                                bool link, clc_text *log, cl_program *out);

/* `codes` has one for each device. With `link` false they are objects or libraries, and are only
 * loaded. */
clc_status clc_compiler_from_codes(const clc_target *target, const clc_bytes *codes,
                                   const char *options, bool link, clc_text *log, cl_program *out);

clc_status clc_compiler_link(const clc_target *target, const cl_program *inputs, size_t count,
                             const char *options, clc_text *log, cl_program *out);

/* The code of a program for each device, in one block that the caller frees. */
clc_status clc_compiler_codes(const clc_target *target, cl_program program, clc_bytes **out);

/* spirv.c: an error unless it is a whole OpenCL module, of a version that each device reads. */
clc_status clc_spirv_check(clc_bytes il, const clc_context *context);
