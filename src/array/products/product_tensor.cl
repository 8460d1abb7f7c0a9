/* What the two kernels with NVIDIA's matrix instructions share. A stage of local memory holds DEPTH steps of
 * both operands.
 *
 * Each float is split into a high and a low part, and three products are summed. The instructions round
 * towards zero, so their results are added up outside them. The split turns a huge number into NaN, so results
 * that are not finite are computed again. */

#define DEPTH (HOPPER ? 4 * STEP : 2 * STEP * SLICES)
#define BYTES(extent) ((extent) * DEPTH * SIZE)
#define STAGE_BYTES BYTES(ROWS + COLUMNS)
#define SCALE 0x1p13f /* keeps the digits of a tiny float's low part */

/* The byte at which an element lies in a stage. The pieces of 16 bytes in a line are shuffled, so that
 * lanes which load together use different banks. */
INLINE uint place_of(bool inner_major, uint extent, uint outer, uint inner) {
  if (HOPPER) return inner_major ? swizzled(outer, inner * SIZE) : swizzled(outer / 64 * 64 + inner, outer % 64 * SIZE);
  const uint length = (inner_major ? DEPTH : extent) * SIZE, line = inner_major ? outer : inner;
  const uint shuffle = (length > 64 ? line % 4 * 2 : line & 2) + line / 4 % 2;
  return line * length + ((inner_major ? inner : outer) * SIZE ^ shuffle * 16);
}

/* The place of the sum of two positions that have no bits in common. The second is a constant. */
INLINE uint moved(uint place, uint by) {
  return (place ^ (by & 0x70)) + (by & ~0x70);
}

/* Starts a copy of up to 16 bytes, or of one element. What is not copied is zeros. */
INLINE void copy(bool aligned, bool is_read_again, local uchar *to, global const IN *from, int bytes) {
  if (aligned)
    copy_piece(is_read_again, to, from, bytes);
  else if (SIZE == 2)
    *(local ushort *)to = bytes ? *(global const ushort *)from : 0;
  else
    copy_element(to, from, bytes);
}

/* `count` rows and `depth` steps are inside the operand. */
INLINE void bring(bool is_whole, bool inner_major, bool aligned, int extent, local uchar *stage, global const IN *from,
                  long outer_step, long inner_step, int count, int depth) {
  const int each = aligned ? 16 / SIZE : 1, line = (inner_major ? DEPTH : extent) / each;
  const int lines = GREATER(GROUP / line, 1), in_line = GREATER(line / GROUP, 1);
  const int along = ITEM % line * each, first = ITEM / line;
  const long near = aligned ? 1 : inner_major ? inner_step : outer_step, far = inner_major ? outer_step : inner_step;
  const int length = inner_major ? depth : count, all_lines = inner_major ? count : depth;
#define PLACE(x, y) place_of(inner_major, extent, inner_major ? y : x, inner_major ? x : y)
  from += along * near + first * far;
  _Pragma("unroll 8") for (int i = 0; i < extent * DEPTH / each / GROUP; i++) {
    const int step = i % in_line * GROUP * each, down = i / in_line * lines;
    const int inside = first + down < all_lines ? GREATER(LESSER(length - along - step, each), 0) : 0;
    copy(aligned, false, stage + moved(PLACE(along, first), PLACE(step, down)), from + step * near + down * far,
         (is_whole ? each : inside) * SIZE);
  }
}

#if WINDOWS
/* A work-item takes its pieces from the same few windows at every stage, so it finds those once. */
#define HAS_OWN_WINDOWS (A_INNER_MAJOR && A_ALIGNED)
#define PIECES (DEPTH * SIZE / 16)
#define OWN_WINDOWS (ROWS * PIECES / GROUP)
#define FIND_OWN_WINDOWS                                                                           \
  point own_windows[OWN_WINDOWS];                                                                  \
  if (HAS_OWN_WINDOWS) EACH(i, OWN_WINDOWS) own_windows[i] = kept(find_window(&seen, ITEM / PIECES + i * (GROUP / PIECES)))

INLINE point kept(point found) {
  int x = found.at.x, y = found.at.y, z = found.at.z;
  KEEP(x, "r");
  KEEP(y, "r");
  KEEP(z, "r");
  KEEP(found.distance, "l");
  return (point){(int4)(x, y, z, 0), found.distance};
}

