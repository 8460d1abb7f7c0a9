/* Platforms and devices. The runtime owns the platforms and their root devices; a sub-device
 * holds its parent. The members never change, so a build thread may read them. */
#pragma once

#include "core/object.h"

/* Where a driver needs care. */
typedef struct {
  /* NVIDIA: a release or a build waits for every running kernel of the context, and meanwhile
   * blocks every enqueue. So do a full queue and a large transfer from unpinned memory. */
  bool serial_context;
  bool compiles_at_launch; /* PoCL: exiting meanwhile crashes */
  bool runs_in_flush;      /* Oclgrind: and hangs there on an unfinished user event */
} clc_quirks;

struct clc_platform {
  clc_object object;
  cl_platform_id handle;
  char *name, *vendor, *version_text;
  int version; /* 120 for OpenCL 1.2 */
  clc_quirks quirks;
};

struct clc_device {
  clc_object object;
  cl_device_id handle;
  clc_platform *platform;
  clc_device *parent; /* of a sub-device */
  char *name, *vendor, *extensions;
  char uuid[37]; /* empty if the driver has none */
  int version;
  cl_device_type type;
  bool usable, unified_memory;
  bool retained;                    /* the driver counts references to sub-devices only */
  cl_uint compute_units, alignment; /* of a sub-buffer, in bytes */
  cl_ulong global_mem_size, max_alloc_size, local_mem_size, constant_size;
  size_t max_group_size, max_item_sizes[3];
};

/* Fills runtime->platforms and runtime->devices, once. No driver is not an error. */
clc_status clc_discover(clc_runtime *runtime);

/* Drops the runtime's references to them. */
void clc_forget_devices(clc_runtime *runtime);

/* The object for a driver's handle, which is made if the runtime has not met it. */
clc_status clc_device_adopt(clc_runtime *runtime, cl_device_id handle, clc_device **out);

bool clc_device_has(const clc_device *device, const char *extension);
const char *clc_device_type_name(const clc_device *device);

/* The place in runtime->devices, from 1; 0 for a sub-device. */
size_t clc_device_index(const clc_device *device);

/* Sub-devices, by OpenCL's zero-terminated property list. `out` has a zeroed slot for each
 * compute unit, and the caller releases what is in them, after a failure too. */
clc_status clc_device_partition(clc_device *device, const cl_device_partition_property *how,
                                clc_device **out, size_t *count);

/* An extension function's address, or NULL. */
void *clc_platform_extension(const clc_platform *platform, const char *name);
