/* The frame of what a primitive does with four of its results, from column x of row z on. */
@function {
  const int lane_shift = 0;
  const bool inside = true;
  @start
  @z
  @x
  @body
}
