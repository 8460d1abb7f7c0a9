/* The loops for a CPU with AVX2. */
#include "array/host/loops.h"

#if CLC_HAS_AVX_LOOPS
#define TABLE clc_avx2_loops
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR_BYTES 32
#include "array/host/all_loops.h"
#endif
