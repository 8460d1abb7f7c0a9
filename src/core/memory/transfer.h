/* The commands that read, write, copy, fill and migrate buffers. Offsets and counts are in
 * elements. */
#pragma once

#include "core/memory/buffer.h"

/* clc_buffer_create with `options.initial`. If `*upload` is set, the buffer is ready once that
 * event has ended. */
clc_status clc_buffer_from_host(clc_context *context, const clc_type *type, size_t count,
                                clc_buffer_options options, clc_event **upload, clc_buffer **out);

/* The transfers move `count` elements of the buffer's type, at the start of the host array. */
clc_status clc_buffer_read(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                           clc_host *into);
clc_status clc_buffer_write(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                            clc_host *from);
clc_status clc_buffer_copy(const clc_order *order, clc_buffer *from, size_t from_offset,
                           clc_buffer *to, size_t to_offset, size_t count);
clc_status clc_buffer_fill(const clc_order *order, clc_buffer *buffer, size_t offset, size_t count,
                           const void *value);

/* Between places in the storages, which the caller has checked, and which do not overlap. */
clc_status clc_buffer_copy_bytes(const clc_order *order, clc_buffer *from, size_t from_at,
                                 clc_buffer *to, size_t to_at, size_t nbytes);

/* Moves buffers and images to the queue's device, or to the host. */
clc_status clc_migrate(const clc_order *order, void *const *objects, size_t count,
                       cl_mem_migration_flags flags);
