/* A pipe: a queue of packets that only kernels read and write. It retains its type. */
#pragma once

#include "core/memory/allocate.h"
#include "core/program/signature.h"

typedef struct {
  clc_memory memory;
  const clc_type *type; /* of a packet */
  size_t count;         /* of packets that it has room for */
} clc_pipe;

clc_status clc_pipe_create(clc_context *context, const clc_type *type, size_t count,
                           clc_pipe **out);

/* A view of storage that is a pipe, whose packets must have the size of `type`. */
clc_status clc_pipe_wrap(clc_storage *storage, const clc_type *type, clc_pipe **out);

/* The message reads on from the argument's name: "needs a pipe of int, got a pipe of float". */
clc_status clc_pipe_check_argument(const clc_pipe *pipe, const clc_param *param);
