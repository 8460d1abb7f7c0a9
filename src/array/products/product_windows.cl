/* The left operand of a convolution's product, which is never stored: a window of the input for each
 * position of the result. networks/convolution.c has the shapes. With A_INNER_MAJOR the positions are the
 * rows, and otherwise they are the inner axis. */

#define SIZES geometry.s0123
#define COUNTS geometry.s4567
#define STRIDES geometry.s89ab
#define TAPS geometry.sc
#define CHANNELS geometry.sd
#define GROUPS geometry.se

/* Those of one tile, which count positions and elements from its first. */
typedef struct {
  global const IN *in;
  global const int4 *taps;
  int16 geometry;
  uint8 reciprocals;
  int position, element;
} windows;

#define FIND_WINDOWS                                                                               \
  const int first_inner = stretch * (int)sizes.s3;                                                 \
  const windows seen = {a_start, taps + (part - stretch * (clc_count)sizes.s4) / GROUPS * TAPS, geometry, \
                        reciprocals, A_INNER_MAJOR ? top : first_inner, A_INNER_MAJOR ? first_inner : top}

/* By a multiplier and a shift. */
INLINE uint divide(uint number, uint2 reciprocal) {
  return mul_hi(2 * number, reciprocal.x) >> reciprocal.y;
}

/* x, y, z and the item of the batch; and the same as a count of the input's elements, which wraps for a
 * tap that is always outside. The point of a window and that of an element add up. */
typedef struct {
  int4 at;
  ulong distance;
} point;

INLINE point point_at(const windows *w, int4 at, int channel) {
  const ulong pixel = ((at.w * (ulong)w->SIZES.z + at.z) * w->SIZES.y + at.y) * w->SIZES.x + at.x;
  return (point){at, pixel * w->CHANNELS * w->GROUPS + channel};
}

INLINE point find_window(const windows *w, int position) {
  const uint at = w->position + position, row = divide(at, w->reciprocals.s01);
  const uint plane = divide(row, w->reciprocals.s23), item = divide(plane, w->reciprocals.s45);
  const uint4 index = (uint4)(at, row, plane, item) - (uint4)(row, plane, item, 0) * as_uint4(w->COUNTS);
  return point_at(w, as_int4(index * as_uint4(w->STRIDES)), 0);
}

INLINE point find_element(const windows *w, int element) {
  const int at = w->element + element, tap = LESSER(divide(at, w->reciprocals.s67), w->TAPS - 1);
  const int4 offset = w->taps[tap];
  return point_at(w, (int4)(offset.xyz, 0), at - tap * w->CHANNELS);
}

/* For a position of the result, and an element of its window. */
INLINE bool is_inside(const windows *w, int4 window, int4 element) {
  const uint4 at = as_uint4(window) + as_uint4(element), sizes = as_uint4(w->SIZES);
  return at.x < sizes.x & at.y < sizes.y & at.z < sizes.z;
}

INLINE global const IN *address_of(const windows *w, point window, point element) {
  return w->in + (long)(window.distance + element.distance);
}

INLINE T fetch_left(const windows *w, int outer, int inner) {
  const point window = find_window(w, A_INNER_MAJOR ? outer : inner), element = find_element(w, A_INNER_MAJOR ? inner : outer);
  return is_inside(w, window.at, element.at) ? FETCH(address_of(w, window, element)) : 0;
}
