/* Host arrays that map device memory. The mapping holds what it maps, and destroying it unmaps. */
#pragma once

#include "core/runtime/host.h"

/* Issues `command`, whose `enqueue` sets command->host->data, as the map of `count` elements of
 * `memory`. The event's result is the host array. */
clc_status clc_mapping_issue(const clc_order *order, clc_command command, clc_memory *memory,
                             const clc_type *type, size_t count, cl_map_flags access);

/* If `host` is a mapping, enqueues the unmap: now, or once no transfer uses the array. */
void clc_mapping_end(clc_host *host);
