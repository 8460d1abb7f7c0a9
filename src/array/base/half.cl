/* The narrow float `half`. LOAD_ALL and STORE_ALL move a whole vector; see codegen/lanes.cl.
 * ENCODE rounds W floats or doubles into the ushorts `bits`, and DECODE gives those as floats. */
#define half_LOAD(from, at) vload_half(0, (from) + (at))
#define half_STORE(value, to, at) vstore_half(value, 0, (to) + (at))
#define half_LOAD_ALL(T, from) VECTOR(vload_half)(0, from)
#define half_STORE_ALL(T, value, to) VECTOR(vstore_half)(value, 0, to)
#define half_ENCODE(W, value, bits) vstore_half##W(value, 0, (private half *)&bits)
#define half_DECODE(W, bits) vload_half##W(0, (private half *)&bits)
