/* The narrow float `half`. LOAD_ALL and STORE_ALL move a whole vector; see codegen/lanes.cl.
 * ENCODE rounds W floats into the ushorts `bits`, and DECODE gives those as floats. PTX is its name
 * in NVIDIA's instructions. */
#define half_LOAD(from, at) vload_half(0, (from) + (at))
#define half_STORE(value, to, at) vstore_half(value, 0, (to) + (at))
/* Vectors pass through private memory. PoCL 3 crashes on one of halves that is not aligned, and NVIDIA moves
 * each half by itself. */
#define half_LOAD_ALL(T, from)                                                                     \
  ({                                                                                               \
    const VECTOR(ushort) halves = LOAD_ALL(ushort, from);                                          \
    VECTOR(vload_half)(0, (private const half *)&halves);                                          \
  })
#define half_STORE_ALL(T, value, to)                                                               \
  do {                                                                                             \
    VECTOR(ushort) halves;                                                                         \
    VECTOR(vstore_half)(value, 0, (private half *)&halves);                                        \
    STORE_ALL(ushort, halves, to);                                                                 \
  } while (0)
#define half_ENCODE(W, value, bits) vstore_half##W(value, 0, (private half *)&bits)
#define half_DECODE(W, bits) vload_half##W(0, (private half *)&bits)
#define half_PTX "f16"
