/* The shapes of what NVIDIA's matrix instructions take, for products and attention. They multiply
 * elements of IN, a STEP of 32 bytes at a time, and sum them as T. ptx.cl has the instructions.
 *
 * Of a block of 16 rows by 8 columns of sums, a lane holds four: in the rows LANE / 4 and 8 below, the
 * columns LANE % 4 * 2 and the next. Of an operand it holds WORDS from every 8th row, 16 bytes apart. */

#define STEP (32 / SIZE)
#define LANE (ITEM % WARP)
#define ADDRESS(pointer) ((uint)(size_t)(pointer))

#if SIZE == 8
#define WORD double
#define WORDS 1
#else
#define WORD uint
#define WORDS 2
#endif

/* The place of a byte among lines of 128. The pieces of 16 bytes in a line are shuffled, so that those
 * which are loaded together use different banks. Hopper's instruction undoes just this shuffle. */
INLINE uint swizzled(uint line, uint byte) {
  return line * 128 + (byte ^ line % 8 * 16);
}

/* Tells Hopper's instruction where such lines begin. They lie in blocks of 64, each 8 of them at a
 * multiple of 1024 bytes. */
INLINE ulong describe(local const uchar *lines) {
  return (ADDRESS(lines) & 0x3ffff) >> 4 | 64ul * 128 >> 4 << 16 | 1024ul >> 4 << 32 | 1ul << 62;
}

/* A kernel's local memory, of the size that eval/hopper.h gives it later. */
#define HOPPER_MEMORY(name)                                                                        \
  local uchar declared[40960] __attribute__((aligned(16)));                                        \
  local uchar *const name = declared + (-ADDRESS(declared) & 1023)
