/* The one error path. A function that can fail returns a status, and leaves a message in the
 * user's terms in storage that belongs to the calling thread. Any thread may call these. */
#pragma once

#include "core/base/opencl.h"

/* CLC_OK, one of the codes below, or a negative OpenCL code. */
typedef int clc_status;
enum { CLC_OK = 0, CLC_ERROR = 1, CLC_NO_MEMORY = 2 };

#ifdef __clang__
#define CLC_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#else /* to MinGW's gcc, "printf" means Microsoft's */
#define CLC_PRINTF(format_at) __attribute__((format(gnu_printf, format_at, (format_at) + 1)))
#endif
#define CLC_LENGTH(array) (sizeof(array) / sizeof *(array))

#define CLC_TRY(call)                                                                              \
  do {                                                                                             \
    clc_status tried_ = (call);                                                                    \
    if (tried_) return tried_;                                                                     \
  } while (0)

/* return CLC_FAIL("offset %zu is past the end", offset); */
#define CLC_FAIL(...) (clc_error_set(CLC_ERROR, __FILE__, __LINE__, __VA_ARGS__), CLC_ERROR)
#define CLC_FAIL_MEMORY()                                                                          \
  (clc_error_set(CLC_NO_MEMORY, __FILE__, __LINE__, "not enough host memory"), CLC_NO_MEMORY)

/* Passes on a driver's result. A failure's message ends with the OpenCL name:
 * CLC_TRY(CLC_CL(clFlush(queue), "cannot flush the queue")); */
#define CLC_CL(call, ...)                                                                          \
  __extension__({                                                                                  \
    cl_int code_ = (call);                                                                         \
    if (code_) clc_error_set(code_, __FILE__, __LINE__, __VA_ARGS__);                              \
    code_;                                                                                         \
  })

/* Being cold, it moves the code of every failure out of the way of the rest. */
__attribute__((cold)) void clc_error_set(clc_status status, const char *file, int line,
                                         const char *format, ...) CLC_PRINTF(4);

/* Puts text in front of the current message. */
void clc_error_prefix(const char *format, ...) CLC_PRINTF(1);

/* The current message, cut at 4 KiB, and the C position that set it. */
const char *clc_error_message(void);
const char *clc_error_file(void);
int clc_error_line(void);

/* "CL_OUT_OF_RESOURCES" for -5; NULL for a code with no name. */
const char *clc_error_name(cl_int code);
