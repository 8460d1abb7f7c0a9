/* Computes an expression, and stores it. */

KERNEL NAME(global TARGET *restrict target, TILE_PARAMETERS) {
  LOCATE;
  EACH(z) {
    EACH(y) {
#if CPU_SHAPED
      for (clc_index x = first_x; x < end_x; x += LANES) {
#else
      const clc_index x = first_x;
      if (x < end_x && y < end_y && z < end_z) {
#endif
        const int last = LAST_LANE(x);
        put_lanes(clc_value(x, y, z, SPACING, last CLC_ARGUMENTS),
                  target + clc_target(x, y, z CLC_ARGUMENTS), SPACING * CLC_TARGET_STRIDE, last,
                  WRITES_WIDE);
      }
    }
  }
}
