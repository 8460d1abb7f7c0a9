#include "core/program/binary.h"

#include <zlib.h>

/* To the order of the format's numbers, and back. */
#define IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define LITTLE_ENDIAN_32(n) (IS_BIG_ENDIAN ? __builtin_bswap32(n) : (uint32_t)(n))
#define LITTLE_ENDIAN_64(n) (IS_BIG_ENDIAN ? __builtin_bswap64(n) : (uint64_t)(n))

static const char magic[8] = {'\x89', 'c', 'l', 'c', 'o', 'r', 'e', '\n'};
enum { VERSION = 1 };

/* Little-endian, as every number after it is. The size and the checksum are of the rest. */
typedef struct {
  char magic[8];
  uint32_t version, checksum;
  uint64_t size;
} header;

/* A type is 0 for none, then the scalars and vectors, then the structs of this binary. */
enum { FIRST_STRUCT = CLC_SCALAR_COUNT * CLC_WIDTH_COUNT + 1 };

void clc_manifest_free(clc_manifest *manifest) {
  clc_text_free(&manifest->options);
  clc_text_free(&manifest->log);
  clc_signatures_free(&manifest->signatures);
  *manifest = (clc_manifest){0};
}

static uint32_t checksum(const char *data, size_t size) {
  return (uint32_t)crc32_z(0, (const Bytef *)data, size);
}

/* Writing */

static void put_number(clc_text *out, size_t number) {
  uint64_t stored = LITTLE_ENDIAN_64(number);
  clc_text_add(out, &stored, sizeof stored);
}

static void put_bytes(clc_text *out, const char *data, size_t size) {
  put_number(out, size);
  clc_text_add(out, data, size);
}

static void put_text(clc_text *out, const char *text) {
  put_bytes(out, text, text ? strlen(text) : 0);
}

static void put_type(clc_text *out, const clc_structs *structs, const clc_type *type) {
  if (!type)
    put_number(out, 0);
  else if (!type->width)
    put_number(out, FIRST_STRUCT + clc_structs_index(structs, type));
  else
    put_number(out, 1 + (size_t)type->scalar * CLC_WIDTH_COUNT +
                        (size_t)(type - clc_types[type->scalar]));
}

static void put_struct(clc_text *out, const clc_structs *structs, const clc_type *type) {
  put_text(out, type->name);
  put_number(out, type->size);
  put_number(out, type->alignment);
  put_number(out, type->field_count);
  for (size_t i = 0; i < type->field_count; i++) {
    const clc_field *field = &type->fields[i];
    put_text(out, field->name);
    put_type(out, structs, field->type);
    put_number(out, field->offset);
    put_number(out, field->rank);
    for (unsigned d = 0; d < field->rank; d++)
      put_number(out, field->dims[d]);
  }
}

static void put_signature(clc_text *out, const clc_structs *structs,
                          const clc_signature *signature) {
  put_text(out, signature->symbol);
  put_number(out, signature->unknown);
  put_number(out, signature->count);
  for (size_t i = 0; i < signature->count && !signature->unknown; i++) {
    const clc_param *param = &signature->params[i];
    put_text(out, param->name);
    put_text(out, param->type_name);
    put_number(out, param->kind);
    put_type(out, structs, param->type);
    put_number(out, param->is_const);
    put_number(out, param->image_type);
    put_number(out, param->access);
  }
}

clc_status clc_binary_start(const clc_manifest *manifest, clc_text *out) {
  const clc_signatures *signatures = &manifest->signatures;
  CLC_SCOPED(clc_structs, structs);
  CLC_TRY(clc_signatures_structs(signatures, &structs));

  clc_text_add(out, &(header){0}, sizeof(header));
  put_number(out, manifest->is_object);
  put_text(out, manifest->options.data);
  put_text(out, manifest->log.data);
  put_number(out, structs.count);
  for (size_t i = 0; i < structs.count; i++)
    put_struct(out, &structs, structs.items[i]);
  put_number(out, signatures->count);
  for (size_t i = 0; i < signatures->count; i++)
    put_signature(out, &structs, &signatures->items[i]);
  return clc_text_check(out);
}

clc_status clc_binary_finish(const clc_target *target, cl_program program, clc_text *out) {
  CLC_AUTO_FREE clc_bytes *codes = NULL;
  if (target->count) CLC_TRY(clc_compiler_codes(target, program, &codes));
  put_number(out, target->count);
  for (size_t i = 0; i < target->count; i++) {
    CLC_TEXT(device);
    CLC_TRY(clc_target_identify(target, i, &device));
    put_text(out, device.data);
    put_bytes(out, codes[i].data, codes[i].size);
  }
  CLC_TRY(clc_text_check(out));
  size_t size = out->size - sizeof(header);
  header head = {.version = LITTLE_ENDIAN_32(VERSION),
                 .checksum = LITTLE_ENDIAN_32(checksum(out->data + sizeof head, size)),
                 .size = LITTLE_ENDIAN_64(size)};
  memcpy(head.magic, magic, sizeof magic);
  memcpy(out->data, &head, sizeof head);
  return CLC_OK;
}

