#include "lua/array/tape_entries.h"

#include "array/host/place.h"
#include "core/base/vector.h"

enum { MOST_RENEWED_NODES = 8 };

void set_tape_open(tape *self, bool is_open) {
  if (is_open && !self->is_open) clc_list_append(&self->all->open, &self->link);
  if (!is_open && self->is_open) clc_list_remove(&self->all->open, &self->link);
  self->is_open = is_open;
}

static bool is_lazy_step(const clc_array *node) {
  return node->form == CLC_APPLIED && !node->snippet && clc_is_lazy_on(node, CLC_ON_DEVICE);
}

static bool is_lazy_widening(const clc_array *node) {
  return is_lazy_step(node) && node->operation == &clc_cast_operation &&
         clc_dtype_is_float(node->inputs[0]->type) &&
         clc_array_bytes(node->inputs[0]) < clc_array_bytes(node);
}

static bool is_renewed(const clc_array *node) {
  return is_lazy_step(node) && (clc_record_of(node)->was_computed || is_lazy_widening(node));
}

static bool is_within(const clc_array *node, int *budget) {
  if (!is_renewed(node)) return true;
  bool fits = --*budget >= 0;
  for (unsigned i = 0; fits && i < node->input_count; i++)
    fits = is_within(node->inputs[i], budget);
  return fits;
}

/* It stays on the device, so that it has the same bits. */
static clc_status copy_node(const clc_array *node, clc_array *const *inputs, clc_array **out) {
  CLC_TRY(clc_node_apply(node->operation, node->type, inputs, node->input_count, out));
  clc_record_of(*out)->place = CLC_ON_DEVICE;
  return CLC_OK;
}

static clc_status renew_node(clc_array *node, clc_array **out) {
  if (!is_renewed(node)) return CLC_GIVE(out, node);
  CLC_OPERANDS(inputs);
  for (unsigned i = 0; i < node->input_count; i++)
    CLC_TRY(renew_node(node->inputs[i], &inputs.items[i]));
  return copy_node(node, inputs.items, out);
}

clc_status renew(const tracked *kept, tracked *out) {
  *out = (tracked){NULL, kept->number, kept->taped};
  if (kept->array && is_within(kept->array, &(int){MOST_RENEWED_NODES}))
    return renew_node(kept->array, &out->array);
  return CLC_GIVE(&out->array, kept->array);
}

clc_status stand_in(clc_array *array, clc_array **out) {
  return is_lazy_widening(array) ? copy_node(array, array->inputs, out) : CLC_GIVE(out, array);
}

/* It counts as a use of the value, so an evaluation that passes through that may store it. */
static void keep(const tracked *value, bool may_stand_in, tracked *out) {
  *out = *value;
  if (!value->array) return;
  if (!may_stand_in || stand_in(value->array, &out->array)) out->array = clc_retain(value->array);
  out->array->consumers++;
}

static void drop(tracked *kept, bool ends_use) {
  if (kept->array && ends_use) kept->array->consumers--;
  clc_release(kept->array);
}

static void remove_last(tape *self, bool ends_uses) {
  tape_entry *last = self->entries[--self->count];
  for (size_t i = 0; i < last->input_count; i++)
    drop(&last->inputs[i].kept, ends_uses);
  drop(&last->result, ends_uses);
  self->object.runtime->weight -= last->bytes;
  free(last);
}

void pop_entry(tape *self) {
  remove_last(self, true);
}

/* The counts of uses choose kernels, so they must not depend on when the collector runs. */
static void destroy_tape(void *object) {
  tape *self = object;
  set_tape_open(self, false);
  while (self->count)
    remove_last(self, false);
  free((void *)self->entries);
  free(self->sets);
}

tape *new_tape(taping *all, clc_runtime *runtime) {
  static const clc_class tape_class = {CLC_INTERNAL, sizeof(tape), sizeof(tape), destroy_tape};
  tape *self = clc_new(runtime, &tape_class);
  if (!self) return NULL;
  self->all = all;
  self->number = ++all->serial;
  return self;
}

clc_status split_tape(tape *self, lua_Integer id, tape *later) {
  size_t first = self->count;
  while (first && self->entries[first - 1]->id > id)
    first--;
  for (size_t i = first; i < self->count; i++) {
    tape_entry **place = CLC_APPEND(later->entries, later->count);
    if (!place) return later->count = 0, CLC_NO_MEMORY;
    *place = self->entries[i];
  }
  self->count = first;
  return CLC_OK;
}

static int by_number(const void *number, const void *set) {
  lua_Integer a = *(const lua_Integer *)number, b = ((const struct tape_set *)set)->number;
  return (a > b) - (a < b);
}

/* How many tapes a set has, or 0 unless this is one of them. */
static size_t size_of_set(const tape *self, lua_Integer number) {
  if (number <= self->number || !self->set_count) return number == self->number;
  const struct tape_set *set =
      bsearch(&number, self->sets, self->set_count, sizeof *set, by_number);
  return set ? set->count : 0;
}

bool is_on_tape(const tape *self, clc_taped taped) {
  return size_of_set(self, taped.set);
}

