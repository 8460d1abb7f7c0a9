/* Checking SPIR-V before a driver sees it, since drivers crash or exit on a module that is cut
 * short. What the instructions mean is taken on trust. */
#include "core/program/compiler.h"

/* From the SPIR-V specification. MAX_BOUND is its universal limit on ids. */
enum { MAGIC = 0x07230203, HEADER_WORDS = 5, MAX_BOUND = 4194303, MEMORY_MODEL_OPENCL = 2 };
enum {
  OP_MEMORY_MODEL = 14,
  OP_ENTRY_POINT = 15,
  OP_FUNCTION = 54,
  OP_FUNCTION_END = 56,
  OP_FUNCTION_CALL = 57
};
enum { USED = 1, DEFINED = 2 };

/* The operand of each instruction that names a function. */
static const struct {
  unsigned opcode, operand, mark;
} mentions[] = {{OP_ENTRY_POINT, 2, USED}, {OP_FUNCTION_CALL, 3, USED}, {OP_FUNCTION, 2, DEFINED}};

static uint32_t word(clc_bytes il, size_t index) {
  uint32_t value;
  memcpy(&value, il.data + 4 * index, sizeof value);
  return value;
}

static clc_status fail_damaged(const char *how) {
  return CLC_FAIL("the SPIR-V is damaged: %s", how);
}

static clc_status check_instructions(clc_bytes il, unsigned char *marks, uint32_t bound) {
  size_t count = il.size / 4, length = 0;
  bool in_function = false, has_model = false;
  unsigned opcode = 0;
  for (size_t at = HEADER_WORDS; at < count; at += length) {
    opcode = word(il, at) & 0xFFFF;
    length = word(il, at) >> 16;
    if (!length || length > count - at) return fail_damaged("an instruction is cut short");
    if (opcode == OP_MEMORY_MODEL && (length != 3 || word(il, at + 2) != MEMORY_MODEL_OPENCL))
      return CLC_FAIL("the SPIR-V is not for OpenCL: it may be a graphics shader");
    has_model |= opcode == OP_MEMORY_MODEL;
    if (opcode == OP_FUNCTION || opcode == OP_FUNCTION_END) {
      if (in_function == (opcode == OP_FUNCTION)) return fail_damaged("a function is not whole");
      in_function = !in_function;
    }
    for (size_t i = 0; i < CLC_LENGTH(mentions); i++) {
      if (opcode != mentions[i].opcode) continue;
      if (length <= mentions[i].operand || word(il, at + mentions[i].operand) >= bound)
        return fail_damaged("an instruction names no function");
      marks[word(il, at + mentions[i].operand)] |= mentions[i].mark;
    }
  }
  bool whole = has_model && opcode == OP_FUNCTION_END && !memchr(marks, USED, bound);
  return whole ? CLC_OK : fail_damaged("it is cut short");
}

static clc_status check_device(const clc_device *device, uint32_t version) {
  char versions[1024] = "", wanted[32];
  if (device->version >= 210)
    CLC_TRY_CL(
        clGetDeviceInfo(device->handle, CL_DEVICE_IL_VERSION, sizeof versions - 1, versions, NULL),
        "cannot ask %s about SPIR-V", device->name);
  if (!strstr(versions, "SPIR-V")) return CLC_FAIL("%s does not support SPIR-V", device->name);
  /* Some list only their newest version. */
  for (unsigned minor = version >> 8 & 0xFF; minor <= 0xFF; minor++) {
    (void)snprintf(wanted, sizeof wanted, "SPIR-V_%u.%u", version >> 16, minor);
    if (strstr(versions, wanted)) return CLC_OK;
  }
  return CLC_FAIL("%s does not support SPIR-V %u.%u, only %s", device->name, version >> 16,
                  version >> 8 & 0xFF, versions);
}

clc_status clc_spirv_check(clc_bytes il, const clc_context *context) {
  if (il.size < 4 || word(il, 0) != MAGIC)
    return CLC_FAIL("the IL is not SPIR-V: it does not begin with the magic number");
  if (il.size % 4 || il.size / 4 <= HEADER_WORDS) return fail_damaged("it is cut short");
  uint32_t bound = word(il, 3);
  if (!bound || bound > MAX_BOUND || word(il, 4)) return fail_damaged("its header makes no sense");
  CLC_AUTO_FREE unsigned char *marks = CLC_TRY_ALLOC(calloc(bound, 1));
  CLC_TRY(check_instructions(il, marks, bound));
  for (size_t i = 0; i < context->device_count; i++)
    CLC_TRY(check_device(context->devices[i], word(il, 1)));
  return CLC_OK;
}
