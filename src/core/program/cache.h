/* The disk cache: a folder of entries, each a whole key and then the value. It is disposable, so
 * nothing here reports a failure. Any thread or process may use it at any time. */
#pragma once

#include "core/program/compiler.h"

/* Where an entry lives. Start from {0}. */
typedef struct {
  clc_text folder; /* empty if there is no cache */
  clc_text key;
} clc_cache_slot;

/* Sets the folder, and begins the key with what the environment adds to a build. It reads the
 * environment, which a script may change, so it is for the script's thread. */
void clc_cache_locate(clc_cache_slot *slot);

/* Ends the key with all else that the build depends on. */
clc_status clc_cache_complete_key(clc_cache_slot *slot, const clc_target *target,
                                  const char *options, const char *text);
void clc_cache_slot_free(clc_cache_slot *slot);

/* Whether the folder is there, or could be made, and is ours to write. */
bool clc_cache_prepare(const clc_cache_slot *slot);

/* The value, which points into `storage`; empty if there is none. */
clc_bytes clc_cache_read(const clc_cache_slot *slot, clc_text *storage);

/* Writes the entry, and removes the least recently used while there are too many. */
void clc_cache_write(const clc_cache_slot *slot, clc_bytes value);
