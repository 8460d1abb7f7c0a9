/* For the cache's key, when a macro makes a header's name, so that only the compiler knows which
 * file it reads. Nothing here expands a macro. But a name can be made only of the words in the
 * directives and the options, so this takes every file whose ending is one of those words, in every
 * folder that they could name. Any thread may call it. */
#pragma once

#include "core/program/source.h"

#include <stdint.h>

/* A checksum of those files' paths and contents. False if they are too many, or cannot be told. */
bool clc_header_sum(const clc_source *source, const char *options, uint64_t *out);
