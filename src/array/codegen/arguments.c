/* A kernel's parameters, and the arguments for them; see code.h. */
#include "array/codegen/writer.h"

#include "array/base/sizes.h"

#include <stdarg.h>

clc_phrase clc_phrase_of(const char *format, ...) {
  clc_phrase phrase;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
  va_end(arguments);
  return phrase;
}

enum { OTHER_PARAMETER_BYTES = 256 };

/* Leaves room to round up to whole tiles. */
#define MAX_INT_INDEX ((size_t)INT32_MAX / 2 - (1 << 24))

bool clc_plan_needs_long_indices(const clc_plan *plan) {
  size_t points = 1;
  for (unsigned axis = 0; axis < plan->rank; axis++)
    points *= plan->dims[axis];
  CLC_EACH_ID (i, plan) {
    const clc_instr *instr = &plan->instrs[i];
    int64_t least = 0, most = 0;
    if (instr->kind == CLC_IR_POSITION) clc_position_range(&instr->position, &least, &most);
    size_t extent =
        clc_instr_is_access(instr) ? plan->entries[instr->slot].node->count : (size_t)most;
    points = clc_at_least(points, clc_at_least(extent, instr->length));
  }
  return points > MAX_INT_INDEX;
}

bool clc_plan_fits_parameters(const clc_plan *plan) {
  /* Most plans would fit even if nothing were shared. */
  size_t most = OTHER_PARAMETER_BYTES;
  CLC_EACH_INSTR (instr, plan)
    most += 8 * (3 + (size_t)instr->position.count);
  if (most <= plan->engine->parameter_bytes) return true;

  size_t bytes = OTHER_PARAMETER_BYTES, scalar = clc_plan_needs_long_indices(plan) ? 8 : 4;
  CLC_EACH_ID (i, plan) {
    const clc_instr *instr = &plan->instrs[i];
    if (instr->kind == CLC_IR_NUMBER) bytes += clc_dtypes[instr->type].size == 8 ? 12 : 4;
    if (instr->kind == CLC_IR_UNUSED || clc_instr_is_arithmetic(instr)) continue;
    bool new_slot = clc_instr_is_access(instr);
    unsigned known = 0;
    for (const clc_instr *other = plan->instrs; other < instr; other++) {
      new_slot &= !clc_instr_is_access(other) || other->slot != instr->slot;
      for (unsigned k = 0; k < instr->position.count; k++) {
        const clc_term *term = &instr->position.terms[k];
        known |= (unsigned)(clc_position_stride(&other->position, term->variable) == term->stride)
                 << k;
      }
    }
    bytes += (new_slot ? 8 : 0) + scalar * (1 + (instr->length != 0) + instr->position.count -
                                            (size_t)__builtin_popcount(known));
  }
  return bytes <= plan->engine->parameter_bytes;
}

/* Returns where it is. */
static size_t add_scalar(clc_writer *w, clc_dtype type) {
  size_t *end = &w->code->scalar_bytes, size = clc_dtypes[type].size == 8 ? 8 : 4;
  *end = clc_round_up(*end, size) + size;
  return *end - size;
}

static clc_phrase read_scalar(size_t at, clc_dtype type) {
  size_t pack = at / CLC_PACK_BYTES, lane = at % CLC_PACK_BYTES / 4;
  const char *name = clc_dtypes[type].name;
  if (clc_dtypes[type].size == 8)
    return clc_phrase_of("as_%s(w%zu.s%zx%zx)", name, pack, lane, lane + 1);
  return clc_phrase_of(type == CLC_FLOAT ? "as_%s(w%zu.s%zx)" : "(%s)w%zu.s%zx", name, pack, lane);
}

/* `field` is a number of 64 bits inside the plan. Returns where its scalar is. */
static size_t add_size(clc_writer *w, const void *field) {
  size_t at = add_scalar(w, clc_writer_index_type(w));
  clc_size *added = CLC_APPEND(w->code->sizes, w->code->size_count);
  if (added)
    *added = (clc_size){at, (size_t)((const char *)field - (const char *)w->plan)};
  else
    w->status = CLC_NO_MEMORY;
  return at;
}

static clc_phrase pass_index(clc_writer *w, const void *field) {
  return read_scalar(add_size(w, field), clc_writer_index_type(w));
}

clc_phrase clc_writer_length(clc_writer *w, unsigned variable) {
  size_t *scalar = &w->scalars[variable].length;
  if (!*scalar) *scalar = 1 + add_size(w, &w->plan->instrs[variable].length);
  return read_scalar(*scalar - 1, clc_writer_index_type(w));
}

void clc_writer_late_value(clc_writer *w, clc_late_value late) {
  clc_late_value *added = CLC_APPEND(w->code->late_values, w->code->late_value_count);
  if (added)
    *added = late;
  else
    w->status = CLC_NO_MEMORY;
}

