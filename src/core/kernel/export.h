/* Lending clcore's objects to other code in the process. */
#pragma once

#include "core/runtime/object.h"

/* Readies an object for use by other code, after which clc_object_handle gives its pointer. If
 * `*ready` is set, that use must wait until it has ended. */
clc_status clc_export(void *object, clc_event **ready);
