/* reinterpret(a, type): the bytes of an array, as a list of another type that they divide into. */
#include "array/primitives/kit.h"
#include "array/primitives/table.h"

static clc_status describe(const clc_request *request, clc_results *results) {
  results->shapes[0] =
      clc_shape_1d(clc_array_bytes(request->inputs[0]) / clc_dtypes[request->type].size);
  return CLC_OK;
}

static clc_status launch(const clc_call *call) {
  const clc_input *in = &call->inputs[0];
  return clc_copy_run(in->stored, 0, call->outputs[0], 0, in->count);
}

const clc_primitive clc_reinterpret_primitive = {"at", describe, launch};
