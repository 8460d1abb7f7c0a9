/* The loops of clc_host_product for one lane; see typed_loops.h. */

typedef $T OWN(vector) __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof($T)), may_alias));
#define VECTOR OWN(vector)
#define PER (VECTOR_BYTES / sizeof($T))

/* A tile of the result stays in registers: `down` rows of `across` vectors, both constants. */
TARGET INLINE void OWN(multiply_tile)(const clc_host_product *p, size_t i, size_t j, size_t down,
                                      size_t across) {
  CONTRACT
  VECTOR sums[MOST_DOWN][MOST_ACROSS];
  UNROLLED(r, down)
  UNROLLED(c, across)
  sums[r][c] = (VECTOR){0};
  const $T *a = (const $T *)p->a + (int64_t)i * p->a_row, *b = (const $T *)p->b + j;
  for (size_t left = p->k; left; left--, a += p->a_column, b += p->b_row)
    UNROLLED(r, down)
  UNROLLED(c, across)
  sums[r][c] += a[(int64_t)r * p->a_row] * ((const VECTOR *)b)[c];

  UNROLLED(r, down)
  UNROLLED(c, across) {
    $T *out = ($T *)p->out + (i + r) * p->n + j + c * PER;
    VECTOR sum = sums[r][c];
    if (p->adds) sum += *(VECTOR *)out;
    if (j + (c + 1) * PER <= p->n)
      *(VECTOR *)out = sum;
    else
      memcpy(out, &sum, (p->n - j - c * PER) * sizeof($T));
  }
}

TARGET INLINE void OWN(multiply_strip)(const clc_host_product *p, size_t i, size_t down,
                                       size_t across) {
  size_t j = 0, vectors = (p->n + PER - 1) / PER;
  for (; j + across <= vectors; j += across)
    OWN(multiply_tile)(p, i, j * PER, down, across);
  for (; across > 2 && j + 2 <= vectors; j += 2)
    OWN(multiply_tile)(p, i, j * PER, down, 2);
  if (j < vectors) OWN(multiply_tile)(p, i, j * PER, down, 1);
}

TARGET CONTRACTED static void OWN(multiply_rows)(const clc_host_product *given) {
  const clc_host_product p = *given;
  size_t i = 0;
  for (; i + MOST_DOWN <= p.m; i += MOST_DOWN)
    OWN(multiply_strip)(&p, i, MOST_DOWN, VECTOR_BYTES == 64 ? MOST_ACROSS : 2);
  for (; i + 2 <= p.m; i += 2)
    OWN(multiply_strip)(&p, i, 2, MOST_ACROSS);
  if (i < p.m) OWN(multiply_strip)(&p, i, 1, MOST_ACROSS);
}

TARGET CONTRACTED static void OWN(multiply_dots)(const clc_host_product *p) {
  CONTRACT
  for (size_t at = 0, i = 0; i < p->m; i++)
    for (size_t j = 0; j < p->n; j++, at++) {
      const $T *a = (const $T *)p->a + (int64_t)i * p->a_row;
      const $T *b = (const $T *)p->b + (int64_t)j * p->b_column;
      VECTOR even = {0}, odd = {0};
      size_t done = 0;
      for (; done + 2 * PER <= p->k; done += 2 * PER) {
        even += *(const VECTOR *)(a + done) * *(const VECTOR *)(b + done);
        odd += *(const VECTOR *)(a + done + PER) * *(const VECTOR *)(b + done + PER);
      }
      $T sum = 0, lanes[PER];
      for (; done < p->k; done++)
        sum += a[done] * b[done];
      *(VECTOR *)lanes = even + odd;
      enum { LEVELS = PER == 2 ? 1 : PER == 4 ? 2 : PER == 8 ? 3 : 4 };
      UNROLLED(level, LEVELS) {
        const size_t half = PER >> (level + 1);
        UNROLLED(lane, half)
        lanes[lane] += lanes[lane + half];
      }
      (($T *)p->out)[at] = (p->adds ? (($T *)p->out)[at] : 0) + (sum + lanes[0]);
    }
}

#undef VECTOR
#undef PER
