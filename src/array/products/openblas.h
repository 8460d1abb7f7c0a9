/* OpenBLAS, which is optional, and is loaded when it is first needed. Any thread may call these. */
#pragma once

#include <stdbool.h>

/* NULL if the library is absent. */
void *clc_openblas_function(const char *name);

/* Whether its integers have 64 bits and not 32. Some systems ship that build under the same name.
 */
bool clc_openblas_is_wide(void);

/* Brackets each call of a routine. OpenBLAS ends its threads and frees their memory when the
 * process forks or exits, even in the middle of a call, which then hangs. So a fork and an exit
 * wait for the calls that are running, and hold new ones back. Intel's driver in turn makes an exit
 * wait for its queues, so after a second of that the first gives false, and the call is off. */
bool clc_openblas_enter(void);
void clc_openblas_leave(void);
