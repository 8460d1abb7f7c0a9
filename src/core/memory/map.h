/* Host arrays that map device memory. A mapping retains what it maps, and destroying it unmaps. */
#pragma once

#include "core/memory/buffer.h"

clc_status clc_buffer_map(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                          cl_map_flags access);

/* Gives the device what the storage's mappings hold of these bytes, before they are read or mapped
 * again. A mapping may be a copy, which the driver writes back only at the unmap. */
clc_status clc_mapping_write_back(clc_storage *storage, size_t at, size_t nbytes);

/* Issues `command`, whose `enqueue` sets command->host->data, as the map of `count` elements of
 * `memory`. The event's result is the host array. */
clc_status clc_mapping_issue(const clc_order *order, clc_command command, clc_memory *memory,
                             const clc_type *type, size_t count, cl_map_flags access);

/* If `host` is a mapping, enqueues the unmap: now, or once no transfer uses the array. */
void clc_mapping_end(clc_host *host);
