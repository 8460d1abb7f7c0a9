/* The narrow float `bfloat16`, with the macros that half.cl describes. It is the upper 16 bits of a
 * float, and is stored as a ushort. A NaN is not rounded, as that could make it infinite. */
#define bfloat16_ROUND(u)                                                                          \
  (((u) & 0x7fffffffU) > 0x7f800000U ? (u) >> 16 | 0x40U : ((u) + 0x7fffU + ((u) >> 16 & 1U)) >> 16)
#define bfloat16_LOAD(from, at) as_float((uint)(from)[at] << 16)
#define bfloat16_STORE(value, to, at) (to)[at] = (ushort)bfloat16_ROUND(as_uint(value))
#define bfloat16_LOAD_ALL(T, from)                                                                 \
  VECTOR(as_float)(VECTOR(convert_uint)(LOAD_ALL(ushort, from)) << 16)
#define bfloat16_STORE_ALL(T, value, to)                                                           \
  STORE_ALL(ushort, VECTOR(convert_ushort)(bfloat16_ROUND(VECTOR(as_uint)(value))), to)
#define bfloat16_ENCODE(W, value, bits)                                                            \
  const uint##W bits##_of_float = as_uint##W(value);                                               \
  bits = convert_ushort##W(bfloat16_ROUND(bits##_of_float))
#define bfloat16_DECODE(W, bits) as_float##W(convert_uint##W(bits) << 16)
#define bfloat16_PTX "bf16"
