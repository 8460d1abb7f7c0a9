/* The frame of a kernel that only stores. emit.c fills in the lines that begin with @. */
@kernel {
  BEGIN;
  LOCATE;
  @start
  _Pragma("unroll 1") for (clc_index z = first_z + item_z; z < end_z; z += step_z) {
    @z
    _Pragma("unroll 1") for (clc_index x = first_x + own_x; x < end_x;) {
      const bool inside = true;
      @x
      @body
      x += ADVANCE;
    }
  }
}