/* Neighbouring work-items take neighbouring elements of a window. */
INLINE void bring_windows(local uchar *stage, const windows *w, const point *own_windows, int first_inner, int count, int depth) {
  const int each = A_ALIGNED ? 16 / SIZE : 1, line = (A_INNER_MAJOR ? DEPTH : ROWS) / each, lines = GREATER(GROUP / line, 1);
  const int elements = A_INNER_MAJOR ? depth : count, positions = A_INNER_MAJOR ? count : depth;
  EACH(piece, GREATER(line / GROUP, 1)) {
    const int along = (ITEM % line + piece * GROUP) * each;
    const point element = kept(find_element(w, (A_INNER_MAJOR ? first_inner : 0) + along));
    _Pragma("unroll 8") for (int i = 0; i < (A_INNER_MAJOR ? ROWS : DEPTH) / lines; i++) {
      const int down = ITEM / line + i * lines;
      const point window = HAS_OWN_WINDOWS ? own_windows[i] : find_window(w, (A_INNER_MAJOR ? 0 : first_inner) + down);
      const bool inside = along < elements & down < positions & is_inside(w, window.at, element.at);
      copy(A_ALIGNED, true, stage + place_of(A_INNER_MAJOR, ROWS, A_INNER_MAJOR ? down : along, A_INNER_MAJOR ? along : down),
           address_of(w, window, element), inside ? each * SIZE : 0);
    }
  }
}

#define BRING_LEFT(to, is_whole) bring_windows(to, &seen, own_windows, depth - to_bring, height, to_bring)
#else
#define FIND_OWN_WINDOWS
#define BRING_LEFT(to, is_whole) bring(is_whole, A_INNER_MAJOR, A_ALIGNED, ROWS, to, a_next, A_OUTER, A_INNER, height, to_bring)
#endif

#define BEGIN_TO_BRING                                                                             \
  global const IN *a_next = a_start, *b_next = b_start;                                            \
  FIND_OWN_WINDOWS;                                                                                \
  int to_bring = depth
#define BRING_BOTH(to, is_whole)                                                                   \
  BRING_LEFT(to, is_whole),                                                                        \
  bring(is_whole, B_INNER_MAJOR, B_ALIGNED, COLUMNS, to + BYTES(ROWS), b_next, B_OUTER, B_INNER, width, to_bring)
/* The copies without checks take time to compile, so they are only where they pay. */
#if A_ALIGNED && B_ALIGNED && SLICES == 1 && !WINDOWS
#define IF_WHOLE(stage)                                                                            \
  if (to_bring >= DEPTH && height == ROWS && width == COLUMNS) BRING_BOTH(stage, true); else
#else
#define IF_WHOLE(stage)
#endif
#define BRING(stage)                                                                               \
  if (to_bring > 0) BRING_BOTH(stage, false);                                                      \
  a_next += DEPTH * A_INNER, b_next += DEPTH * B_INNER, to_bring -= DEPTH;                         \
  END_BATCH_OF_COPIES

/* Veltkamp's split, of the number times SCALE. */
#define HIGH_PART(x) fma(x, -0x1p13f * SCALE, (x) * ((0x1p13f + 1) * SCALE))
#define LOW_PART(x, high) fma(x, SCALE, -(high))

/* The sums of a warp, 16 rows by `columns`, pass through local memory, so that a loop can take them with few copies
 * of the epilogue. */
#define PITCH(columns) ((columns) + 8)
#define SUM_ROW(r) ((r) * 8 + LANE / 4)
#define SUM_COLUMN(j) ((j) * 8 + LANE % 4 * 2)

INLINE void put_sums(local T *to, T sums[][4], int columns) {
  EACH(j, columns / 8) EACH(r, 2)
    *(local JOIN(T, 2) *)(to + SUM_ROW(r) * PITCH(columns) + SUM_COLUMN(j)) = (JOIN(T, 2))(sums[j][2 * r], sums[j][2 * r + 1]);
}

/* For a float of the tile that is not finite. Once a sum is NaN, it stays so. */
#define COMPUTE_AGAIN(y, x, result)                                                                \
  if (!isfinite(result) && (y) < height && (x) < width) {                                          \
    float sum = 0;                                                                                 \
    _Pragma("unroll 1") for (int i = 0; i < depth && sum == sum; i++)                              \
      sum = fma(LEFT(y, i), b_start[(x) * B_OUTER + i * B_INNER], sum);                            \
    result = sum;                                                                                  \
  }