clc_status clc_binary_finish_anew(const clc_target *target, const char *text, const char *options,
                                  clc_text *out) {
  CLC_TEXT(own_options);
  clc_text_printf(&own_options, "%s", options);
  /* PoCL 3 aborts if it makes the binary of such a kernel while one with the same hash is running.
   */
  if (strstr(text, "reqd_work_group_size"))
    clc_text_printf(&own_options, " -DCLCORE_BUILD=%.0f", clc_clock() * 1e9);
  CLC_TRY(clc_text_check(&own_options));

  /* The script's context may be gone by now, and with it the reader of the driver's messages. */
  clc_target own = *target;
  cl_int code = CL_SUCCESS;
  own.context = clCreateContext(NULL, own.count, own.devices, NULL, NULL, &code);
  CLC_TRY_CL(code, "cannot make a context for the program's binary");
  cl_program program = NULL;
  clc_status status = clc_compiler_from_text(&own, text, own_options.data, true, NULL, &program);
  if (!status) status = clc_binary_finish(&own, program, out);
  if (program) clReleaseProgram(program);
  clReleaseContext(own.context);
  return status;
}

/* Reading */

typedef struct {
  clc_bytes rest;
  bool damaged; /* from then on, all that is read is zero or empty */
  clc_structs structs;
} reader;

static clc_bytes take(reader *from, size_t size) {
  from->damaged |= size > from->rest.size;
  if (from->damaged) return (clc_bytes){"", 0};
  clc_bytes taken = {from->rest.data, size};
  from->rest = (clc_bytes){from->rest.data + size, from->rest.size - size};
  return taken;
}

static size_t get_number(reader *from, size_t limit) {
  uint64_t stored = 0;
  clc_bytes bytes = take(from, sizeof stored);
  memcpy(&stored, bytes.data, bytes.size);
  from->damaged |= LITTLE_ENDIAN_64(stored) > limit;
  return from->damaged ? 0 : (size_t)LITTLE_ENDIAN_64(stored);
}

static clc_bytes get_bytes(reader *from) {
  return take(from, get_number(from, SIZE_MAX));
}

static clc_token get_text(reader *from) {
  clc_bytes bytes = get_bytes(from);
  from->damaged |= memchr(bytes.data, 0, bytes.size) != NULL;
  return (clc_token){CLC_TOKEN_WORD, bytes.data, bytes.size};
}

static clc_status get_copy(reader *from, char **out) {
  clc_token text = get_text(from);
  return clc_copy_text(text.start, text.length, out);
}

static clc_status get_whole_text(reader *from, clc_text *out) {
  clc_token text = get_text(from);
  clc_text_add(out, text.start, text.length);
  return clc_text_check(out);
}

static const clc_type *get_type(reader *from) {
  size_t number = get_number(from, FIRST_STRUCT + from->structs.count - 1);
  if (number >= FIRST_STRUCT) return from->structs.items[number - FIRST_STRUCT];
  return number ? &clc_types[(number - 1) / CLC_WIDTH_COUNT][(number - 1) % CLC_WIDTH_COUNT] : NULL;
}

/* These give CLC_ERROR, with or without a message, for what makes no sense. */
static clc_status get_struct(reader *from) {
  clc_token name = get_text(from);
  size_t size = get_number(from, SIZE_MAX);
  size_t alignment = get_number(from, SIZE_MAX);
  CLC_AUTO clc_type *type = NULL;
  CLC_TRY(clc_struct_create(name, size, alignment, &type));
  for (size_t count = get_number(from, CLC_MAX_FIELDS); count; count--) {
    name = get_text(from);
    clc_field field = {.type = get_type(from)};
    field.offset = get_number(from, SIZE_MAX);
    field.rank = (unsigned)get_number(from, CLC_MAX_RANK);
    for (unsigned d = 0; d < field.rank; d++)
      field.dims[d] = get_number(from, SIZE_MAX);
    if (!field.type || from->damaged) return CLC_ERROR;
    CLC_TRY(clc_struct_add_field(type, name, &field));
  }
  return clc_structs_add(&from->structs, type);
}

