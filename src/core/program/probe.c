#include "core/program/probe.h"

#include "core/program/outline.h"
#include "embedded.h"

/* What a type is: 0 if unknown, then the scalars and vectors, then these. See probe.cl. */
enum { CODE_VOID = CLC_SCALAR_COUNT * CLC_WIDTH_COUNT + 1, CODE_SAMPLER, CODE_STRUCTS };
enum { FORM_OTHER, FORM_ARRAY, FORM_RECORD };
enum { NARROW_LIMIT = 0xFFFF };

typedef struct {
  size_t code, offset, dims[CLC_MAX_RANK];
  bool present; /* not in a branch of an #if that was left out */
} field_answer;

/* A type to ask about. The first of them are the outline's structs, in order. */
typedef struct {
  char *spelling;
  const clc_outline_struct *outline;
  const clc_param *param; /* if it is a parameter's type */
  enum { IDLE, ASK_BOTH, ASK_CODE, ASK_LAYOUT, ASK_SIZE, DONE } step;
  bool wide; /* its numbers need four bytes */
  size_t code, size, alignment;
  field_answer *fields;
  clc_type *type;
} subject;

typedef struct {
  const clc_probe *probe;
  const char *text;            /* the probe's, or that with its functions made internal */
  bool is_doubted, has_failed; /* it may not compile by itself; it does not */
  clc_outline outline;
  subject *subjects;
  size_t count;
} inquiry;

static bool is_open(const subject *item) {
  return item->step != IDLE && item->step != DONE;
}

static void want_by_name(inquiry *self, clc_token name);

static void want(inquiry *self, subject *item) {
  if (item->step != IDLE) return;
  item->step = ASK_LAYOUT;
  for (size_t i = 0; i < item->outline->field_count; i++)
    want_by_name(self, item->outline->fields[i].type);
}

/* A guess, which saves a second build. */
static void want_by_name(inquiry *self, clc_token name) {
  for (size_t i = 0; i < self->outline.count; i++) {
    const clc_outline_struct *outline = &self->outline.items[i];
    if (name.length && (clc_token_same(name, outline->tag) || clc_token_same(name, outline->alias)))
      want(self, &self->subjects[i]);
  }
}

static subject *struct_of(const inquiry *self, size_t code) {
  bool is_struct = code >= CODE_STRUCTS && code - CODE_STRUCTS < self->outline.count;
  return is_struct ? &self->subjects[code - CODE_STRUCTS] : NULL;
}

/* The questions */

/* Copies the source, with a macro defined inside each struct and after each field. */
static void write_marked(const inquiry *self, clc_text *out) {
  const char *written = self->text;
  for (size_t i = 0; i < self->outline.count; i++) {
    const clc_outline_struct *outline = &self->outline.items[i];
    for (size_t j = 0; j <= outline->field_count; j++) {
      const char *place = j ? outline->fields[j - 1].after : outline->inside;
      clc_text_add(out, written, (size_t)(place - written));
      clc_text_printf(out, "\n#define clc_has_%zu_%zu\n", i, j);
      written = place;
    }
  }
  clc_text_printf(out, "%s\n%s", written, clc_embedded_probe_cl);
  for (size_t i = 0; i < self->outline.count; i++)
    clc_text_printf(out,
                    "#ifdef clc_has_%zu_0\ntypedef %s clc_type_%zu;\n"
                    "#else\ntypedef struct { char clc_unused; } clc_type_%zu;\n#endif\n",
                    i, self->subjects[i].spelling, i, i);
  clc_text_printf(out, "#define clc_code(T) (clc_built_in(T)");
  for (size_t i = 0; i < self->outline.count; i++)
    clc_text_printf(out, " + clc_is(T, clc_type_%zu, %zu)", i, CODE_STRUCTS + i);
  clc_text_printf(out, ")\n");
}

