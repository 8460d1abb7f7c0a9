/* What must be done before the CPU touches a host array that the device may be using too. */
#pragma once

#include "core/runtime/host.h"

/* An error if a pending command forbids reading, or changing, the array now. */
clc_status clc_host_access(clc_host *host, bool change);

/* Finds out, if that can be done at once, whether the device works on a shared array itself. A
 * driver may copy it, whatever memory the device has. */
void clc_host_test_sharing(clc_host *host);

/* Brings a shared array up to date with its idle storage. */
clc_status clc_host_refresh(clc_host *host);
