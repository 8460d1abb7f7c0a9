/* What generated code has for its vectors of LANES elements. */

#if LANES == 1
#define VECTOR(type) type
#define FIRST(vector) (vector)
#define LANE_NUMBERS 0
#define GATHER(T, load, from, at) load(from, at)
#else
#define VECTOR(type) JOIN(type, LANES)
#define FIRST(vector) (vector).s0
#define FOUR(load, from, a, b, c, d) load(from, a), load(from, b), load(from, c), load(from, d)
#endif

#if LANES == 4
#define LANE_NUMBERS (VECTOR(clc_index))(0, 1, 2, 3)
#define GATHER(T, load, from, at) (VECTOR(T))(FOUR(load, from, at.s0, at.s1, at.s2, at.s3))
#elif LANES == 16
#define LANE_NUMBERS (VECTOR(clc_index))(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define GATHER(T, load, from, at)                                                                  \
  (VECTOR(T))(FOUR(load, from, at.s0, at.s1, at.s2, at.s3),                                        \
              FOUR(load, from, at.s4, at.s5, at.s6, at.s7),                                        \
              FOUR(load, from, at.s8, at.s9, at.sa, at.sb),                                        \
              FOUR(load, from, at.sc, at.sd, at.se, at.sf))
#endif

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

/* A narrow float has macros of its own in place of these; see base/half.cl. */
#define LOAD(from, at) ((from)[at])
#define STORE(value, to, at) (to)[at] = (value)

/* PoCL's vload reads lane by lane, so a CPU reads a packed struct, which needs no alignment. */
#if CPU_SHAPED
#define WHOLE(T) struct __attribute__((packed)) { VECTOR(T) all; }
#else
#define WHOLE(T) struct { VECTOR(T) all; }
#endif
#if !PREFETCHES
#undef PREFETCH
#define PREFETCH(from) (void)0
#endif
#define LOAD_ALL(T, from) (PREFETCH(from), ((global const WHOLE(T) *)(from))->all)
#define STORE_ALL(T, value, to) PREFETCH(to), ((global WHOLE(T) *)(to))->all = (value)

/* For storing lanes 0 to `last` one by one. */
#define LANES_OF(T, name, value) const union { VECTOR(T) all; T each[LANES]; } name = {value};
#if LANES > 4
#define EACH_LANE _Pragma("unroll 1") for (int lane = 0; lane <= last; lane++)
#else
#define EACH_LANE _Pragma("unroll") for (int lane = 0; lane < LANES; lane++) if (!lane || lane <= last)
#endif

/* Declares this group's tile, and the work-item's place in the group. The parts of a split fold
 * come last in the numbering, so that the first groups can finish it. */
#define LOCATE                                                                                     \
  const int shift_all = GROUP_SHIFT;                                                               \
  const int shift_x = LESSER(SHIFT_X, shift_all), shift_y = LESSER(SHIFT_Y, shift_all - shift_x);  \
  const int item_x = ITEM & ((1 << shift_x) - 1), item_z = ITEM >> shift_x >> shift_y;             \
  const int item_y = (ITEM >> shift_x) & ((1 << shift_y) - 1);                                     \
  const int lane_shift = ADJACENT ? 0 : shift_x, own_x = item_x * (ADJACENT ? LANES : 1);          \
  const clc_index stride_x = LANES << shift_x, stride_y = 1 << shift_y;                                \
  const clc_index stride_z = GROUP >> shift_x >> shift_y;                                            \
  const uint group = get_group_id(0), split = SPLITS > 1 ? group / OUTER_TILES : 0;                     \
  const uint outer = group - split * OUTER_TILES, columns = ALONG ? 1 : TILES_X;                   \
  const uint tile_z = HAS_Z ? outer / columns : 0, tile_y = HAS_Y ? ALONG ? split / TILES_X : split : 0; \
  const uint tile_x = ALONG ? split - tile_y * TILES_X : outer - tile_z * columns;                 \
  const clc_index first_x = (clc_index)tile_x * EXTENT_X, first_y = (clc_index)tile_y * EXTENT_Y;  \
  const clc_index first_z = (clc_index)tile_z * EXTENT_Z;                                          \
  const clc_index end_x = LESSER(first_x + EXTENT_X, LENGTH_X);                                    \
  const clc_index end_y = LESSER(first_y + EXTENT_Y, LENGTH_Y);                                    \
  const clc_index end_z = LESSER(first_z + EXTENT_Z, LENGTH_Z)

#define GROUP_SHIFT                                                                                \
  ((GROUP > 1) + (GROUP > 2) + (GROUP > 4) + (GROUP > 8) + (GROUP > 16) + (GROUP > 32) +           \
   (GROUP > 64) + (GROUP > 128) + (GROUP > 256) + (GROUP > 512))

/* The last lane of the vector at x that counts, and whether all its lanes may be stored.
 *
 * With STOPS_AT_JUMPS, a vector also ends where a roll or a join jumps, so that every load is of consecutive
 * elements. The next begins there, and overwrites what the other lanes have stored. */
#if STOPS_AT_JUMPS
#define LAST_LANE(x) ((int)LESSER(end_x - 1 - (x), LANES - 1 - ((x) & (LANES - 1))))
#define IS_WHOLE (x + LANES <= end_x)
#define ADVANCE (last + 1)
#else
#define LAST_LANE(x) (WHOLE_ROWS || LANES == 1 ? LANES - 1 : (int)LESSER((LENGTH_X - 1 - (x)) >> lane_shift, LANES - 1))
#define IS_WHOLE (last == LANES - 1)
#define ADVANCE stride_x
#endif