static void ask_field(const subject *item, size_t i, size_t j, clc_text *out) {
  static const char subscripts[] = "[0][0][0][0][0][0][0][0]";
  const clc_outline_field *field = &item->outline->fields[j - 1];
  int bytes = item->wide ? 4 : 2, length = (int)field->name.length;
  clc_text_printf(out, "#ifdef clc_has_%zu_%zu\n#define clc_field ((clc_type_%zu *)0)->%.*s\n", i,
                  j, i, length, field->name.start);
  clc_text_printf(out, "clc_tell2(clc_code_%zu_%zu, clc_code(__typeof__(clc_field%.*s)))\n", i, j,
                  3 * (int)field->rank, subscripts);
  clc_text_printf(out, "clc_tell%d(clc_at_%zu_%zu, __builtin_offsetof(clc_type_%zu, %.*s))\n",
                  bytes, i, j, i, length, field->name.start);
  for (int d = 0; d < (int)field->rank; d++)
    clc_text_printf(
        out, "clc_tell%d(clc_dim%d_%zu_%zu, sizeof(clc_field%.*s) / sizeof(clc_field%.*s))\n",
        bytes, d, i, j, 3 * d, subscripts, 3 * d + 3, subscripts);
  clc_text_printf(out, "#undef clc_field\n#endif\n");
}

static void ask(const subject *item, size_t i, clc_text *out) {
  const char *type = item->spelling;
  if (item->step == ASK_CODE && item->param->kind == CLC_PARAM_IMAGE) {
    cl_kernel_arg_access_qualifier access = item->param->access;
    clc_text_printf(out, "clc_tell2(clc_code_%zu_0, clc_image(%s, __%s))\n", i, type,
                    access == CL_KERNEL_ARG_ACCESS_READ_ONLY    ? "read_only"
                    : access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY ? "write_only"
                                                                : "read_write");
    return;
  }
  if (item->step == ASK_CODE || item->step == ASK_BOTH)
    clc_text_printf(out, "clc_tell2(clc_code_%zu_0, clc_code(%s))\n", i, type);
  if (item->step == ASK_CODE) return;
  if (item->outline) clc_text_printf(out, "#ifdef clc_has_%zu_0\n", i);
  clc_text_printf(out, "clc_tell%d(clc_size_%zu_0, sizeof(%s))\n", item->wide ? 4 : 2, i, type);
  clc_text_printf(out, "clc_tell2(clc_align_%zu_0, __alignof__(%s))\n", i, type);
  if (!item->outline) {
    clc_text_printf(out, "clc_tell2(clc_form_%zu_0, clc_form(%s))\n", i, type);
    return;
  }
  for (size_t j = 1; item->step == ASK_LAYOUT && j <= item->outline->field_count; j++)
    ask_field(item, i, j, out);
  clc_text_printf(out, "#endif\n");
}

/* The answers */

typedef struct {
  cl_program program;
  cl_device_id device;
  size_t subject, field;
  clc_status status; /* the first failure */
} reader;

/* SIZE_MAX if the question was left out. */
static size_t answer(reader *from, const char *what, bool wide) {
  size_t value = 0;
  for (int byte = 0; byte < (wide ? 4 : 2) && !from->status; byte++) {
    char name[80];
    (void)snprintf(name, sizeof name, "clc_%s_%zu_%zu_%d", what, from->subject, from->field, byte);
    cl_int code = CL_SUCCESS;
    cl_kernel kernel = clCreateKernel(from->program, name, &code);
    if (code == CL_INVALID_KERNEL_NAME) return SIZE_MAX;
    size_t group[3] = {1, 1, 1};
    if (!code) {
      code = clGetKernelWorkGroupInfo(kernel, from->device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                      sizeof group, group, NULL);
      clReleaseKernel(kernel);
    }
    from->status = CLC_CL(code, "cannot read the types of the kernels' parameters");
    value |= ((group[0] - 1) | (group[1] - 1) << 3 | (group[2] - 1) << 6) << 8 * byte;
  }
  return from->status ? SIZE_MAX : value;
}

static clc_status read_fields(reader *from, subject *item) {
  item->fields = CLC_TRY_ALLOC(calloc(item->outline->field_count + 1, sizeof *item->fields));
  for (size_t j = 0; j < item->outline->field_count; j++) {
    field_answer *field = &item->fields[j];
    from->field = j + 1;
    field->code = answer(from, "code", false);
    field->present = field->code != SIZE_MAX;
    field->offset = answer(from, "at", item->wide);
    for (unsigned d = 0; d < item->outline->fields[j].rank; d++)
      field->dims[d] = answer(from, (char[]){'d', 'i', 'm', (char)('0' + d), 0}, item->wide);
  }
  return from->status;
}

