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
