/* The command that moves memory to a queue's device, or to the host. */
#pragma once

#include "core/memory/buffer.h"

/* `objects` are buffers and images. */
clc_status clc_migrate(const clc_order *order, void *const *objects, size_t count,
                       cl_mem_migration_flags flags);
