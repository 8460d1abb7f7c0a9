/* reinterpret(a): the bytes of an array, as a list of another `type` that they divide into. */
#include "array/host/compute.h"
#include "array/primitives/template.h"

static clc_status rule(const clc_request *request, clc_array **out) {
  clc_dtype type = *(const clc_dtype *)request->attributes;
  size_t count = clc_array_bytes(request->inputs[0]) / clc_dtypes[type].size;
  return clc_add_nodes(request, &(clc_result){type, clc_shape_1d(count)}, out);
}

static clc_status launch(const clc_call *call) {
  const clc_input *in = &call->inputs[0];
  return clc_copy_run(in->stored, 0, call->outputs[0], 0, in->count);
}

static clc_status compute(const clc_host_call *call) {
  memcpy(call->results[0], clc_host_input(call, 0), clc_array_bytes(call->node));
  return CLC_OK;
}

const clc_operation clc_reinterpret_operation = {
    "reinterpret", rule, CLC_ATTRIBUTE(clc_dtype, type), .launch = launch, .compute = compute};
