/* All the waiting that arrays do: for their elements, and for the compiler. */
#include "array/eval/read.h"
#include "array/eval/assign.h"
#include "array/eval/builds.h"
#include "array/eval/evaluate.h"
#include "array/eval/kernels.h"
#include "lua/array/array.h"
#include "lua/support/wait.h"

typedef struct {
  clc_object object;
  clc_array *array;
  clc_read read; /* once `event` is that of the read itself, and not of a build */
  clc_event *event;
  double deadline;
  element_reader *then;
} reading;

static void destroy_reading(void *object) {
  reading *self = object;
  clc_release(self->array);
  clc_read_free(&self->read);
  clc_release(self->event);
}

static const clc_class reading_class = {CLC_INTERNAL, sizeof(reading), 0, destroy_reading, NULL};

clc_array **new_reading(lua_State *L, double deadline, element_reader *then) {
  reading **self = new_handle(L, CLC_INTERNAL);
  *self = clc_new(get_runtime(L), &reading_class);
  if (!*self) fail_core(L);
  (*self)->deadline = deadline;
  (*self)->then = then;
  return &(*self)->array;
}

static int deliver(lua_State *L, const reading *self, const void *elements) {
  int index = lua_gettop(L), results = self->then(L, self->array, elements);
  /* As garbage, it would make the next write to the array copy it. */
  release_handle(L, index);
  pace_collector(L);
  return results;
}

clc_host *reading_host(lua_State *L) {
  const reading *self = peek_object(L, -1);
  return self->read.host;
}

static int after_wait(lua_State *L) {
  recycle_handle(L);
  reading *self = peek_object(L, -1);
  if (!self->read.source) {
    clc_release(self->event);
    self->event = NULL;
    return return_read(L);
  }
  const clc_event *failed = clc_array_open_build(self->read.source);
  if (failed && failed->state == CLC_FAILED) fail_text(L, clc_event_error(failed));
  if (self->read.is_widened && !failed) clc_read_keep(&self->read, self->array);
  return deliver(L, self, clc_read_elements(&self->read));
}

static int after_abandoned(lua_State *L) {
  lua_pop(L, 1);
  return return_read(L);
}

static int read_now(lua_State *L) {
  reading *self = peek_object(L, -1);
  const void *elements = "";
  if (self->array->count) check(L, clc_array_find_on_host(self->array, &elements));
  if (elements) return deliver(L, self, elements);
  if (push_abandoned_read(L, self->array->engine->context->default_queues[0], self->deadline))
    return wait_for_end(L, self->deadline, after_abandoned);
  /* The call that a finaliser interrupts may be using what the host has. */
  self->read.is_widened = self->array->engine->host_elements && !in_finaliser(L);
  check(L, clc_array_read(self->array, &self->read, &self->event));
  push_spare_handle(L, self->event);
  return wait_for_read(L, self->deadline, after_wait);
}

int return_read(lua_State *L) {
  const reading *self = peek_object(L, -1);
  return is_turn_over(L, self->deadline) ? end_turn(L, read_now) : read_now(L);
}

int return_element(lua_State *L, clc_status status, clc_array *const *made, double deadline) {
  clc_array *single = *made;
  const void *element = NULL;
  if (!status && !is_turn_over(L, deadline)) status = clc_array_find_on_host(single, &element);
  if (element) push_element(L, single->type, element); /* which allocates nothing */
  if (status || element) {
    clc_release(single);
    check(L, status);
    pace_collector(L);
    return 1;
  }
  keep_reference(L, single);
  clc_array **read = new_reading(L, deadline, push_lists);
  *read = clc_retain(single);
  return return_read(L);
}

static int after_code(lua_State *L) {
  lua_CFunction then = lua_tocfunction(L, -2);
  lua_pop(L, 2);
  return then(L);
}

int check_code(lua_State *L, clc_engine *engine, const clc_snippet *snippet, double deadline,
               lua_CFunction then) {
  if (!snippet || snippet->is_plain || *snippet->name) return then(L);
  lua_pushcfunction(L, then);
  check(L, clc_snippet_compile(engine, snippet, new_handle(L, CLC_EVENT)));
  const clc_event *build = peek_object(L, -1);
  return build->state == CLC_COMPLETE ? after_code(L) : wait_for(L, deadline, after_code);
}

static clc_array *stored_argument(lua_State *L, int index) {
  const clc_variable *complex = test_complex(L, index);
  return complex ? stored_pairs(complex) : clc_array_stored(check_array(L, index));
}

clc_event *prepare_array_argument(lua_State *L, int index, bool writes) {
  clc_variable *complex = test_complex(L, index);
  if (writes && !complex) free_for_writing(L, index, NULL, NULL);
  clc_array **value = writes ? check_writable(L, index) : NULL;
  check(L, complex  ? store_pairs(complex, writes)
           : writes ? clc_array_own(value)
                    : clc_array_evaluate(check_array(L, index)));
  clc_array *stored = stored_argument(L, index);
  clc_event *build = stored ? clc_array_open_build(stored) : NULL;
  if (!stored) fail(L, "a finaliser changed the array during the call");
  if (build) push_own_handle(L, build);
  return build;
}

clc_buffer *array_argument(lua_State *L, int index) {
  const clc_array *stored = stored_argument(L, index);
  return stored ? stored->buffer : NULL;
}

const clc_type *array_argument_type(lua_State *L, int index, size_t *nbytes,
                                    clc_context **context) {
  const clc_array *array = check_first_part(L, index);
  bool is_complex = test_complex(L, index);
  *nbytes = clc_array_bytes(array) << is_complex;
  *context = array->engine->context;
  return &clc_types[clc_dtypes[array->type].stored][is_complex];
}
