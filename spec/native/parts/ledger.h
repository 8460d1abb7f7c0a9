/* The shim's ledger: the references that clcore holds to each OpenCL object. It aborts at a use of
 * an object that has none. */
#pragma once

#include "core/base/opencl.h"

#include <lauxlib.h>
#include <stdbool.h>

typedef struct {
  const void *handle;
  const char *maker;
  long references;
  bool polled, doomed; /* of an event */
  cl_mem parent;       /* of a sub-buffer */
  cl_buffer_region region;
  long age;
} account;

/* Returns the account as it was. */
account ledger_note(const void *handle, const char *maker, long change, bool polled, bool doomed);

/* The sub-buffer is in the ledger. Its last release now aborts where NVIDIA's could crash. */
void ledger_watch_region(cl_mem handle, cl_mem parent, cl_buffer_region region);

/* shim.held() -> for each object with a reference, the call that made it and a space */
int ledger_held(lua_State *L);
