/* VkFFT is a header, so macros can send some of its calls our way: its builds to the cache, and its
 * launches into the order of a command. It also must not set the process's locale, nor print. */
#include "array/numerics/vkfft.h"

#ifdef CLC_HAS_VKFFT

#include "core/program/plain_build.h"

#include <locale.h>

enum { LARGEST_CPU_GROUP = 512, MOST_CPU_LOCAL_BYTES = 32768 };

/* What this thread's call into VkFFT is about. */
static _Thread_local struct {
  const clc_context *context;
  const clc_cache_slot *cache;
  clc_slot slot;
  clc_status status;
} current;

static cl_program build(const char *text, cl_int *code) {
  CLC_TEXT(log);
  cl_program program = NULL;
  current.status = clc_plain_build(current.context, current.cache, text, "-w", &log, &program);
  *code = current.status ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
  return program;
}

/* The first launch takes the waits, and the last gives the event. On a queue that is out of order
 * there always is one, and through it each launch waits for the one before. */
static cl_int launch(cl_command_queue queue, cl_kernel kernel, const size_t *items,
                     const size_t *group) {
  clc_slot *slot = &current.slot;
  cl_event previous = slot->event ? *slot->event : NULL;
  if (previous) *slot = (clc_slot){slot->queue, 1, &previous, slot->event};
  current.status =
      CLC_CL(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, items, group, CLC_WAITS(slot)),
             "cannot launch the transform");
  if (previous) clReleaseEvent(previous);
  if (current.status && slot->event) *slot->event = NULL;
  slot->count = 0;
  slot->list = NULL;
  return current.status;
}

/* A CPU's driver offers groups and local memory so large that their variables overflow its stack.
 */
static cl_int query(cl_device_id device, cl_device_info what, size_t size, void *value) {
  cl_int code = clGetDeviceInfo(device, what, size, value, NULL);
  if (!current.context->on_cpu) return code;
  if (what == CL_DEVICE_MAX_WORK_GROUP_SIZE && *(size_t *)value > LARGEST_CPU_GROUP)
    *(size_t *)value = LARGEST_CPU_GROUP;
  if (what == CL_DEVICE_LOCAL_MEM_SIZE && *(cl_ulong *)value > MOST_CPU_LOCAL_BYTES)
    *(cl_ulong *)value = MOST_CPU_LOCAL_BYTES;
  return code;
}

#define VKFFT_BACKEND 3
#define clGetDeviceInfo(device, what, size, value, size_out) query(device, what, size, value)
#define clCreateProgramWithSource(context, count, texts, lengths, code) build(*(texts), code)
#define clBuildProgram(...) CL_SUCCESS
#define clEnqueueNDRangeKernel(queue, kernel, rank, offset, items, group, ...)                     \
  launch(queue, kernel, items, group)
#define setlocale(category, name) setlocale(category, NULL)
#undef printf
#define printf(...) (void)0
#include <vkFFT.h>

struct clc_vkfft {
  VkFFTApplication application;
  cl_device_id device;
  cl_context context;
  cl_mem in, out;
  uint64_t nbytes;
  size_t scratch_bytes;
  bool is_inverse;
};

/* Without a table VkFFT uses native_sin, whose error OpenCL leaves open. These two makers hold it
 * to enough digits. */
static bool has_accurate_native_sin(cl_device_id device) {
  enum { AMD = 0x1002, NVIDIA = 0x10DE };
  cl_uint maker = 0;
  return !clGetDeviceInfo(device, CL_DEVICE_VENDOR_ID, sizeof maker, &maker, NULL) &&
         (maker == AMD || maker == NVIDIA);
}

static VkFFTConfiguration configure(clc_vkfft *plan, const clc_context *context,
                                    const clc_transform_kind *kind) {
  VkFFTConfiguration setup = {.FFTdim = kind->rank,
                              .size = {kind->lengths[0], kind->lengths[1], kind->lengths[2]},
                              .omitDimension = {kind->skips_first},
                              .numberBatches = kind->batches,
                              .doublePrecision = kind->is_double,
                              .normalize = kind->divides,
                              .makeForwardPlanOnly = !kind->is_inverse,
                              .makeInversePlanOnly = kind->is_inverse,
                              .device = &plan->device,
                              .context = &plan->context,
                              .isInputFormatted = true,
                              .inputBuffer = &plan->in,
                              .inputBufferSize = &plan->nbytes,
                              .buffer = &plan->out,
                              .bufferSize = &plan->nbytes};
  setup.useLUT = context->on_cpu || !has_accurate_native_sin(plan->device);
  return setup;
}

