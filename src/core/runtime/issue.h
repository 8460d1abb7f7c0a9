/* The one way to the driver's queues. */
#pragma once

#include "core/runtime/command.h"

/* Checks contexts and mappings, prepares the storage, finds what the command must come after, and
 * sends or holds it. */
clc_status clc_command_issue(const clc_order *order, const clc_command *command);

clc_status clc_command_marker(const clc_order *order);
clc_status clc_command_barrier(const clc_order *order);

/* An event that ends once everything enqueued so far has; NULL if that is already so. */
clc_status clc_queue_tail(clc_queue *queue, clc_event **out);

/* Issues what must come before any use of the storage: its first zeros, or the changes to the host
 * array that it shares. `queue` and `event` may be NULL, and `*event` is set only if there was any.
 */
clc_status clc_storage_prepare(clc_storage *storage, clc_queue *queue, clc_event **event);
