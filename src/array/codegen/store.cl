/* The loops of a kernel that only stores. nest.c defines the macros whose names end in a digit.
 * A group of COVERS_X or COVERS_Z work-items takes that side of its tile in one round, which spares registers. */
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
      if (GROUP == COVERS_X) break;
      x += ADVANCE;
    }
    if (GROUP == COVERS_Z) break;
  }
}
