/* The loops of a kernel that only stores. nest.c defines the macros whose names end in a digit. */
KERNEL NAME(PARAMETERS) {
  BEGIN;
  LOCATE;
  START0
  _Pragma("unroll 1") for (clc_index z = first_z + item_z; z < end_z; z += stride_z) {
    ENTER_Z0
    _Pragma("unroll 1") for (clc_index x = first_x + own_x; x < end_x;) {
      const bool inside = true;
      ENTER_X0
      BODY0
      x += ADVANCE;
    }
  }
}
