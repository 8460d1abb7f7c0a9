/* What the generated kernels share: where a work-item is, and how it stores a vector.
 *
 * A group takes one tile of the space. On a CPU its one work-item loops over the tile. On a GPU
 * its work-items form a block of 2^shift_x by 2^shift_y by the rest. */

#undef CLC_RESTRICT
#define CLC_RESTRICT restrict

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define VECTOR(type) JOIN(type, LANES)
#define CONVERT(type) JOIN(convert_, VECTOR(type))
#define INLINE static inline __attribute__((always_inline))

/* A GPU's compiler needs the group's size to ration registers. PoCL finds it out at the launch. */
#if CPU_SHAPED
#define KERNEL kernel void
#else
#define KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
#endif

#if RANK == 1
#define TILE_PARAMETERS clc_index extent_x CLC_PARAMETERS
#define FIND_TILE                                                                                  \
  const clc_index extent_y = 1, extent_z = 1, length_y = 1, length_z = 1;                          \
  const clc_index tile_x = get_group_id(0), tile_y = 0, tile_z = 0;                                \
  const int shift_x = 31 - clz(GROUP_SIZE), shift_y = 0
#else
#define TILE_PARAMETERS                                                                            \
  clc_index extent_x, clc_index extent_y, clc_index extent_z, clc_index length_z, uint tiles_x,    \
      uint tiles_y, int shift_x, int shift_y CLC_PARAMETERS
#define FIND_TILE                                                                                  \
  const uint tile = get_group_id(0), row = tile / tiles_x;                                         \
  const clc_index length_y = clc_n1, tile_x = tile - row * tiles_x;                                \
  const clc_index tile_y = RANK > 2 ? row % tiles_y : row, tile_z = RANK > 2 ? row / tiles_y : 0
#endif

#if CPU_SHAPED
#define ITEM 0
#define SHIFT_X 0
#define SHIFT_Y 0
#define EACH(axis) for (clc_index axis = first_##axis; axis < end_##axis; axis++)
#else
#define ITEM ((int)get_local_id(0))
#define SHIFT_X shift_x
#define SHIFT_Y shift_y
#define EACH(axis) const clc_index axis = first_##axis;
#endif

#define ITEM_X (ITEM & ((1 << SHIFT_X) - 1))
#define ITEM_Y ((ITEM >> SHIFT_X) & ((1 << SHIFT_Y) - 1))
#define LANE_SHIFT (ADJACENT ? 0 : SHIFT_X)
#define SPACING (1 << LANE_SHIFT)
#define WRITES_WIDE (ADJACENT & (CLC_TARGET_STRIDE == 1))

/* Declares this work-item's first point in its tile, and the tile's end. */
#define LOCATE                                                                                     \
  FIND_TILE;                                                                                       \
  const clc_index first_x = tile_x * extent_x + ITEM_X * (ADJACENT ? LANES : 1);                   \
  const clc_index first_y = tile_y * extent_y + ITEM_Y;                                            \
  const clc_index first_z = tile_z * extent_z + (ITEM >> SHIFT_X >> SHIFT_Y);                      \
  const clc_index end_x = min((tile_x + 1) * extent_x, clc_n0);                                    \
  const clc_index end_y = min((tile_y + 1) * extent_y, length_y);                                  \
  const clc_index end_z = min((tile_z + 1) * extent_z, length_z)

/* The last lane of the vector at x that is inside the space. */
#define LAST_LANE(x) ((int)min((end_x - 1 - (x)) >> LANE_SHIFT, (clc_index)(LANES - 1)))

#if LANES == 4
#define LANE_NUMBERS (int4)(0, 1, 2, 3)
#define EACH_LANE(F) F(0, 0) F(1, 1) F(2, 2) F(3, 3)
#else
#define LANE_NUMBERS (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
#define EACH_LANE(F)                                                                               \
  F(0, 0) F(1, 1) F(2, 2) F(3, 3) F(4, 4) F(5, 5) F(6, 6) F(7, 7) F(8, 8) F(9, 9) F(10, a)         \
      F(11, b) F(12, c) F(13, d) F(14, e) F(15, f)
#endif

/* Sets the lanes after `last`. `mask` is the signed integer type of the same size as `type`. */
#define CLEAR_LANES(vector, type, mask, last, to)                                                  \
  vector = CONVERT(mask)(LANE_NUMBERS > (last)) ? (VECTOR(type))(to) : vector

#if CPU_SHAPED
typedef struct __attribute__((packed)) {
#else
typedef struct {
#endif
  VECTOR(TARGET_LANE) all;
} target_vector;

#if TARGET_IS_HALF
#define PUT(value, to) vstore_half(value, 0, to)
#define PUT_ALL(value, to) VECTOR(vstore_half)(value, 0, to)
#else
#define PUT(value, to) (*(to) = (value))
#define PUT_ALL(value, to) (((global target_vector *)(to))->all = (value))
#endif

/* Stores lanes 0 to `last`, `step` elements apart. */
INLINE void put_lanes(VECTOR(TARGET_LANE) value, global TARGET *to, clc_index step, int last,
                      bool wide) {
  if (wide && last == LANES - 1) {
    PUT_ALL(value, to);
    return;
  }
#if CPU_SHAPED
  union {
    VECTOR(TARGET_LANE) all;
    TARGET_LANE each[LANES];
  } lanes = {value};
#pragma unroll 1
  for (int lane = 0; lane <= last; lane++) PUT(lanes.each[lane], to + lane * step);
#else
#define PUT_LANE(lane, name)                                                                       \
  if (lane <= last) PUT(value.s##name, to + lane * step);
  EACH_LANE(PUT_LANE)
#endif
}
