/* The loops for a CPU with AVX2. */
#include "array/host/loops.h"

#if CLC_HAS_AVX_LOOPS
#define TABLE clc_avx2_loops
#if defined(__SEH__) && !defined(__clang__) /* see loops.h */
#define TARGET __attribute__((target("avx2,fma,prefer-vector-width=128")))
#define VECTOR_BYTES 16
#else
#define TARGET __attribute__((target("avx2,fma")))
#define VECTOR_BYTES 32
#endif
#include "array/host/all_loops.h"
#endif
