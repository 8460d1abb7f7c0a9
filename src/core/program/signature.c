#include "core/program/signature.h"

const clc_image_name clc_image_names[] = {
    {"image1d_t", CL_MEM_OBJECT_IMAGE1D},
    {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
    {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
    {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
    {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
    {"image3d_t", CL_MEM_OBJECT_IMAGE3D},
    {0},
};

static const struct {
  const char *words;
  cl_kernel_arg_address_qualifier address;
  clc_param_kind kind;
} spaces[] = {
    {"global __global", CL_KERNEL_ARG_ADDRESS_GLOBAL, CLC_PARAM_GLOBAL},
    {"constant __constant", CL_KERNEL_ARG_ADDRESS_CONSTANT, CLC_PARAM_CONSTANT},
    {"local __local", CL_KERNEL_ARG_ADDRESS_LOCAL, CLC_PARAM_LOCAL},
    {"private __private", CL_KERNEL_ARG_ADDRESS_PRIVATE, CLC_PARAM_VALUE},
};

static const struct {
  const char *words;
  cl_kernel_arg_access_qualifier access;
} accesses[] = {
    {"read_only __read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY},
    {"write_only __write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY},
    {"read_write __read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE},
};

static void free_params(clc_signature *signature) {
  for (size_t i = 0; signature->params && i < signature->count; i++) {
    free(signature->params[i].name);
    free(signature->params[i].type_name);
    clc_release(signature->params[i].type);
  }
  free(signature->params);
  signature->params = NULL;
}

void clc_signature_free(clc_signature *signature) {
  free_params(signature);
  free(signature->symbol);
  *signature = (clc_signature){0};
}

void clc_signatures_free(clc_signatures *signatures) {
  for (size_t i = 0; i < signatures->count; i++)
    clc_signature_free(&signatures->items[i]);
  free(signatures->items);
  *signatures = (clc_signatures){0};
}

/* PoCL renames its built-in functions with macros, which also catch a kernel or a parameter called
 * `step` or `length`. */
static const char *unmangled(const char *symbol) {
  return strncmp(symbol, "_cl_", 4) ? symbol : symbol + 4;
}

clc_status clc_signature_name(clc_signature *signature, clc_token symbol) {
  CLC_TRY(clc_copy_text(symbol.start, symbol.length, &signature->symbol));
  signature->name = unmangled(signature->symbol);
  return CLC_OK;
}

bool clc_param_is_unresolved(const clc_param *param) {
  if (param->type || param->kind == CLC_PARAM_SAMPLER) return false;
  if (param->kind == CLC_PARAM_IMAGE) return !param->image_type;
  return !clc_token_among(clc_name(param->type_name), "void* queue_t");
}

static void read_qualifiers(clc_lexer *lexer, clc_param *param) {
  for (bool found = true; found;) {
    clc_token word = lexer->token;
    found = clc_token_among(word, "const volatile restrict __restrict pipe");
    if (clc_token_is(word, "const")) param->is_const = true;
    if (clc_token_is(word, "pipe")) param->kind = CLC_PARAM_PIPE;
    for (size_t i = 0; i < CLC_LENGTH(spaces); i++) {
      if (!clc_token_among(word, spaces[i].words)) continue;
      param->kind = spaces[i].kind;
      found = true;
    }
    for (size_t i = 0; i < CLC_LENGTH(accesses); i++) {
      if (!clc_token_among(word, accesses[i].words)) continue;
      param->access = accesses[i].access;
      found = true;
    }
    if (found) clc_lex_next(lexer);
  }
}

/* Returns false if it is not a type that we know. */
static bool read_type(clc_lexer *lexer, const clc_structs *known, clc_param *param) {
  for (const clc_image_name *image = clc_image_names; image->name; image++) {
    if (!clc_lex_accept(lexer, image->name)) continue;
    param->kind = CLC_PARAM_IMAGE;
    param->image_type = image->type;
    return true;
  }
  if (clc_lex_accept(lexer, "sampler_t")) {
    param->kind = CLC_PARAM_SAMPLER;
    return true;
  }
  if (clc_lex_accept(lexer, "void")) return true;
  param->type = clc_retain(clc_type_parse(lexer, known));
  return param->type;
}

clc_status clc_signature_parse_param(clc_signature *signature, const char *text,
                                     const clc_structs *known) {
  if (signature->count == CLC_MAX_PARAMS)
    return CLC_FAIL("is past the limit of %d parameters", CLC_MAX_PARAMS);
  clc_param *param = CLC_TRY_ALLOC(CLC_APPEND(signature->params, signature->count));
  param->access = CL_KERNEL_ARG_ACCESS_NONE;

  clc_lexer lexer = clc_lex(text, strlen(text));
  read_qualifiers(&lexer, param);
  clc_token first = lexer.token;
  if (!read_type(&lexer, known, param))
    return CLC_FAIL("has the unknown type '%.*s' (a struct must be given in the option 'types')",
                    CLC_TOKEN_TEXT(lexer.token));
  bool is_object = param->kind >= CLC_PARAM_IMAGE;
  if (!is_object) read_qualifiers(&lexer, param);
  bool is_pointer = clc_lex_accept(&lexer, "*");
  while (is_pointer && clc_token_among(lexer.token, "const volatile restrict __restrict"))
    clc_lex_next(&lexer);
  clc_token name = lexer.token.kind == CLC_TOKEN_WORD ? clc_lex_next(&lexer) : clc_name("");

  if (lexer.token.kind != CLC_TOKEN_END)
    return CLC_FAIL("has an unexpected '%.*s'", CLC_TOKEN_TEXT(lexer.token));
  if (is_pointer && !clc_param_is_pointer(param))
    return CLC_FAIL("is a pointer, so it needs 'global', 'constant' or 'local' and a data type");
  if (!is_pointer && clc_param_is_pointer(param))
    return CLC_FAIL("has an address space, so it needs a '*'");
  if (!param->type && (param->kind == CLC_PARAM_VALUE || param->kind == CLC_PARAM_PIPE))
    return CLC_FAIL("cannot be void");
  if (is_object && param->kind != CLC_PARAM_SAMPLER && param->access == CL_KERNEL_ARG_ACCESS_NONE)
    param->access = CL_KERNEL_ARG_ACCESS_READ_ONLY;
  param->is_const = is_pointer && (param->is_const || param->kind == CLC_PARAM_CONSTANT);

  clc_token base = param->type ? clc_name(param->type->name) : first;
  param->type_name =
      CLC_TRY_ALLOC(clc_printed("%.*s%s", (int)base.length, base.start, is_pointer ? "*" : ""));
  return clc_copy_text(name.start, name.length, &param->name);
}

/* From the driver */

/* Returns the driver's code with no message. */
static clc_status query_param(cl_kernel kernel, cl_uint index, const clc_structs *known,
                              clc_param *param) {
  cl_kernel_arg_address_qualifier address = 0;
  cl_kernel_arg_type_qualifier qualifiers = 0;
  CLC_AUTO_FREE char *given = NULL;
  CLC_TRY(CLC_QUERY_TEXT(given, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME));
  if (!*given) return CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
  clc_status named =
      CLC_QUERY_TEXT(param->name, clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME);
  if (named == CL_KERNEL_ARG_INFO_NOT_AVAILABLE && !param->name)
    named = clc_copy_text("", 0, &param->name);
  CLC_TRY(named);
  memmove(param->name, unmangled(param->name), strlen(unmangled(param->name)) + 1);
  CLC_TRY(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, CLC_INTO(address)));
  CLC_TRY(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER, CLC_INTO(qualifiers)));
  CLC_TRY(
      clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER, CLC_INTO(param->access)));

  clc_lexer lexer = clc_lex(given, strlen(given));
  read_qualifiers(&lexer, param);
  CLC_TRY(clc_copy_text(lexer.token.start, SIZE_MAX, &param->type_name));
  for (size_t i = 0; i < CLC_LENGTH(spaces); i++)
    if (spaces[i].address == address) param->kind = spaces[i].kind;
  if (qualifiers & CL_KERNEL_ARG_TYPE_PIPE)
    param->kind = CLC_PARAM_PIPE;
  else if (param->access != CL_KERNEL_ARG_ACCESS_NONE && !strchr(given, '*') &&
           address == CL_KERNEL_ARG_ADDRESS_GLOBAL)
    param->kind = CLC_PARAM_IMAGE;

  bool is_known = read_type(&lexer, known, param);
  clc_lex_accept(&lexer, "*");
  if (!is_known || lexer.token.kind != CLC_TOKEN_END) {
    clc_release(param->type);
    param->type = NULL;
    if (param->kind == CLC_PARAM_VALUE || !strcmp(param->type_name, "queue_t"))
      param->kind = CLC_PARAM_UNSUPPORTED;
  }
  param->is_const = clc_param_is_pointer(param) &&
                    (qualifiers & CL_KERNEL_ARG_TYPE_CONST || param->kind == CLC_PARAM_CONSTANT);
  return CLC_OK;
}

static clc_status query_kernel(cl_kernel kernel, const clc_structs *known, clc_signature *out) {
  cl_uint count = 0;
  CLC_TRY_CL(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, CLC_INTO(count)),
             "cannot count the parameters of kernel %s", out->name);
  for (cl_uint i = 0; i < count; i++) {
    clc_param *param = CLC_TRY_ALLOC(CLC_APPEND(out->params, out->count));
    clc_status status = query_param(kernel, i, known, param);
    if (status > 0) return status;
    if (status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE) {
      free_params(out);
      out->count = count;
      out->unknown = true;
      break;
    }
    CLC_TRY_CL(status, "cannot read the parameters of kernel %s", out->name);
  }
  return CLC_OK;
}

clc_status clc_signatures_query(cl_program program, const clc_structs *known, clc_signatures *out) {
  size_t count = 0;
  CLC_TRY_CL(clGetProgramInfo(program, CL_PROGRAM_NUM_KERNELS, CLC_INTO(count)),
             "cannot count the program's kernels");
  if (!count) return CLC_OK;
  CLC_AUTO_FREE char *names = NULL;
  CLC_TRY_CL(CLC_QUERY_TEXT(names, clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES),
             "cannot list the program's kernels");

  char *rest = NULL;
  for (char *name = strtok_r(names, ";", &rest); name; name = strtok_r(NULL, ";", &rest)) {
    clc_signature *signature = CLC_TRY_ALLOC(CLC_APPEND(out->items, out->count));
    CLC_TRY(clc_signature_name(signature, clc_name(name)));
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    CLC_TRY_CL(code, "cannot make kernel %s", name);
    clc_status status = query_kernel(kernel, known, signature);
    clReleaseKernel(kernel);
    CLC_TRY(status);
  }
  return CLC_OK;
}

clc_status clc_signatures_structs(const clc_signatures *signatures, clc_structs *out) {
  for (size_t i = 0; i < signatures->count; i++)
    for (size_t j = 0; j < signatures->items[i].count && !signatures->items[i].unknown; j++)
      CLC_TRY(clc_structs_add(out, signatures->items[i].params[j].type));
  return CLC_OK;
}
