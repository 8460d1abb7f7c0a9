#include "core/program/compiler.h"

#include "core/base/newer.h"

clc_status clc_target_identify(const clc_target *target, size_t device, clc_text *out) {
  cl_device_id id = target->devices[device];
  cl_platform_id platform = NULL;
  char name[1024] = "", driver[1024] = "", version[1024] = "";
  cl_int code = clGetDeviceInfo(id, CL_DEVICE_PLATFORM, CLC_INTO(platform));
  if (!code) code = clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
  if (!code) code = clGetDeviceInfo(id, CL_DRIVER_VERSION, sizeof driver - 1, driver, NULL);
  if (!code)
    code = clGetPlatformInfo(platform, CL_PLATFORM_VERSION, sizeof version - 1, version, NULL);
  CLC_TRY_CL(code, "cannot identify the device");
  clc_text_printf(out, "%s (driver %s, %s)", name, driver, version);
  return clc_text_check(out);
}

void clc_target_add_abilities(const clc_target *target, size_t device, clc_text *out) {
  static const cl_device_info abilities[] = {
      CL_DEVICE_VERSION,        CL_DEVICE_OPENCL_C_VERSION,    CL_DEVICE_PROFILE,
      CL_DEVICE_TYPE,           CL_DEVICE_EXTENSIONS,          CL_DEVICE_ADDRESS_BITS,
      CL_DEVICE_IMAGE_SUPPORT,  CL_DEVICE_SINGLE_FP_CONFIG,    CL_DEVICE_DOUBLE_FP_CONFIG,
      CL_DEVICE_LOCAL_MEM_SIZE, CL_DEVICE_MAX_WORK_GROUP_SIZE, CL_DEVICE_OPENCL_C_FEATURES};
  for (size_t i = 0; i < CLC_LENGTH(abilities); i++) {
    _Alignas(cl_ulong) char value[16384] = "";
    size_t size = 0;
    /* One that an older driver does not know stays empty. */
    if (clGetDeviceInfo(target->devices[device], abilities[i], sizeof value - 1, value, &size))
      size = 0;
    if (abilities[i] != CL_DEVICE_OPENCL_C_FEATURES) {
      clc_text_add(out, value, size);
      continue;
    }
    /* The bytes after each name may be anything. */
    for (size_t at = 0; at < size; at += sizeof(cl_name_version))
      clc_text_printf(out, " %s", value + at + offsetof(cl_name_version, name));
  }
}

/* Devices of one kind say the same, which is kept once. */
static clc_status read_log(const clc_target *target, cl_program program, clc_text *log) {
  for (size_t i = 0; i < target->count; i++) {
    CLC_AUTO_FREE char *text = NULL;
    if (CLC_QUERY_TEXT(text, clGetProgramBuildInfo, program, target->devices[i],
                       CL_PROGRAM_BUILD_LOG))
      continue;
    size_t size = strlen(text);
    while (size && strchr(" \r\n", text[size - 1]))
      text[--size] = 0;
    if (size && !(log->data && strstr(log->data, text)))
      clc_text_printf(log, "%s%s", log->size ? "\n" : "", text);
  }
  return clc_text_check(log);
}

/* `status` is that of the call that built `program`. */
static clc_status conclude(const clc_target *target, cl_program program, clc_status status,
                           clc_text *log, cl_program *out) {
  clc_status logged = log && program ? read_log(target, program, log) : CLC_OK;
  if (!status) status = logged;
  if (!status)
    *out = program;
  else if (program)
    clReleaseProgram(program);
  return status;
}

static clc_status build(const clc_target *target, cl_program program, const char *options,
                        bool link, clc_text *log, cl_program *out) {
  cl_int code = link ? clBuildProgram(program, target->count, target->devices, options, NULL, NULL)
                     : clCompileProgram(program, target->count, target->devices, options, 0, NULL,
                                        NULL, NULL, NULL);
  if (!link && code == CL_INVALID_OPERATION) { /* as Wine's answers */
    clReleaseProgram(program);
    return CLC_CL(code, "this system's OpenCL has no separate compilation; use ctx:program");
  }
  bool refused = code == CL_INVALID_BUILD_OPTIONS || code == CL_INVALID_COMPILER_OPTIONS;
  clc_status status = refused ? CLC_CL(code, "the compiler refused the options '%s'", options)
                              : CLC_CL(code, "the build failed");
  return conclude(target, program, status, log, out);
}

