/* The few elements of an expression that are printed. */
kernel void print_pick(global INPUT_TYPE *out, global const long *places,
                       ulong count INPUT_PARAMETERS) {
  size_t id = get_global_id(0);
  if (id < count) out[id] = INPUT(places[id]);
}
