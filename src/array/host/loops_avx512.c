/* The loops for a CPU with AVX-512. */
#include "array/host/loops.h"

#if CLC_HAS_AVX512_LOOPS
#define TABLE clc_avx512_loops
#define TARGET __attribute__((target("avx512bw,avx512dq,avx512vl,fma")))
#define VECTOR_BYTES 64
#include "array/host/all_loops.h"
#endif
