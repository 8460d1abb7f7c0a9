/* The files that the compiler could read for a source whose headers only it can name. Nothing here
 * expands a macro. A name can be made only of what the directives and the options spell, so this
 * takes every file that fits them, in every folder that can be reached. Any thread may call it. */
#pragma once

#include "core/program/source.h"

#include <stdint.h>

/* A checksum of those files' paths and contents. False if they are too many, or cannot be told. */
bool clc_header_sum(const clc_source *source, const char *options, uint64_t *out);