bool is_on_any_tape(const taping *all, clc_taped taped) {
  CLC_EACH (tape, each, &all->open, link)
    if (is_on_tape(each, taped)) return true;
  return false;
}

static bool has_any(const tape *self, const tracked *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (is_on_tape(self, values[i].taped)) return true;
  return false;
}

static bool is_set_of(lua_Integer number, tape *const *tapes, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (size_of_set(tapes[i], number) != count) return false;
  return true;
}

clc_status find_set(taping *all, const tracked *values, size_t count, tape *more,
                    lua_Integer *out) {
  tape *tapes[all->open.count + 1], *newest = NULL;
  size_t found = 0;
  CLC_EACH (tape, each, &all->open, link) {
    if (each != more && !has_any(each, values, count)) continue;
    tapes[found++] = each;
    if (!newest || each->number > newest->number) newest = each;
  }
  *out = newest ? newest->number : 0;
  if (found < 2) return CLC_OK;
  for (size_t i = 0; i < newest->set_count; i++)
    if (is_set_of(*out = newest->sets[i].number, tapes, found)) return CLC_OK;
  *out = ++all->serial;
  for (size_t i = 0; i < found; i++)
    *CLC_TRY_ALLOC(CLC_APPEND(tapes[i]->sets, tapes[i]->set_count)) =
        (struct tape_set){*out, found};
  return CLC_OK;
}

static clc_status add_entry(tape *self, const tape_rule *rule, const clc_request *request,
                            const tracked *inputs, const tracked *result) {
  size_t count = request->input_count, words = rule->pack ? rule->pack(request, NULL) : 0;
  size_t bytes = sizeof(tape_entry) + count * sizeof(struct tape_input) + words * sizeof(int64_t);
  tape_entry *made = CLC_TRY_ALLOC(malloc(bytes)), **place = CLC_APPEND(self->entries, self->count);
  if (!place) return free(made), CLC_NO_MEMORY;
  *place = made;
  *made = (tape_entry){result->taped.id, request->operation, rule, {0}, bytes, count, words};
  made->words = (int64_t *)(made->inputs + count);
  if (words) rule->pack(request, made->words);
  self->object.runtime->weight += bytes;

  unsigned keeps = 0;
  for (size_t i = 0; i < count; i++) {
    const clc_array *input = inputs[i].array;
    tape_source *source = &made->inputs[i].source;
    source->id = is_on_tape(self, inputs[i].taped) ? inputs[i].taped.id : 0;
    if (!source->id) continue;
    bool is_on_device =
        input->form == CLC_STORED ? !clc_is_for_host(input) : clc_is_lazy_on(input, CLC_ON_DEVICE);
    *source = (tape_source){source->id, input->type, input->shape, is_on_device};
    if (rule->keeps) keeps |= rule->keeps(self->all, request->operation, i);
  }
  for (size_t i = 0; i < count; i++) {
    struct tape_input *input = &made->inputs[i];
    input->kept = (tracked){0};
    if (!inputs[i].array || (i < 3 && keeps >> i & 1))
      keep(&inputs[i], input->source.id && request->operation->arity, &input->kept);
  }
  if (keeps & KEEPS_RESULT) keep(result, false, &made->result);
  return CLC_OK;
}

clc_status record_entry(taping *all, const tape_rule *rule, const clc_request *request,
                        const tracked *inputs, tracked *result) {
  lua_Integer set = 0;
  CLC_TRY(find_set(all, inputs, request->input_count, NULL, &set));
  if (!set) return CLC_OK;
  result->taped = (clc_taped){++all->serial, set};
  CLC_EACH (tape, each, &all->open, link)
    if (is_on_tape(each, result->taped)) CLC_TRY(add_entry(each, rule, request, inputs, result));
  return CLC_OK;
}

clc_status operate_tracked(taping *all, const clc_operation *operation, const tracked *inputs,
                           size_t count, const void *attributes, tracked *out) {
  clc_array *arrays[count], numbers[3];
  const tracked *first = inputs;
  while (!first->array)
    first++;
  for (size_t i = 0; i < count; i++) {
    if (!inputs[i].array) numbers[i] = clc_weak_real(first->array->engine, inputs[i].number);
    arrays[i] = inputs[i].array ? inputs[i].array : &numbers[i];
  }
  const clc_request request = {operation, arrays, count, attributes};
  TRACKED result = {0};
  tracked updated[2];
  if (operation->updates) {
    CLC_TRY(clc_operate(&request, &out->array));
    result = retain_tracked(out);
    updated[0] = result, updated[1] = inputs[1], inputs = updated;
    arrays[0] = result.array;
    result.taped = (clc_taped){0};
  } else {
    CLC_TRY(clc_operate(&request, &result.array));
  }
  if (count == 1 && result.array == inputs->array)
    result.taped = inputs->taped;
  else if (all->open.count && clc_dtype_is_float(result.array->type))
    CLC_TRY(record_entry(all, find_rule(all, operation), &request, inputs, &result));
  clear_tracked(out);
  *out = retain_tracked(&result);
  return CLC_OK;
}
