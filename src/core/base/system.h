/* What differs between operating systems, apart from files (disk.h) and other programs (child.h).
 * CMake builds the files whose names end in the system's: _windows.c, or _posix.c with _linux.c or
 * _macos.c. Threads are POSIX's everywhere. Any thread may call these. */
#pragma once

#include "core/base/error.h"

#include <pthread.h>

/* "Linux", "macOS" or "Windows" */
extern const char clc_system_name[];

/* Monotonic seconds. */
double clc_clock(void);
void clc_sleep(double seconds);

/* Fills at most 256 bytes with bits that differ on each run. */
bool clc_system_entropy(void *out, size_t size);

/* Whether someone is watching the standard error. */
bool clc_system_stderr_is_terminal(void);

/* Calls `run` with a point for the decimal mark, whatever the script's locale. */
clc_status clc_system_in_plain_locale(clc_status (*run)(void *data), void *data);

/* Any thread may signal a wakeup, and one waits for it. It stays signalled until it is cleared. */

typedef struct clc_wakeup clc_wakeup;

clc_status clc_wakeup_open(clc_wakeup **out);
void clc_wakeup_close(clc_wakeup *wakeup);
void clc_wakeup_signal(clc_wakeup *wakeup);

/* Both return whether it was signalled. A wait lasts less than a second, and a signal may end it.
 */
bool clc_wakeup_wait(clc_wakeup *wakeup, double seconds);
bool clc_wakeup_clear(clc_wakeup *wakeup);

/* What an event loop can poll: a file descriptor, or on Windows a socket. It is readable while the
 * wakeup is signalled. Only the thread that waits may ask. */
clc_status clc_wakeup_descriptor(clc_wakeup *wakeup, int64_t *out);

/* Threads and the process */

/* As pthread_create, for a thread that takes none of the host's signals. */
int clc_system_thread(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *data),
                      void *data);

/* Lets another thread have the core. */
void clc_system_yield(void);

/* The handlers of Ctrl-C and the other signals, around a driver's start. One thread at a time. If
 * the `host_ran` meanwhile, a new handler stays unless it is in a library that came with a driver.
 */
void clc_system_save_signals(void);
void clc_system_restore_signals(bool host_ran);

/* As pthread_atfork, where there is a fork. */
void clc_system_at_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* As atexit: `run` is called while the other threads still run, and before libraries are closed. */
void clc_system_at_exit(void (*run)(void));

/* Has `run` called when this thread calls `exit`, before the drivers come apart. It may be called
 * more than once, and at the end of the thread too. Always pass the same function. */
void clc_system_before_exit(void (*run)(void));

/* Libraries */

/* Keeps this module in memory for good, since a thread may be in it after Lua has let it go. */
void clc_system_stay_loaded(void);

/* The names that OpenBLAS goes by, up to a NULL. */
extern const char *const clc_system_openblas_names[];

/* Each gives NULL if there is none. A library is never unloaded. */
void *clc_system_library(const char *name);
void *clc_system_opencl_loader(void);
void *clc_system_function(void *library, const char *name);

/* Memory */

/* NULL if there is too little. The block is for clc_system_free alone. */
void *clc_system_allocate(size_t alignment, size_t nbytes);
void clc_system_free(void *block);

/* A hint that all of a new block will be written. Huge pages make a large one quicker to fill, and
 * so quick to free that the thread which runs Lua may do that. */
void clc_system_expect_filling(void *block, size_t nbytes);

/* Whether the machine can back `nbytes`, beside the `taken` that may not have been touched yet. */
bool clc_system_has_memory(size_t nbytes, size_t taken);

/* Whether the process's own limits leave it so much. */
bool clc_system_can_map(size_t nbytes);
