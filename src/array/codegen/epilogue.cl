/* A primitive's kernel calls this with four of its results, from column x of row z on. It takes
 * EPILOGUE_PARAMETERS and passes on EPILOGUE_ARGUMENTS, each of which begins with a comma. */
INLINE void epilogue(clc_index x, clc_index z, EPILOGUE_TYPE result EPILOGUE_PARAMETERS) {
  const int lane_shift = 0;
  const bool inside = true;
  START0
  ENTER_Z0
  ENTER_X0
  BODY0
}

/* The same for four rows, `step` apart, whose loads are then on their way together. One after `last_z` has the
 * results of that row, and is not stored. */
INLINE void epilogue_of_rows(clc_index x, clc_index top, int step, clc_index last_z, EPILOGUE_TYPE results[4] EPILOGUE_PARAMETERS) {
  const int lane_shift = 0;
#define BEGIN_ROW(i)                                                                               \
  {                                                                                                \
    const bool inside = i * step <= last_z - top;                                                  \
    const clc_index z = inside ? top + i * step : last_z;                                          \
    const EPILOGUE_TYPE result = results[i];                                                       \
    START0 ENTER_Z0 ENTER_X0
#define END_ROW BODY0 }
  BEGIN_ROW(3) BEGIN_ROW(2) BEGIN_ROW(1) BEGIN_ROW(0)
  END_ROW END_ROW END_ROW END_ROW
}
