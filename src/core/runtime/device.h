/* Platforms and devices. The runtime owns the platforms and their root devices; a sub-device
 * retains its parent. The members never change, so a build thread may read them. */
#pragma once

#include "core/runtime/object.h"

/* Where a driver needs care. */
typedef struct {
  /* NVIDIA: a release or a build waits for every running kernel of the context, and meanwhile
   * blocks every enqueue. */
  bool serial_context;
  bool short_queue;        /* NVIDIA: an enqueue blocks at 1,021 launches, or 340 with events */
  bool stages_transfers;   /* NVIDIA: those from unpinned memory are slow, and a large one blocks */
  bool faults_end_context; /* NVIDIA: so those before a complete command are complete */
  bool understates_groups; /* NVIDIA: every kernel reports 256, and larger groups run */
  bool loses_cut_parts;    /* NVIDIA: see memory/sub_buffer.h */
  bool linker_has_no_log;  /* NVIDIA: a failed link has no log */
  bool compiles_at_launch; /* PoCL: exiting meanwhile crashes */
  bool allocates_late;     /* PoCL: at a buffer's first use, and aborts if it cannot */
  bool math_mixes_lanes;   /* PoCL: one lane of a vector can spoil a function's other lanes */
  bool images_need_root;   /* PoCL: a transfer of an image crashes on a sub-device */
  bool runs_in_flush;      /* Oclgrind: and hangs there on an unfinished user event */
  bool scales_buffer_offset; /* Rusticl: by the pixel's size, in a copy from an image */
  bool coarse_gamma;         /* Rusticl: tgamma is exp(lgamma), which loses digits */
  bool needs_utf8;           /* Rusticl: aborts on options and names that are not */
  bool wants_include;        /* Rusticl: aborts on a word of one letter that no -I precedes */
  bool status_blocks;        /* Rusticl on a CPU: asking about a running kernel waits for it */
  bool cuts_loops;           /* Rusticl on a CPU: ends a work-item's loops after 65,535 rounds */
  bool failure_ends_queue;   /* Rusticl: every later command there fails too */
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
  bool uneven_groups;               /* the last may be smaller, if the program allows it */
  bool retained;                    /* the driver counts references to sub-devices only */
  cl_uint compute_units, alignment; /* of a sub-buffer, in bytes */
  cl_ulong global_mem_size, max_alloc_size, local_mem_size;
  size_t max_group_size, max_item_sizes[3];
};

/* Fills runtime->platforms and runtime->devices, once every driver has answered. No driver
 * is not an error. */
clc_status clc_discover(clc_runtime *runtime);

/* Has the drivers load and start, which is the slow part of that. Any thread may call it. */
void clc_start_drivers(void);

/* Drops the runtime's references to them. */
void clc_forget_devices(clc_runtime *runtime);

/* The object for a driver's handle, which is made if the runtime has not met it. */
clc_status clc_platform_adopt(clc_runtime *runtime, cl_platform_id handle, clc_platform **out);
clc_status clc_device_adopt(clc_runtime *runtime, cl_device_id handle, clc_device **out);

#define CLC_DEVICE_QUERY(device, id, variable)                                                     \
  CLC_TRY_CL(clGetDeviceInfo((device)->handle, id, CLC_INTO(variable)), "cannot query the device")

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
