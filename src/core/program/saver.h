/* Putting builds in the disk cache, on one thread for the whole process, so that no build waits for
 * that. Exit and the closing of a Lua state do wait. Any thread may call these. */
#pragma once

#include "core/program/binary.h"
#include "core/program/cache.h"

/* Takes over the contents of `slot`. With no `context`, only the manifest is saved. With `text`,
 * the code comes from clc_binary_finish_anew, once the script has ended or a build awaits it. */
void clc_saver_add(clc_cache_slot *slot, const clc_context *context, const clc_manifest *manifest,
                   cl_program program, const char *text);

/* clc_cache_read, once no entry for this slot is on its way. */
clc_bytes clc_saver_read(const clc_cache_slot *slot, clc_text *storage);
