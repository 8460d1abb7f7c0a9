/* What the two kernels of attention.c share. A group takes COLUMNS of the own axis and ROWS of the result, and
 * goes through the other axis OTHERS at a time. A MASK of 1 is the same all along the own axis, and one of 2 is
 * not. */

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

#define IS_OUTPUT (GIVES == 0)
#define OWNS_QUERIES (GIVES % 2 == 0)
#define HAS_SLOPES (GIVES >= 2)

#define OWN_LENGTH sizes.s0
#define OTHER_LENGTH sizes.s1
#define MASK_ROWS sizes.s4
#define IS_CAUSAL sizes.s5
#define WANTS_MOST sizes.s6
#define WANTS_TOTAL sizes.s7

/* Its strides are where it begins, and the steps between its heads, its lines and their elements. */
#define MATRICES(name) global const IN *restrict name, long4 name##_strides
#define ATTENTION_PARAMETERS                                                                       \
  MATRICES(own), MATRICES(other), MATRICES(mixed), MATRICES(own_g), MATRICES(other_g),             \
      global const T *restrict all_most, global const T *restrict all_share, global const T *restrict all_delta, \
      global const T *restrict mask, global const long *restrict planes, global T *restrict out,   \
      global T *restrict out_most, global T *restrict out_total, int8 sizes, T scale
#define GO_TO_HEAD(name, sharers) name += name##_strides.s0 + head / (sharers) * name##_strides.s1

/* Moves the inputs to the tile's head. Of every BAND heads, the tiles that see the most come first. Column c of a tile
 * sees the others up to `diagonal + c` if it is a query, and from there on if a key. */
#define BAND (CPU_SHAPED ? 1 : 16)
#define FIND_TILE                                                                                  \
  const uint across = (OWN_LENGTH + COLUMNS - 1) / COLUMNS, down = (N + ROWS - 1) / ROWS;          \
  const uint band = get_group_id(0) / (across * BAND) * BAND, in_band = get_group_id(0) - band * across; \
  const uint lines = LESSER((uint)get_num_groups(0) / across - band, BAND), line = band + in_band % lines; \
  const uint head = line / down, column = in_band / lines;                                         \
  const int left = (OWNS_QUERIES ? across - 1 - column : column) * COLUMNS;                        \
  const int top = line % down * ROWS, width = OWN_LENGTH - left;                                   \
  const int diagonal = left + OTHER_LENGTH - OWN_LENGTH;                                           \
  const int begin = IS_CAUSAL && !OWNS_QUERIES ? GREATER(diagonal, 0) : 0;                         \
  const int end = IS_CAUSAL && OWNS_QUERIES ? LESSER(diagonal + COLUMNS, OTHER_LENGTH) : OTHER_LENGTH; \
  const long mask_columns = MASK == 2 ? OWN_LENGTH : 1;                                            \
  const long first_query = OWNS_QUERIES ? head * (long)OWN_LENGTH + left : head * (long)OTHER_LENGTH; \
  GO_TO_HEAD(own, sizes.s2), GO_TO_HEAD(other, sizes.s3), GO_TO_HEAD(mixed, sizes.s3);             \
  if (HAS_SLOPES) GO_TO_HEAD(own_g, sizes.s2), GO_TO_HEAD(other_g, sizes.s3);                      \
  if (MASK) mask += planes[head] * MASK_ROWS * mask_columns + (MASK == 2 ? left : 0);              \
  out += (head * (long)N + top) * OWN_LENGTH + left

/* Whether any score from `first` on is past the diagonal or the end. */
#define HIDES_SOME(first)                                                                          \
  ((IS_CAUSAL && (first) < diagonal + COLUMNS && (first) + OTHERS > diagonal) || (first) + OTHERS > OTHER_LENGTH)
