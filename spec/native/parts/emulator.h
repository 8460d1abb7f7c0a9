/* The programs of an H100 whose instructions are emulated. Parts of their sources are replaced. The
 * binary of one for Hopper is its source, so that clcore can edit it as it would the PTX. */
#pragma once

#include "core/base/opencl.h"

#include <stdbool.h>

/* Before the first build. A source that lacks an `old` gets no instructions. */
void emulator_add_rewrite(const char *old, const char *new);

cl_program emulator_from_source(cl_context context, cl_uint count, const char **texts,
                                const size_t *lengths, cl_int *code);

/* Whether it has answered this query of clGetProgramInfo. */
bool emulator_gives_binary(cl_program program, cl_uint id, void *out);

bool emulator_is_binary(const unsigned char *bytes, size_t size);

/* Whether a binary, of a real card or not, has been edited for Hopper. */
bool is_for_hopper(const unsigned char *bytes, size_t size);
