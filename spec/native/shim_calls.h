/* The OpenCL calls that shim.c passes on with no more than a chance to fail and a line in its
 * ledger. Each has its number of parameters, then their types. */
#pragma once

#define WAITS cl_uint, const cl_event *, cl_event *
#define ANSWER size_t, void *, size_t *
#define SIZES const size_t *
#define TWO_SIZES size_t, size_t

typedef void(CL_CALLBACK *build_callback)(cl_program, void *);

/* These return a status. */
#define PLAIN_CALLS(X)                                                                             \
  X(clBuildProgram, 6, cl_program, cl_uint, const cl_device_id *, const char *, build_callback,    \
    void *)                                                                                        \
  X(clCompileProgram, 9, cl_program, cl_uint, const cl_device_id *, const char *, cl_uint,         \
    const cl_program *, const char **, build_callback, void *)                                     \
  X(clFinish, 1, cl_command_queue)                                                                 \
  X(clFlush, 1, cl_command_queue)                                                                  \
  X(clGetCommandQueueInfo, 5, cl_command_queue, cl_uint, ANSWER)                                   \
  X(clGetContextInfo, 5, cl_context, cl_uint, ANSWER)                                              \
  X(clGetEventProfilingInfo, 5, cl_event, cl_uint, ANSWER)                                         \
  X(clGetImageInfo, 5, cl_mem, cl_uint, ANSWER)                                                    \
  X(clGetKernelArgInfo, 6, cl_kernel, cl_uint, cl_uint, ANSWER)                                    \
  X(clGetKernelInfo, 5, cl_kernel, cl_uint, ANSWER)                                                \
  X(clGetKernelSubGroupInfo, 8, cl_kernel, cl_device_id, cl_uint, size_t, const void *, ANSWER)    \
  X(clGetMemObjectInfo, 5, cl_mem, cl_uint, ANSWER)                                                \
  X(clGetPipeInfo, 5, cl_mem, cl_uint, ANSWER)                                                     \
  X(clGetProgramBuildInfo, 6, cl_program, cl_device_id, cl_uint, ANSWER)                           \
  X(clGetSamplerInfo, 5, cl_sampler, cl_uint, ANSWER)                                              \
  X(clGetSupportedImageFormats, 6, cl_context, cl_mem_flags, cl_uint, cl_uint, cl_image_format *,  \
    cl_uint *)                                                                                     \
  X(clSetUserEventStatus, 2, cl_event, cl_int)

/* These may give an event. */
#define COMMANDS(X)                                                                                \
  X(clEnqueueBarrierWithWaitList, 4, cl_command_queue, WAITS)                                      \
  X(clEnqueueCopyBuffer, 9, cl_command_queue, cl_mem, cl_mem, TWO_SIZES, size_t, WAITS)            \
  X(clEnqueueCopyBufferRect, 13, cl_command_queue, cl_mem, cl_mem, SIZES, SIZES, SIZES, TWO_SIZES, \
    TWO_SIZES, WAITS)                                                                              \
  X(clEnqueueCopyBufferToImage, 9, cl_command_queue, cl_mem, cl_mem, size_t, SIZES, SIZES, WAITS)  \
  X(clEnqueueCopyImage, 9, cl_command_queue, cl_mem, cl_mem, SIZES, SIZES, SIZES, WAITS)           \
  X(clEnqueueCopyImageToBuffer, 9, cl_command_queue, cl_mem, cl_mem, SIZES, SIZES, size_t, WAITS)  \
  X(clEnqueueFillBuffer, 9, cl_command_queue, cl_mem, const void *, size_t, TWO_SIZES, WAITS)      \
  X(clEnqueueFillImage, 8, cl_command_queue, cl_mem, const void *, SIZES, SIZES, WAITS)            \
  X(clEnqueueMarkerWithWaitList, 4, cl_command_queue, WAITS)                                       \
  X(clEnqueueMigrateMemObjects, 7, cl_command_queue, cl_uint, const cl_mem *,                      \
    cl_mem_migration_flags, WAITS)                                                                 \
  X(clEnqueueReadBuffer, 9, cl_command_queue, cl_mem, cl_bool, TWO_SIZES, void *, WAITS)           \
  X(clEnqueueReadBufferRect, 14, cl_command_queue, cl_mem, cl_bool, SIZES, SIZES, SIZES,           \
    TWO_SIZES, TWO_SIZES, void *, WAITS)                                                           \
  X(clEnqueueReadImage, 11, cl_command_queue, cl_mem, cl_bool, SIZES, SIZES, TWO_SIZES, void *,    \
    WAITS)                                                                                         \
  X(clEnqueueUnmapMemObject, 6, cl_command_queue, cl_mem, void *, WAITS)                           \
  X(clEnqueueWriteBuffer, 9, cl_command_queue, cl_mem, cl_bool, TWO_SIZES, const void *, WAITS)    \
  X(clEnqueueWriteBufferRect, 14, cl_command_queue, cl_mem, cl_bool, SIZES, SIZES, SIZES,          \
    TWO_SIZES, TWO_SIZES, const void *, WAITS)                                                     \
  X(clEnqueueWriteImage, 11, cl_command_queue, cl_mem, cl_bool, SIZES, SIZES, TWO_SIZES,           \
    const void *, WAITS)