/* A pointer to an array takes a buffer of the array's items. */
static clc_status descend(subject *item) {
  CLC_AUTO_FREE char *array = item->spelling;
  item->step = ASK_CODE;
  item->spelling = clc_printed("__typeof__(clc_object(%s)[0])", array);
  return item->spelling ? CLC_OK : CLC_FAIL_MEMORY();
}

static clc_status read_answers(reader from, subject *item) {
  if (item->step == ASK_CODE || item->step == ASK_BOTH) {
    bool has_size = item->step == ASK_BOTH;
    item->code = answer(&from, "code", false);
    item->step = item->code || item->param->kind == CLC_PARAM_IMAGE ? DONE : ASK_SIZE;
    if (!has_size || item->step == DONE) return from.status;
  }
  size_t form = item->outline ? FORM_RECORD : answer(&from, "form", false);
  if (form == FORM_ARRAY && item->param && clc_param_is_pointer(item->param)) return descend(item);
  size_t size = form == FORM_RECORD ? answer(&from, "size", item->wide) : SIZE_MAX;
  if (size == NARROW_LIMIT && !item->wide) return item->wide = true, CLC_OK;
  bool with_fields = item->step == ASK_LAYOUT && item->outline;
  item->step = DONE;
  if (size == SIZE_MAX) return from.status;
  item->size = size;
  item->alignment = answer(&from, "align", false);
  return with_fields ? read_fields(&from, item) : from.status;
}

/* Builds a text just as the unit's own was built. */
static clc_status build(const clc_probe *probe, const char *text, cl_program *out) {
  cl_program object = NULL;
  CLC_TRY(clc_compiler_quietly(&probe->program->context->target, text, probe->unit->options,
                               !probe->is_linked, probe->is_linked ? &object : out));
  if (!probe->is_linked) return CLC_OK;
  clc_status status = clc_program_link(probe->program, probe->unit, object, NULL, out);
  clReleaseProgram(object);
  return status;
}

static clc_status check_text(inquiry *self) {
  if (!self->is_doubted) return CLC_OK;
  cl_program program = NULL;
  clc_status status = build(self->probe, self->text, &program);
  if (program) clReleaseProgram(program);
  self->is_doubted = false;
  self->has_failed = status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE;
  return status;
}

/* Asks about the open subjects from `first` up to `end`. A question that does not compile is found
 * by halving, and then made simpler or given up. */
static clc_status interview(inquiry *self, size_t first, size_t end) {
  while (first < end && !is_open(&self->subjects[first]))
    first++;
  while (first < end && !is_open(&self->subjects[end - 1]))
    end--;
  if (first == end) return CLC_OK;

  CLC_TEXT(text);
  write_marked(self, &text);
  for (size_t i = first; i < end; i++)
    if (is_open(&self->subjects[i])) ask(&self->subjects[i], i, &text);
  CLC_TRY(clc_text_check(&text));
  cl_program program = NULL;
  clc_status status = build(self->probe, text.data, &program);
  clc_text_free(&text);
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE) {
    CLC_TRY(check_text(self));
    bool simplified = false;
    for (subject *item = self->subjects + first; item < self->subjects + end; item++)
      if (item->step == ASK_BOTH) item->step = ASK_CODE, simplified = true;
    if (simplified) return CLC_OK;
    size_t middle = first + (end - first) / 2;
    if (middle == first) {
      self->subjects[first].step = self->subjects[first].step == ASK_LAYOUT ? ASK_SIZE : DONE;
      return CLC_OK;
    }
    CLC_TRY(interview(self, first, middle));
    return interview(self, middle, end);
  }
  CLC_TRY(status);
  self->is_doubted = false;
  for (size_t i = first; i < end && !status; i++)
    if (is_open(&self->subjects[i]))
      status = read_answers(
          (reader){program, *self->probe->program->context->target.devices, i, 0, CLC_OK},
          &self->subjects[i]);
  clReleaseProgram(program);
  return status;
}

