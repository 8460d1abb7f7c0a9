/* What src/array/products/ptx.cl's instructions do, by NVIDIA's manual of PTX, on sub-groups of 32.
 * Copies and wide products end at once, so a missing wait goes unseen. Sums round to the nearest. */
#define CALLED static __attribute__((noinline))

/* Unrolled, the kernels would take minutes to build. */
#undef EACH
#define EACH(i, count) _Pragma("unroll 1") for (int i = 0; i < (count); i++)

/* A misaligned copy, which the card refuses, gives NaNs. */
CALLED void copy_bytes(int size, local uchar *to, global const uchar *from, int bytes) {
  const bool is_wrong = (size_t)to % size || (bytes && (size_t)from % size) || bytes < 0 || bytes > size;
  EACH(i, size) to[i] = is_wrong ? 0xff : i < bytes ? from[i] : 0;
}

#define copy_piece(is_read_again, to, from, bytes) copy_bytes(16, to, (global const uchar *)(from), bytes)
#define copy_element(to, from, bytes) copy_bytes(SIZE, to, (global const uchar *)(from), bytes)
#define KEEP(value, kind)
#define END_BATCH_OF_COPIES
#define AWAIT_COPIES(all_but_batches)

CALLED uint4 load_matrices(bool transposes, local const uchar *row) {
  uint words[4];
  EACH(i, 4) {
#define ROW(r) ((local const ushort *)(row + (int)(shuffle_from(ADDRESS(row), 8 * i + (r)) - ADDRESS(row))))
    words[i] = transposes ? ROW(LANE % 4 * 2)[LANE / 4] | (uint)ROW(LANE % 4 * 2 + 1)[LANE / 4] << 16
                          : ((local const uint *)ROW(LANE / 4))[LANE % 4];
  }
  return (uint4)(words[0], words[1], words[2], words[3]);
}

/* The sum of the products of the elements in two words. */
INLINE T multiply_words(WORD a, WORD b) {
#if SIZE == 8
  return a * b;
#elif SIZE == 4
  return as_float(a & ~0x1fff) * as_float(b & ~0x1fff);
#else
#define ELEMENT(word, i) (NARROW(PTX)[0] == 'b' ? as_float(word >> 16 * i << 16) : half_as_float(word >> 16 * i))
#define half_as_float(bits) ({ const ushort copy = bits; vload_half(0, (private const half *)&copy); })
  return ELEMENT(a, 0) * ELEMENT(b, 0) + ELEMENT(a, 1) * ELEMENT(b, 1);
#endif
}

#define T4 JOIN(T, 4)
#define FROM(word, lane) intel_sub_group_shuffle(word, lane)

/* Of the word at one place in each of the four lanes that hold a row, or a column. */
CALLED T4 multiply_shared_words(WORD upper, WORD lower, WORD b) {
  T4 sums = 0;
  EACH(t, 4) {
    const WORD a0 = FROM(upper, LANE / 4 * 4 + t), a1 = FROM(lower, LANE / 4 * 4 + t);
    const WORD b0 = FROM(b, LANE % 4 * 8 + t), b1 = FROM(b, LANE % 4 * 8 + 4 + t);
    sums += (T4)(multiply_words(a0, b0), multiply_words(a0, b1), multiply_words(a1, b0), multiply_words(a1, b1));
  }
  return sums;
}

INLINE void multiply_add(T sums[4], WORD a[2][WORDS], WORD b[WORDS]) {
  EACH(i, WORDS) {
    const T4 four = multiply_shared_words(a[0][i], a[1][i], b[i]);
    sums[0] += four.x, sums[1] += four.y, sums[2] += four.z, sums[3] += four.w;
  }
}

#if SIZE == 2
INLINE uint round_pair(float first, float second) {
  uint word;
  NARROW(STORE)(first, (private IN *)&word, 0);
  NARROW(STORE)(second, (private IN *)&word, 1);
  return word;
}
#endif

#define power_of_two exp2

#if HOPPER
#define PUBLISH_WRITES
#define BEGIN_WIDE(sums)
#define HOLD_WIDE(sums) (void)0
#define END_BATCH_OF_WIDE
#define AWAIT_WIDE(all_but_batches)

/* One of the 8 words in a step of an operand's row or column. A description has only the low bits of an address,
 * and the others are those of `memory`. */
CALLED uint described_word(local const uchar *memory, ulong description, bool is_turned, int outer, int word) {
  const uint start = (description & 0x3fff) << 4, leading = (description >> 16 & 0x3fff) << 4;
  const uint stride = (description >> 32 & 0x3fff) << 4;
  uint bits = description >> 62 == 1 ? 0 : ~0u;
  EACH(i, 2) {
    const int inner = 2 * word + i;
    const uint at = start + (is_turned ? outer / 64 * leading + outer % 64 * 2 + inner / 8 * stride + inner % 8 * 128
                                       : outer / 8 * stride + outer % 8 * 128 + inner * 2);
    bits |= (uint)*(local const ushort *)(memory + ((at ^ (at >> 3 & 0x70)) - ADDRESS(memory) & 0x3ffff)) << 16 * i;
  }
  return bits;
}

CALLED void multiply_wide(float sums[][4], bool adds, uint4 a, local const uchar *memory, ulong b, bool b_turned) {
  EACH(j, WIDE / 8) {
    WORD left[2][2] = {{a.x, a.z}, {a.y, a.w}}, right[2];
    EACH(i, 2) right[i] = described_word(memory, b, b_turned, 8 * j + LANE / 4, 4 * i + LANE % 4);
    if (!adds) EACH(r, 4) sums[j][r] = 0;
    multiply_add(sums[j], left, right);
  }
}

#define A_WORD(a, turned, lower, i) described_word(memory, a, turned, ITEM / WARP % 4 * 16 + 8 * lower + LANE / 4, 4 * i + LANE % 4)
#define MULTIPLY_WIDE(sums, adds, a, a_turned, b, b_turned)                                        \
  multiply_wide(sums, adds, (uint4)(A_WORD(a, a_turned, 0, 0), A_WORD(a, a_turned, 1, 0), A_WORD(a, a_turned, 0, 1), \
                                    A_WORD(a, a_turned, 1, 1)), memory, b, b_turned)
#define MULTIPLY_HELD_WIDE(sums, adds, a, b, b_turned)                                             \
  multiply_wide(sums, adds, (uint4)(a[0][0], a[1][0], a[0][1], a[1][1]), tile, b, b_turned)
#endif
