/* Pinned memory, which a GPU transfers fastest, for a host array that has no memory yet. */
#pragma once

#include "core/runtime/host.h"

clc_status clc_pinned_allocate(clc_host *host, clc_context *context);

/* The same from a block that small transfers share. False if that is full, or would not help. */
bool clc_pinned_take_slot(clc_host *host, clc_context *context);