/* Wants the structs that the answers so far lead to. Returns whether anything is left to ask. */
static bool follow_answers(inquiry *self) {
  for (size_t i = 0; i < self->count; i++) {
    const subject *item = &self->subjects[i];
    subject *next = struct_of(self, item->code);
    if (next) want(self, next);
    for (size_t j = 0; item->fields && j < item->outline->field_count; j++)
      if ((next = struct_of(self, item->fields[j].code))) want(self, next);
  }
  for (size_t i = 0; i < self->count; i++)
    if (is_open(&self->subjects[i])) return true;
  return false;
}

/* The types */

static const clc_type *type_of(const inquiry *self, size_t code) {
  if (code && code < CODE_VOID)
    return &clc_types[(code - 1) / CLC_WIDTH_COUNT][(code - 1) % CLC_WIDTH_COUNT];
  return struct_of(self, code) ? struct_of(self, code)->type : NULL;
}

/* Gives CLC_ERROR if the fields do not add up. A gap that padding does not explain is a field that
 * a macro hid from the outline. */
static clc_status add_fields(const inquiry *self, const subject *item) {
  size_t end = 0;
  for (size_t j = 0; j < item->outline->field_count; j++) {
    const field_answer *told = &item->fields[j];
    if (!told->present) continue;
    clc_field field = {.type = type_of(self, told->code),
                       .offset = told->offset,
                       .rank = item->outline->fields[j].rank};
    memcpy(field.dims, told->dims, sizeof field.dims);
    if (!field.type || (!field.type->width && !field.type->field_count)) return CLC_ERROR;
    if (field.offset - end >= field.type->alignment && !item->outline->has_attributes)
      return CLC_ERROR;
    CLC_TRY(clc_struct_add_field(item->type, item->outline->fields[j].name, &field));
    end = field.offset + clc_field_size(&field);
  }
  return item->size - end < item->alignment ? CLC_OK : CLC_ERROR;
}

/* A struct comes after those in it, so their types are made by now. */
static clc_status make_type(const inquiry *self, subject *item) {
  clc_token name = !item->outline                ? clc_name(item->spelling)
                   : item->outline->alias.length ? item->outline->alias
                                                 : item->outline->tag;
  clc_status status = clc_struct_create(name, item->size, item->alignment, &item->type);
  if (!status && item->fields && (status = add_fields(self, item)) == CLC_ERROR) {
    clc_release(item->type);
    item->type = NULL;
    status = clc_struct_create(name, item->size, item->alignment, &item->type);
  }
  return status == CLC_ERROR ? CLC_OK : status;
}

/* The subjects */

static subject *find_subject(const inquiry *self, const clc_param *param) {
  for (size_t i = self->outline.count; i < self->count; i++) {
    const clc_param *other = self->subjects[i].param;
    if (other && !strcmp(other->type_name, param->type_name) && other->kind == param->kind)
      return &self->subjects[i];
  }
  return NULL;
}

static bool is_wanted(const clc_probe *probe, const clc_signature *signature, size_t i) {
  if (signature->unknown) return false;
  const clc_param *param = &signature->params[i];
  if (!clc_param_is_unresolved(param)) return false;
  if (param->kind == CLC_PARAM_IMAGE && strstr(param->type_name, "image2d_") == param->type_name)
    return false; /* a depth or multisample image, and no typedef */
  bool is_partial = probe->is_linked && probe->program->units.count > 1;
  return !is_partial || strstr(probe->unit->text, signature->name);
}

static clc_status add_param(inquiry *self, const clc_param *param) {
  if (find_subject(self, param)) return CLC_OK;
  subject *item = CLC_TRY_ALLOC(CLC_APPEND(self->subjects, self->count));
  item->param = param;
  /* What the outline has missed is likely a struct of a header that it has not seen. */
  bool is_unseen = param->kind != CLC_PARAM_IMAGE && strstr(self->text, "#include");
  item->step = is_unseen ? ASK_BOTH : ASK_CODE;
  const char *name = param->type_name, *star = strrchr(name, '*');
  item->spelling =
      CLC_TRY_ALLOC(star && !star[1]              ? clc_copy_of(name, (size_t)(star - name))
                    : clc_param_is_pointer(param) ? clc_printed("__typeof__(*(%s)0)", name)
                                                  : strdup(name));
  for (clc_lexer lexer = clc_lex(name, strlen(name)); lexer.token.kind != CLC_TOKEN_END;)
    want_by_name(self, clc_lex_next(&lexer));
  return CLC_OK;
}

