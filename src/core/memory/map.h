/* Mapping buffers, and keeping what is mapped the same on both sides. */
#pragma once

#include "core/memory/buffer.h"
#include "core/runtime/mapping.h"

clc_status clc_buffer_map(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                          cl_map_flags access);

/* Gives the device what the storage's mappings hold of these bytes, before they are read or mapped
 * again. A mapping may be a copy, which the driver writes back only at the unmap. */
clc_status clc_mapping_write_back(clc_storage *storage, size_t at, size_t nbytes);