static clc_status get_param(reader *from, clc_param *param) {
  CLC_TRY(get_copy(from, &param->name));
  CLC_TRY(get_copy(from, &param->type_name));
  param->kind = get_number(from, CLC_PARAM_UNSUPPORTED);
  param->type = clc_retain(get_type(from));
  param->is_const = get_number(from, 1);
  param->image_type = (cl_mem_object_type)get_number(from, UINT32_MAX);
  param->access = (cl_kernel_arg_access_qualifier)get_number(from, UINT32_MAX);
  return from->damaged || (param->kind == CLC_PARAM_VALUE && !param->type) ? CLC_ERROR : CLC_OK;
}

static clc_status get_signature(reader *from, clc_signature *signature) {
  CLC_TRY(clc_signature_name(signature, get_text(from)));
  signature->unknown = get_number(from, 1);
  size_t count = get_number(from, CLC_MAX_PARAMS);
  if (signature->unknown) signature->count = count;
  while (signature->count < count) {
    clc_param *param = CLC_TRY_ALLOC(CLC_APPEND(signature->params, signature->count));
    CLC_TRY(get_param(from, param));
  }
  return from->damaged ? CLC_ERROR : CLC_OK;
}

static clc_status get_manifest(reader *from, clc_manifest *out) {
  out->is_object = get_number(from, 1);
  CLC_TRY(get_whole_text(from, &out->options));
  CLC_TRY(get_whole_text(from, &out->log));
  for (size_t count = get_number(from, CLC_MAX_STRUCTS); count; count--)
    CLC_TRY(get_struct(from));
  for (size_t count = get_number(from, SIZE_MAX); count; count--) {
    clc_signature *signature =
        CLC_TRY_ALLOC(CLC_APPEND(out->signatures.items, out->signatures.count));
    CLC_TRY(get_signature(from, signature));
  }
  return CLC_OK;
}

static clc_status fail_damaged(void) {
  return CLC_FAIL("the binary is damaged: its contents make no sense");
}

/* `from` is a copy, so that each device reads the list anew. */
static clc_status find_code(reader from, const char *device, clc_bytes *out) {
  clc_token other = clc_name("no device");
  *out = (clc_bytes){0};
  for (size_t count = get_number(&from, SIZE_MAX); count && !from.damaged; count--) {
    other = get_text(&from);
    clc_bytes code = get_bytes(&from);
    from.damaged |= !code.size;
    if (clc_token_is(other, device)) *out = code;
  }
  if (from.damaged || from.rest.size) return fail_damaged();
  if (out->size) return CLC_OK;
  return CLC_FAIL("the binary was built for %.*s, not for %s: build it again from source",
                  (int)(other.length < 1024 ? other.length : 1024), other.start, device);
}

bool clc_binary_is_ours(clc_bytes bytes) {
  return bytes.size >= sizeof magic && !memcmp(bytes.data, magic, sizeof magic);
}

static clc_status check_header(reader *from) {
  header head;
  if (!clc_binary_is_ours(from->rest))
    return CLC_FAIL("the binary is damaged, or is not from program.binary (a driver's own goes in "
                    "{ binaries = { ... } })");
  if (from->rest.size < sizeof head) return CLC_FAIL("the binary is damaged: it is cut short");
  memcpy(&head, take(from, sizeof head).data, sizeof head);
  if (LITTLE_ENDIAN_32(head.version) != VERSION)
    return CLC_FAIL("the binary is damaged or too new: its format is version %u, and this clcore "
                    "reads version %d",
                    LITTLE_ENDIAN_32(head.version), VERSION);
  if (LITTLE_ENDIAN_64(head.size) != from->rest.size)
    return CLC_FAIL("the binary is damaged: it is %s",
                    LITTLE_ENDIAN_64(head.size) > from->rest.size ? "cut short" : "too long");
  if (LITTLE_ENDIAN_32(head.checksum) != checksum(from->rest.data, from->rest.size))
    return CLC_FAIL("the binary is damaged: its checksum is wrong");
  return CLC_OK;
}

clc_status clc_binary_read(clc_bytes binary, const clc_target *target, clc_manifest *out,
                           clc_bytes *codes) {
  reader from = {.rest = binary};
  CLC_TRY(check_header(&from));
  clc_status status = get_manifest(&from, out);
  clc_structs_free(&from.structs);
  if (status) return status == CLC_ERROR ? fail_damaged() : status;
  for (size_t i = 0; i < target->count; i++) {
    CLC_TEXT(device);
    CLC_TRY(clc_target_identify(target, i, &device));
    CLC_TRY(find_code(from, device.data, &codes[i]));
  }
  return CLC_OK;
}
