/* The stored form of a program, for program.binary and the disk cache. docs/programs.md describes
 * the format: change it only together with its version. Any thread may call these. */
#pragma once

#include "core/program/compiler.h"
#include "core/program/signature.h"

/* All that is known of a program but its code. Start from {0}. */
typedef struct {
  bool is_object; /* for linking: it has no kernels yet */
  clc_text options, log;
  clc_signatures signatures;
} clc_manifest;

void clc_manifest_free(clc_manifest *manifest);

/* Writes the part that needs no driver, which clc_binary_finish then completes. For a target with
 * no devices, it has only the manifest. */
clc_status clc_binary_start(const clc_manifest *manifest, clc_text *out);
clc_status clc_binary_finish(const clc_target *target, cl_program program, clc_text *out);

/* The same from a build of its own, for PoCL. Asking that for a binary compiles every kernel, and
 * locks the program meanwhile. */
clc_status clc_binary_finish_anew(const clc_target *target, const char *text, const char *options,
                                  clc_text *out);

/* Checks all of it, and gives the code for each device of the target, which points into `binary`.
 * `out` must be freed even after a failure. */
clc_status clc_binary_read(clc_bytes binary, const clc_target *target, clc_manifest *out,
                           clc_bytes *codes);

/* Whether the bytes begin as this format does. */
bool clc_binary_is_ours(clc_bytes bytes);
