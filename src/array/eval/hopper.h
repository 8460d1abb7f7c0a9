/* Hopper's wide matrix instruction needs the target sm_90a, and a large tile needs more than 48 KiB
 * of local memory. NVIDIA's OpenCL compiler allows neither, but its binary is the text of the PTX,
 * and the driver takes both from that. So a source hides the instructions in comments, and declares
 * a set amount of memory (products/ptx.cl and matrix.cl), and the PTX is edited and built again.
 *
 * NVIDIA documents none of this, so such a kernel needs another to stand in. For a job's thread. */
#pragma once

#include "core/program/compiler.h"

/* Replaces the program by one with that much local memory at a multiple of 1024 bytes, or by NULL
 * on failure. */
clc_status clc_rebuild_for_hopper(const clc_target *target, const char *options, size_t local_bytes,
                                  cl_program *program);