static clc_status add_structs(inquiry *self) {
  CLC_TRY(clc_outline_scan(self->text, &self->outline));
  for (size_t i = 0; i < self->outline.count; i++) {
    subject *item = CLC_TRY_ALLOC(CLC_APPEND(self->subjects, self->count));
    const clc_outline_struct *outline = item->outline = &self->outline.items[i];
    clc_token tag = outline->tag, alias = outline->alias;
    item->spelling =
        CLC_TRY_ALLOC(tag.length ? clc_printed("%.*s %.*s", CLC_TOKEN_TEXT(outline->keyword),
                                               (int)tag.length, tag.start)
                                 : clc_copy_of(alias.start, alias.length));
  }
  return CLC_OK;
}

static void apply(const inquiry *self, const subject *item, clc_param *param) {
  /* PoCL knows these by their type's name alone, and through a typedef it crashes or misreads. */
  if (self->probe->program->context->quirks.compiles_at_launch &&
      (param->kind == CLC_PARAM_IMAGE || item->code == CODE_SAMPLER)) {
    param->kind = CLC_PARAM_UNSUPPORTED;
    return;
  }
  if (param->kind == CLC_PARAM_IMAGE) {
    if (item->code < 6) param->image_type = clc_image_names[item->code].type;
    return;
  }
  param->type = clc_retain(item->type ? item->type : type_of(self, item->code));
  if (param->kind != CLC_PARAM_UNSUPPORTED) return;
  if (param->type) param->kind = CLC_PARAM_VALUE;
  if (item->code == CODE_SAMPLER) param->kind = CLC_PARAM_SAMPLER;
}

static clc_status resolve(inquiry *self, clc_signatures *signatures) {
  clc_signature *end = signatures->items + signatures->count;
  CLC_TRY(add_structs(self));
  for (clc_signature *signature = signatures->items; signature < end; signature++)
    for (size_t i = 0; i < signature->count; i++)
      if (is_wanted(self->probe, signature, i)) CLC_TRY(add_param(self, &signature->params[i]));
  while (follow_answers(self))
    CLC_TRY(interview(self, 0, self->count));
  for (size_t i = 0; i < self->count; i++)
    if (self->subjects[i].size) CLC_TRY(make_type(self, &self->subjects[i]));

  /* Backwards, since a subject is found by the first parameter that has it, which this changes. */
  for (size_t k = signatures->count; k--;)
    for (size_t i = signatures->items[k].count; i--;) {
      if (!is_wanted(self->probe, &signatures->items[k], i)) continue;
      clc_param *param = &signatures->items[k].params[i];
      apply(self, find_subject(self, param), param);
    }
  return CLC_OK;
}

static clc_status inquire(inquiry self, clc_signatures *signatures, bool *has_failed) {
  clc_status status = resolve(&self, signatures);
  *has_failed = self.has_failed;
  for (size_t i = 0; i < self.count; i++) {
    free(self.subjects[i].spelling);
    free(self.subjects[i].fields);
    clc_release(self.subjects[i].type);
  }
  free(self.subjects);
  clc_outline_free(&self.outline);
  return status;
}

static bool wants_any(const clc_probe *probe, const clc_signatures *signatures) {
  for (size_t k = 0; k < signatures->count; k++)
    for (size_t i = 0; i < signatures->items[k].count; i++)
      if (is_wanted(probe, &signatures->items[k], i)) return true;
  return false;
}

clc_status clc_probe_resolve(const clc_probe *probe, clc_signatures *signatures) {
  if (!wants_any(probe, signatures)) return CLC_OK;
  bool has_failed = false;
  /* A function that nothing can call is not compiled. */
  CLC_AUTO_FREE char *quick = CLC_TRY_ALLOC(clc_printed(
      "#pragma clang attribute push(__attribute__((internal_linkage)), apply_to = function)\n"
      "%s\n#pragma clang attribute pop\n",
      probe->unit->text));
  clc_status status = inquire((inquiry){probe, quick, true}, signatures, &has_failed);
  return has_failed ? inquire((inquiry){probe, probe->unit->text}, signatures, &has_failed)
                    : status;
}