#define MAPS(X)                                                                                    \
  X(clEnqueueMapBuffer, 10, cl_command_queue, cl_mem, cl_bool, cl_map_flags, TWO_SIZES, WAITS,     \
    cl_int *)                                                                                      \
  X(clEnqueueMapImage, 12, cl_command_queue, cl_mem, cl_bool, cl_map_flags, SIZES, SIZES,          \
    size_t *, size_t *, WAITS, cl_int *)

/* These make an object, whose type comes first. */
#define MAKERS(X)                                                                                  \
  X(cl_command_queue, clCreateCommandQueue, 4, cl_context, cl_device_id,                           \
    cl_command_queue_properties, cl_int *)                                                         \
  X(cl_mem, clCreateImage, 6, cl_context, cl_mem_flags, const cl_image_format *,                   \
    const cl_image_desc *, void *, cl_int *)                                                       \
  X(cl_kernel, clCreateKernel, 3, cl_program, const char *, cl_int *)                              \
  X(cl_mem, clCreatePipe, 6, cl_context, cl_mem_flags, cl_uint, cl_uint,                           \
    const cl_pipe_properties *, cl_int *)                                                          \
  X(cl_program, clCreateProgramWithIL, 4, cl_context, const void *, size_t, cl_int *)              \
  X(cl_sampler, clCreateSampler, 5, cl_context, cl_bool, cl_uint, cl_uint, cl_int *)               \
  X(cl_event, clCreateUserEvent, 2, cl_context, cl_int *)                                          \
  X(cl_program, clLinkProgram, 9, cl_context, cl_uint, const cl_device_id *, const char *,         \
    cl_uint, const cl_program *, build_callback, void *, cl_int *)

/* clRetainNAME and clReleaseNAME */
#define COUNTED(X)                                                                                 \
  X(cl_command_queue, CommandQueue)                                                                \
  X(cl_context, Context)                                                                           \
  X(cl_device_id, Device)                                                                          \
  X(cl_event, Event)                                                                               \
  X(cl_kernel, Kernel)                                                                             \
  X(cl_mem, MemObject)                                                                             \
  X(cl_program, Program)                                                                           \
  X(cl_sampler, Sampler)

/* Parameters are numbered from the end: p1 is the last. */
#define PARAMETERS(count, ...) PARAMETERS_##count(__VA_ARGS__)
#define PARAMETERS_1(type) type p1
#define PARAMETERS_2(type, ...) type p2, PARAMETERS_1(__VA_ARGS__)
#define PARAMETERS_3(type, ...) type p3, PARAMETERS_2(__VA_ARGS__)
#define PARAMETERS_4(type, ...) type p4, PARAMETERS_3(__VA_ARGS__)
#define PARAMETERS_5(type, ...) type p5, PARAMETERS_4(__VA_ARGS__)
#define PARAMETERS_6(type, ...) type p6, PARAMETERS_5(__VA_ARGS__)
#define PARAMETERS_7(type, ...) type p7, PARAMETERS_6(__VA_ARGS__)
#define PARAMETERS_8(type, ...) type p8, PARAMETERS_7(__VA_ARGS__)
#define PARAMETERS_9(type, ...) type p9, PARAMETERS_8(__VA_ARGS__)
#define PARAMETERS_10(type, ...) type p10, PARAMETERS_9(__VA_ARGS__)
#define PARAMETERS_11(type, ...) type p11, PARAMETERS_10(__VA_ARGS__)
#define PARAMETERS_12(type, ...) type p12, PARAMETERS_11(__VA_ARGS__)
#define PARAMETERS_13(type, ...) type p13, PARAMETERS_12(__VA_ARGS__)
#define PARAMETERS_14(type, ...) type p14, PARAMETERS_13(__VA_ARGS__)
#define ARGUMENTS_1 p1
#define ARGUMENTS_2 p2, ARGUMENTS_1
#define ARGUMENTS_3 p3, ARGUMENTS_2
#define ARGUMENTS_4 p4, ARGUMENTS_3
#define ARGUMENTS_5 p5, ARGUMENTS_4
#define ARGUMENTS_6 p6, ARGUMENTS_5
#define ARGUMENTS_7 p7, ARGUMENTS_6
#define ARGUMENTS_8 p8, ARGUMENTS_7
#define ARGUMENTS_9 p9, ARGUMENTS_8
#define ARGUMENTS_10 p10, ARGUMENTS_9
#define ARGUMENTS_11 p11, ARGUMENTS_10
#define ARGUMENTS_12 p12, ARGUMENTS_11
#define ARGUMENTS_13 p13, ARGUMENTS_12
#define ARGUMENTS_14 p14, ARGUMENTS_13