clc_phrase clc_writer_scalar(clc_writer *w, unsigned i) {
  const clc_instr *instr = &w->plan->instrs[i];
  if (w->interprets && clc_instr_is_bytecode(instr))
    return clc_phrase_of("(clc_index)*(global const long *)(next + 1)");
  bool is_number = instr->kind == CLC_IR_NUMBER;
  clc_dtype type =
      is_number ? (clc_dtype)clc_dtypes[instr->type].computed : clc_writer_index_type(w);
  size_t *scalar = &w->scalars[i].offset;
  if (!*scalar && (is_number || instr->from_origin)) {
    *scalar = 1 + add_scalar(w, type);
    clc_writer_late_value(w, (clc_late_value){i, *scalar - 1, type, !is_number});
  }
  if (!*scalar) *scalar = 1 + add_size(w, &instr->position.offset);
  return read_scalar(*scalar - 1, type);
}

/* Equal strides of one variable share a scalar, so that the compiler sees what they have in common.
 * A stride of 1 is a constant only along X, where it decides how memory is read. */
clc_phrase clc_writer_stride(clc_writer *w, const clc_term *term) {
  if (term->stride == 1 && clc_instr_has_lanes(w->plan, &w->plan->instrs[term->variable]))
    return clc_phrase_of("1");
  unsigned i = 0;
  while (i < w->stride_count &&
         (w->strides[i].variable != term->variable || w->strides[i].stride != term->stride))
    i++;
  if (i == CLC_LENGTH(w->strides)) return pass_index(w, &term->stride);
  if (i == w->stride_count) {
    w->strides[i].variable = term->variable;
    w->strides[i].stride = term->stride;
    w->strides[w->stride_count++].at = add_size(w, &term->stride);
  }
  return read_scalar(w->strides[i].at, clc_writer_index_type(w));
}

unsigned clc_writer_pointer(clc_writer *w, const clc_instr *access) {
  clc_code *code = w->code;
  for (unsigned i = 0; i < code->pointer_count; i++) {
    if (w->plan->instrs[code->pointers[i].instr].slot != access->slot) continue;
    code->pointers[i].written |= access->kind == CLC_IR_STORE;
    return i;
  }
  clc_pointer *added = CLC_APPEND(code->pointers, code->pointer_count);
  if (!added) return w->status = CLC_NO_MEMORY, 0;
  *added = (clc_pointer){(unsigned)(access - w->plan->instrs), access->kind == CLC_IR_STORE};
  return (unsigned)code->pointer_count - 1;
}

void clc_define_size(clc_writer *w, const char *name, bool is_fixed, const size_t *field) {
  EMIT(w, "#define %s %s\n", name,
       is_fixed ? clc_phrase_of("%zu", *field).text : pass_index(w, field).text);
}

/* Oclgrind cannot run an inlined function with a restrict pointer. */
void clc_define_parameters(clc_writer *w, const char *name, bool typed) {
  const clc_code *code = w->code;
  bool is_kernel = !w->plan->is_epilogue;
  EMIT(w, "#define %s ", name);
  for (size_t i = 0; i < code->pointer_count; i++) {
    const clc_array *node = w->plan->entries[w->plan->instrs[code->pointers[i].instr].slot].node;
    clc_text_put(w->out, i || !is_kernel ? ", " : "");
    if (typed)
      EMIT(w, "global %s%s *%s", code->pointers[i].written ? "" : "const ",
           clc_dtype_stored(node->type)->name, is_kernel ? "restrict " : "");
    EMIT(w, "p%zu", i);
  }
  for (size_t i = 0; i < code->scalar_bytes / CLC_PACK_BYTES; i++)
    EMIT(w, typed ? ", uint16 w%zu" : ", w%zu", i);
  if (code->checks) EMIT(w, ", global uint *faults");
  if (code->accumulators) EMIT(w, ", global ulong *partials, global uint *tickets, int stage");
  if (w->interprets) EMIT(w, ", global const uchar8 *restrict bytecode");
  EMIT(w, "\n");
}

clc_status clc_arguments_create(const clc_plan *plan, const clc_code *code, clc_arguments **out) {
  const clc_tiling *tiling = &plan->tiling;
  clc_arguments *self = *out =
      CLC_TRY_ALLOC(calloc(1, sizeof *self + code->late_value_count * sizeof(clc_late_value) +
                                  code->pointer_count * sizeof(clc_pointer) + code->scalar_bytes));
  self->late_values = (clc_late_value *)(self + 1);
  self->pointers = (clc_pointer *)(self->late_values + code->late_value_count);
  self->scalars = (char *)(self->pointers + code->pointer_count);
  self->groups = tiling->outer_tiles * tiling->splits;
  self->finishing_groups = tiling->region ? tiling->outer_tiles : 0;
  self->partial_bytes = code->accumulators * tiling->region * sizeof(uint64_t);

  for (size_t i = 0; i < code->late_value_count; i++) {
    clc_late_value *late = &self->late_values[i];
    *late = code->late_values[i];
    late->slot = plan->instrs[late->instr].slot;
    late->offset = plan->instrs[late->instr].position.offset;
  }
  for (size_t i = 0; i < code->pointer_count; i++) {
    self->pointers[i] = code->pointers[i];
    self->pointers[i].slot = plan->instrs[code->pointers[i].instr].slot;
  }
  for (size_t i = 0; i < code->size_count; i++) {
    clc_number number;
    memcpy(&number.integer, (const char *)plan + code->sizes[i].field, sizeof number.integer);
    clc_number_store(code->index_type, number, self->scalars + code->sizes[i].at);
  }
  return CLC_OK;
}
