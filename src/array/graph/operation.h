/* An operation is a row of the table in table.h. The binding makes every array that is computed
 * from others by calling clc_operate with a row, which is the one place where all operations pass.
 *
 * A row's rule checks shapes and types, and makes the nodes of the results. It computes nothing,
 * and asks the device only whether the results could exist there. Those nodes are either lowered
 * into generated kernels (codegen/lower.c) or are a primitive, which the row launches itself.
 * numerics/search.c is a short example of the latter. */
#pragma once

#include "array/graph/array.h"
#include "array/graph/ops.h"

/* Attributes are an operation's arguments that are not arrays. They are the fields of a struct, and
 * the row lists them, so that Lua can give them by name. */
typedef enum {
  CLC_BOOLEAN_ATTRIBUTE,
  CLC_INTEGER_ATTRIBUTE,
  CLC_COUNT_ATTRIBUTE,
  CLC_SHAPE_ATTRIBUTE,
  CLC_CHOICE_ATTRIBUTE, /* an unsigned: the place of a word among `choices` */
  CLC_TYPE_ATTRIBUTE,
  CLC_NUMBER_ATTRIBUTE, /* of the type before it, or else of the first input's */
  CLC_CODE_ATTRIBUTE,   /* an expression that combines two such numbers */
  CLC_OTHER_ATTRIBUTE   /* that only C can give */
} clc_attribute_kind;

typedef struct {
  const char *name;
  size_t offset;
  clc_attribute_kind kind;
  const char *const *choices;
} clc_attribute;

// clang-format off
#define CLC_KIND_OF(value)                                                                         \
  _Generic(value, bool: CLC_BOOLEAN_ATTRIBUTE, int64_t: CLC_INTEGER_ATTRIBUTE,                     \
           size_t: CLC_COUNT_ATTRIBUTE, clc_shape: CLC_SHAPE_ATTRIBUTE,                            \
           clc_dtype: CLC_TYPE_ATTRIBUTE, clc_number: CLC_NUMBER_ATTRIBUTE,                        \
           clc_snippet *: CLC_CODE_ATTRIBUTE, default: CLC_OTHER_ATTRIBUTE)

/* In a row: CLC_ATTRIBUTES(roll, CLC_FIELD(roll, shift), CLC_FIELD(roll, axis)) for a struct `roll`,
 * or CLC_ATTRIBUTE(clc_shape, shape) if there is just one. */
#define CLC_ATTRIBUTES(type, ...)                                                                  \
  .attribute_bytes = sizeof(type), .attributes = (const clc_attribute[]){__VA_ARGS__, {0}}
#define CLC_ATTRIBUTE(type, name) CLC_ATTRIBUTES(type, {#name, 0, CLC_KIND_OF(*(type *)0)})
#define CLC_FIELD(type, name) {#name, offsetof(type, name), CLC_KIND_OF(((type *)0)->name)}
#define CLC_CHOICE(type, name, ...)                                                                \
  {#name, offsetof(type, name), CLC_CHOICE_ATTRIBUTE, (const char *const[]){__VA_ARGS__, NULL}}
// clang-format on

struct clc_call;
struct clc_host_call;

/* One use of an operation. It borrows everything. */
typedef struct {
  const clc_operation *operation;
  clc_array *const *inputs;
  size_t input_count;
  const void *attributes;
  void *prepared; /* what the row's `prepare` has made */
} clc_request;

struct clc_operation {
  const char *name;
  /* Sets each result. The caller releases those that are set, after a failure too. */
  clc_status (*rule)(const clc_request *request, clc_array **results);
  const clc_attribute *attributes;
  size_t attribute_bytes;
  unsigned more_results; /* after the first */
  /* It gives its first input with some elements changed, in that storage if nothing else can see
   * it. So `results` is where the caller keeps its reference to that input, which the rule
   * replaces. */
  bool updates;
  /* A bit for each of a primitive's inputs that may begin anywhere in a stored array. */
  uint8_t takes_offsets;

  /* Of an element-wise operation (ops.h) or a reduction (reduce.h) */
  clc_op op; /* that it applies, or that combines two of its terms */
  clc_type_rule type_rule;
  unsigned arity;
  const char *code[4];

  /* In place of `launch`: makes the nodes that compute `node` best on its device. Evaluation calls
   * it when it first meets the node. */
  clc_status (*route)(const clc_array *node, clc_array **out);

  /* Of a primitive; see eval/launch.h. The others are optional. */
  clc_status (*launch)(const struct clc_call *call);
  /* Whether it reads this view where it lies. Other inputs are stored row-major for it. */
  bool (*reads_view)(const clc_array *node, const clc_array *view);
  /* Whether it will hand its results to an epilogue, which works on them and stores them. */
  bool (*has_epilogue)(const clc_array *node);
  /* Computes it on the host (host/compute.h), for a `host_cost` for each element of its inputs and
   * its first result. A row whose work does not follow from those has `host_work` in its place. */
  clc_status (*compute)(const struct clc_host_call *call);
  size_t host_cost;
  double (*host_work)(const clc_array *node);
  /* Work on another thread that the call waits for before the rule is applied, so that its errors
   * are raised there. Called again for as long as it gives an event, with `*prepared` as it left
   * it. */
  clc_status (*prepare)(const clc_request *request, void **prepared, clc_event **event);
};

static inline clc_status clc_operate(const clc_request *request, clc_array **results) {
  return request->operation->rule(request, results);
}

/* The same for an operation of one input. */
static inline clc_status clc_operate_on(const clc_operation *operation, clc_array *input,
                                        const void *attributes, clc_array **results) {
  return clc_operate(&(clc_request){operation, &input, 1, attributes}, results);
}

typedef struct {
  clc_dtype type;
  clc_shape shape;
  size_t index_bound; /* see array.h */
} clc_result;

/* For the rule of a row that has `launch` or `route`: makes a node for each of `described`. If the
 * first is empty, they are all zeros. With an `input_count` of 0, inputs[0] only gives the engine.
 */
clc_status clc_add_nodes(const clc_request *request, const clc_result *described,
                         clc_array **results);

/* Whether it is a primitive that changes its input or has several results, or is one of those. Such
 * a node is never computed twice. */
static inline bool clc_node_runs_once(const clc_array *node) {
  return node->form == CLC_RESULT || (node->form == CLC_PRIMITIVE &&
                                      (node->operation->updates || node->operation->more_results));
}

/* Turns a node that is CLC_UNROUTED into what its row's `route` gives. */
clc_status clc_node_route(clc_array *node);