typedef struct {
  clc_vkfft *plan;
  VkFFTConfiguration setup;
} planning;

static clc_status initialize(void *data) {
  planning *job = data;
  VkFFTResult result = initializeVkFFT(&job->plan->application, job->setup);
  if (result && current.status) return current.status;
  return result ? CLC_FAIL("VkFFT cannot plan this transform (its error %d)", (int)result) : CLC_OK;
}

clc_status clc_vkfft_plan(const clc_context *context, const clc_device *device,
                          const clc_cache_slot *cache, const clc_transform_kind *kind,
                          clc_vkfft **out) {
  CLC_AUTO_FREE clc_vkfft *plan = CLC_TRY_ALLOC(calloc(1, sizeof *plan));
  plan->device = device->handle;
  plan->context = context->handle;
  plan->is_inverse = kind->is_inverse;
  plan->nbytes = kind->lengths[0] * kind->lengths[1] * kind->lengths[2] * kind->batches *
                 (kind->is_double ? sizeof(cl_double2) : sizeof(cl_float2));
  current = (__typeof__(current)){context, cache};
  CLC_TRY(
      clc_system_in_plain_locale(initialize, &(planning){plan, configure(plan, context, kind)}));

  /* Scratch memory comes from the pool at each launch, so that a plan that is kept holds none. */
  VkFFTConfiguration *setup = &plan->application.configuration;
  if (setup->allocateTempBuffer) {
    plan->scratch_bytes = setup->tempBufferSize[0];
    clReleaseMemObject(setup->tempBuffer[0]);
    setup->tempBuffer[0] = NULL;
  }
  *out = plan;
  plan = NULL;
  return CLC_OK;
}

size_t clc_vkfft_scratch_bytes(const clc_vkfft *plan) {
  return plan->scratch_bytes;
}

clc_status clc_vkfft_enqueue(clc_vkfft *plan, const cl_mem memory[3], const clc_slot *slot) {
  VkFFTConfiguration *setup = &plan->application.configuration;
  plan->in = memory[0];
  plan->out = memory[1];
  if (plan->scratch_bytes) setup->tempBuffer[0] = memory[2];
  current = (__typeof__(current)){.slot = *slot};
  if (slot->event) *slot->event = NULL;
  VkFFTResult result = VkFFTAppend(&plan->application, plan->is_inverse ? 1 : -1,
                                   &(VkFFTLaunchParams){.commandQueue = &current.slot.queue});
  if (plan->scratch_bytes) setup->tempBuffer[0] = NULL;
  if (!result || current.status) return current.status;
  if (slot->event && *slot->event) clReleaseEvent(*slot->event);
  if (slot->event) *slot->event = NULL;
  return CLC_FAIL("VkFFT cannot launch the transform (its error %d)", (int)result);
}

/* VkFFT 1.2 forgets these, which a long length with a large prime factor has. */
static void release_return_passes(VkFFTPlan *passes) {
  for (size_t i = 0; passes && i < CLC_LENGTH(passes->inverseBluesteinAxes); i++)
    for (size_t j = 0; j < CLC_LENGTH(passes->inverseBluesteinAxes[i]); j++) {
      VkFFTAxis *pass = &passes->inverseBluesteinAxes[i][j];
      if (pass->kernel) clReleaseKernel(pass->kernel);
      if (pass->program) clReleaseProgram(pass->program);
      if (pass->bufferLUT && !pass->referenceLUT) clReleaseMemObject(pass->bufferLUT);
      pass->kernel = NULL;
      pass->program = NULL;
      pass->bufferLUT = NULL;
    }
}

void clc_vkfft_free(void *plan) {
  VkFFTApplication *application = &((clc_vkfft *)plan)->application;
  release_return_passes(application->localFFTPlan);
  release_return_passes(application->localFFTPlan_inverse);
  deleteVkFFT(application);
  free(plan);
}

#else

/* No plan is ever made, so only the first is reached. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

clc_status clc_vkfft_plan(const clc_context *context, const clc_device *device,
                          const clc_cache_slot *cache, const clc_transform_kind *kind,
                          clc_vkfft **out) {
  return CLC_FAIL("clcore was built without VkFFT: install libvkfft-dev, and build it again");
}

size_t clc_vkfft_scratch_bytes(const clc_vkfft *plan) {
  return 0;
}

clc_status clc_vkfft_enqueue(clc_vkfft *plan, const cl_mem memory[3], const clc_slot *slot) {
  return CLC_ERROR;
}

void clc_vkfft_free(void *plan) {}

#endif
