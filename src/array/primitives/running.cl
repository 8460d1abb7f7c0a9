/* A running result of `combine`, over elements of T. A sum of floats is COMPENSATED: it keeps what
 * rounding has lost, so that its error does not grow with the number of terms. */

typedef struct {
  T value;
#if COMPENSATED
  T lost;
#endif
} running;

#if COMPENSATED
running begin(T value) {
  running result = {value, -0.0f};
  return result;
}

/* Knuth's two-sum. Nothing is lost from an infinity, and adding -0 changes no sign. The value is
 * right only after the next `extend`, and in return the next step need not wait long for this one. */
running extend_quickly(running before, T x) {
  T sum = before.value + x, share = sum - before.value;
  T lost = (before.value - (sum - share)) + (x - share);
  running result = {sum, before.lost + (fabs(lost) > 0 ? lost : -0.0f)};
  return result;
}

running extend(running before, T x) {
  running rough = extend_quickly(before, x);
  T sum = rough.value + rough.lost, lost = rough.lost - (sum - rough.value);
  running result = {sum, lost - lost == 0 && lost != 0 ? lost : -0.0f};
  return result;
}

/* The value that `extend` would give, to within a rounding. */
T value_with(running before, T x) {
  return before.value + (before.lost + x);
}
#else
running begin(T value) {
  running result = {value};
  return result;
}

running extend(running before, T x) {
  return begin(combine(before.value, x));
}

#define extend_quickly extend

T value_with(running before, T x) {
  return combine(before.value, x);
}
#endif
