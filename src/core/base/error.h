/* The one error path. A function that can fail returns a status, and leaves a message in the
 * user's terms in storage that belongs to the calling thread. Any thread may call these. */
#pragma once

#include "core/base/opencl.h"

/* What nearly every file needs. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
#define CLC_FAIL(...) CLC_FAIL_AS(CLC_ERROR, __VA_ARGS__)
#define CLC_FAIL_AS(status, ...) (clc_error_set(status, __FILE__, __LINE__, __VA_ARGS__), status)
#define CLC_FAIL_MEMORY() CLC_FAIL_AS(CLC_NO_MEMORY, "not enough host memory")

/* Gives the pointer, or if that is NULL returns the failure: job = CLC_TRY_ALLOC(malloc(size)); */
#define CLC_TRY_ALLOC(call)                                                                        \
  __extension__({                                                                                  \
    __auto_type made_ = (call);                                                                    \
    if (!made_) return CLC_FAIL_MEMORY();                                                          \
    made_;                                                                                         \
  })

/* Passes on a driver's result. A failure's message ends with the OpenCL name:
 * CLC_TRY_CL(clFlush(queue), "cannot flush the queue"); */
#define CLC_TRY_CL(...) CLC_TRY(CLC_CL(__VA_ARGS__))
#define CLC_CL(call, ...)                                                                          \
  __extension__({                                                                                  \
    cl_int code_ = (call);                                                                         \
    if (code_) clc_error_set(code_, __FILE__, __LINE__, __VA_ARGS__);                              \
    code_;                                                                                         \
  })

/* Gives the driver's result for a string of any length, which the caller frees even after a
 * failure: CLC_QUERY_TEXT(name, clGetDeviceInfo, device, CL_DEVICE_NAME) */
#define CLC_QUERY_TEXT(text, query, ...)                                                           \
  __extension__({                                                                                  \
    size_t size_ = 0;                                                                              \
    cl_int sized_ = query(__VA_ARGS__, 0, NULL, &size_);                                           \
    if (!sized_) (text) = CLC_TRY_ALLOC(calloc(size_ + 1, 1));                                     \
    sized_ || !size_ ? sized_ : query(__VA_ARGS__, size_, text, NULL);                             \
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
