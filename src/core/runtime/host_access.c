#include "core/runtime/host_access.h"

#include "core/runtime/progress.h"

/* The storage is idle, and sharing it made this queue. So the wait is for the copy alone. */
static cl_int read_shared(const clc_storage *storage, size_t nbytes, void *into) {
  return clEnqueueReadBuffer(storage->context->setup_queue->handle, storage->handle, CL_TRUE, 0,
                             nbytes, into, 0, NULL, NULL);
}

void clc_host_test_sharing(clc_host *host) {
  clc_storage *storage = host->shared_by;
  /* A GPU has caches even where it does not copy. A busy CPU would keep the reads waiting. */
  if (storage->sharing_tested || !storage->context->on_cpu || host->object.runtime->busy.count)
    return;
  storage->sharing_tested = true;
  unsigned char *first = host->data, seen = 0;
  if (read_shared(storage, 1, &seen)) return; /* a driver may copy at the first use */
  *first ^= 0xFF;
  storage->in_place = !read_shared(storage, 1, &seen) && seen == *first;
  *first ^= 0xFF;
}

clc_status clc_host_refresh(clc_host *host) {
  clc_storage *storage = host->shared_by;
  if (!storage || !host->device_newer) return CLC_OK;
  if (storage->in_place || clc_storage_in_use(storage)) return CLC_OK;
  CLC_TRY_CL(read_shared(storage, storage->nbytes, host->data),
             "cannot update the shared host array");
  host->device_newer = false;
  clc_host_test_sharing(host);
  return CLC_OK;
}

static const char *obstacle(clc_host *host, bool change) {
  if (host->writers) return "a pending transfer fills it";
  if (change && host->readers) return "a pending transfer uses it";
  if (host->shared_by && clc_storage_in_use(host->shared_by))
    return "a pending command uses the buffer that shares it";
  return NULL;
}

clc_status clc_host_access(clc_host *host, bool change) {
  if (change && host->read_only) return CLC_FAIL("the host array is mapped for reading only");
  if (obstacle(host, change)) {
    clc_progress(host->object.runtime);
    const char *reason = obstacle(host, change);
    if (reason)
      return CLC_FAIL("cannot %s the host array while %s: wait for that first",
                      change ? "change" : "read", reason);
  }
  if (host->shared_by) CLC_TRY(clc_host_refresh(host));
  host->host_newer |= change;
  return CLC_OK;
}