clc_status clc_compiler_from_text(const clc_target *target, const char *text, const char *options,
                                  bool link, clc_text *log, cl_program *out) {
  cl_int code = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(target->context, 1, &text, NULL, &code);
  CLC_TRY_CL(code, "cannot make the program");
  return build(target, program, options, link, log, out);
}

clc_status clc_compiler_quietly(const clc_target *target, const char *text, const char *options,
                                bool link, cl_program *out) {
  CLC_AUTO_FREE char *quiet = CLC_TRY_ALLOC(clc_printed("-w %s", options));
  return clc_compiler_from_text(target, text, quiet, link, NULL, out);
}

clc_status clc_compiler_from_il(const clc_target *target, clc_bytes il, const char *options,
                                bool link, clc_text *log, cl_program *out) {
  cl_int code = CL_SUCCESS;
  cl_program program = CLC_NEWER(clCreateProgramWithIL)(target->context, il.data, il.size, &code);
  CLC_TRY_CL(code, "the driver refused the SPIR-V");
  return build(target, program, options, link, log, out);
}

clc_status clc_compiler_from_codes(const clc_target *target, const clc_bytes *codes,
                                   const char *options, bool link, clc_text *log, cl_program *out) {
  size_t sizes[target->count];
  const unsigned char *starts[target->count];
  for (size_t i = 0; i < target->count; i++) {
    sizes[i] = codes[i].size;
    starts[i] = (const unsigned char *)codes[i].data;
  }
  cl_int code = CL_SUCCESS;
  cl_program program = clCreateProgramWithBinary(target->context, target->count, target->devices,
                                                 sizes, starts, NULL, &code);
  CLC_TRY_CL(code, "the driver refused the binary");
  if (link) return build(target, program, options, true, log, out);
  *out = program;
  return CLC_OK;
}

clc_status clc_compiler_link(const clc_target *target, const cl_program *inputs, size_t count,
                             const char *options, clc_text *log, cl_program *out) {
  cl_int code = CL_SUCCESS;
  cl_program program = clLinkProgram(target->context, target->count, target->devices, options,
                                     (cl_uint)count, inputs, NULL, NULL, &code);
  return conclude(target, program, CLC_CL(code, "the link failed"), log, out);
}

clc_status clc_compiler_codes(const clc_target *target, cl_program program, clc_bytes **out) {
  static const char failure[] = "cannot get the program's binary";
  cl_uint count = 0;
  CLC_TRY_CL(clGetProgramInfo(program, CL_PROGRAM_NUM_DEVICES, CLC_INTO(count)), failure);
  if (!count) return CLC_FAIL(failure);
  cl_device_id devices[count];
  size_t sizes[count], total = target->count * sizeof **out;
  char *starts[count];
  CLC_TRY_CL(clGetProgramInfo(program, CL_PROGRAM_DEVICES, CLC_INTO(devices)), failure);
  CLC_TRY_CL(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, CLC_INTO(sizes)), failure);
  for (size_t i = 0; i < count; i++) {
    if (!sizes[i]) return CLC_FAIL("the driver keeps no binary of this program");
    total += sizes[i];
  }
  CLC_AUTO_FREE clc_bytes *codes = CLC_TRY_ALLOC(calloc(total, 1));
  for (size_t i = 0; i < count; i++)
    starts[i] = i ? starts[i - 1] + sizes[i - 1] : (char *)(codes + target->count);
  CLC_TRY_CL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, CLC_INTO(starts)), failure);

  /* PoCL lists a parent in place of its sub-devices. */
  for (size_t i = 0; i < target->count; i++) {
    size_t place = i < count ? i : 0;
    for (size_t j = 0; j < count; j++)
      if (devices[j] == target->devices[i]) place = j;
    codes[i] = (clc_bytes){starts[place], sizes[place]};
  }
  *out = codes;
  codes = NULL;
  return CLC_OK;
}
