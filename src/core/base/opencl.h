/* The OpenCL 3.0 headers, with the 1.2 calls that every driver still has. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <CL/cl_gl.h> /* newer headers keep two image formats here */

/* The last arguments of a query for one value: clGetDeviceInfo(id, CL_DEVICE_TYPE, CLC_INTO(type))
 */
#define CLC_INTO(variable) sizeof(__typeof__(variable)), &(variable), NULL
