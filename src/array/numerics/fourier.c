/* Stockham's algorithm, on a few lines at once so that the inner loops are vector code. A length
 * with a large prime factor becomes a convolution, by Bluestein's. */
#include "array/numerics/fourier.h"

#include "array/base/sizes.h"

#include <math.h>

#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

enum { LARGEST_RADIX = 31, MOST_LINES = 8, FINE_ROOTS = 32 };

typedef struct {
  double re, im;
} number;

typedef struct {
  double *re, *im;
} numbers;

static inline number times(number a, number b) {
  return (number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline number get(numbers from, size_t i) {
  return (number){from.re[i], from.im[i]};
}

static inline void put(numbers to, size_t i, number value) {
  to.re[i] = value.re, to.im[i] = value.im;
}

/* Exchanging the parts before and after makes a transform its own inverse. */
static numbers exchanged(numbers given) {
  return (numbers){given.im, given.re};
}

static numbers take(double **memory, size_t count) {
  *memory += 2 * count;
  return (numbers){*memory - 2 * count, *memory - count};
}

/* exp(-2 pi i k / n), which is exact at the quarters of a turn. */
static number root(size_t k, size_t n) {
  size_t quarter = (4 * k + n / 2) / n;
  double angle = ((double)(4 * k) - (double)(quarter * n)) * M_PI / (double)(2 * n);
  double c = cos(angle), s = sin(angle);
  return (number[]){{c, 0 - s}, {0 - s, -c}, {-c, s}, {s, c}}[quarter % 4];
}

static void fill_roots(numbers roots, size_t n) {
  number coarse = {1, 0};
  for (size_t k = 0; k < n; k++) {
    if (k < FINE_ROOTS || n <= (size_t)4 * FINE_ROOTS || k % FINE_ROOTS == 0)
      put(roots, k, coarse = root(k, n));
    else
      put(roots, k, times(coarse, get(roots, k % FINE_ROOTS)));
  }
}

/* `n` itself if it has no small factor. */
static size_t radix_of(size_t n) {
  if (n % 4 == 0) return 4;
  for (size_t radix = 2; radix <= LARGEST_RADIX; radix++)
    if (n % radix == 0) return radix;
  return n;
}

/* The length itself, or that of its convolution. */
static size_t working_length(size_t n) {
  size_t rest = n, best = SIZE_MAX;
  while (rest > 1 && radix_of(rest) <= LARGEST_RADIX)
    rest /= radix_of(rest);
  if (rest == 1) return n;
  for (size_t odd = 1; odd <= 5; odd += 2) {
    size_t length = odd;
    while (length < 2 * n - 1)
      length *= 2;
    best = clc_at_most(best, length);
  }
  return best;
}

/* A pass takes `radix` runs of `count` numbers, `apart` from one another, to runs that follow one
 * another. Run j of the result is turned by root number j * turn. */
typedef struct {
  numbers from, to, roots;
  size_t length, radix, count, apart, turn;
} butterflies;

static void combine_four(const butterflies b) {
  number w1 = get(b.roots, b.turn), w2 = get(b.roots, 2 * b.turn), w3 = get(b.roots, 3 * b.turn);
  INDEPENDENT
  for (size_t i = 0; i < b.count; i++) {
    number p = get(b.from, i), q = get(b.from, i + b.apart), r = get(b.from, i + 2 * b.apart),
           s = get(b.from, i + 3 * b.apart);
    number even = {p.re + r.re, p.im + r.im}, odd = {q.re + s.re, q.im + s.im};
    number near = {p.re - r.re, p.im - r.im}, far = {q.im - s.im, s.re - q.re};
    put(b.to, i, (number){even.re + odd.re, even.im + odd.im});
    put(b.to, i + b.count, times(w1, (number){near.re + far.re, near.im + far.im}));
    put(b.to, i + 2 * b.count, times(w2, (number){even.re - odd.re, even.im - odd.im}));
    put(b.to, i + 3 * b.count, times(w3, (number){near.re - far.re, near.im - far.im}));
  }
}

static void combine_any(const butterflies b) {
  for (size_t j = 0, step = b.length / b.radix; j < b.radix; j++) {
    numbers to = {b.to.re + j * b.count, b.to.im + j * b.count};
    for (size_t k = 0, at = j * b.turn; k < b.radix; k++, at += j * step) {
      if (at >= b.length) at -= b.length;
      number w = get(b.roots, at);
      INDEPENDENT
      for (size_t i = 0; i < b.count; i++) {
        number term = times(w, get(b.from, i + k * b.apart));
        put(to, i, k ? (number){to.re[i] + term.re, to.im[i] + term.im} : term);
      }
    }
  }
}

/* Transforms `lines` interleaved lines. The result is in `*data`, which may swap with `*spare`. */
static void run_passes(numbers *data, numbers *spare, numbers roots, size_t length, size_t lines) {
  for (size_t done = 1, radix; done < length; done *= radix) {
    radix = radix_of(length / done);
    size_t count = done * lines, runs = length / done / radix;
    for (size_t run = 0; run < runs; run++) {
      butterflies b = {{data->re + run * count, data->im + run * count},
                       {spare->re + run * radix * count, spare->im + run * radix * count},
                       roots,
                       length,
                       radix,
                       count,
                       runs * count,
                       run * done};
      if (radix == 4)
        combine_four(b);
      else
        combine_any(b);
    }
    numbers result = *spare;
    *spare = *data;
    *data = result;
  }
}

typedef struct {
  size_t n, length; /* of a line, and of its convolution if that differs */
  numbers data, spare, roots, chirp, filter;
} plan;

static void plan_convolution(plan *self) {
  size_t n = self->n;
  fill_roots(self->spare, 2 * n);
  for (size_t k = 0; k < n; k++)
    put(self->chirp, k,
        get(self->spare, k * k % (2 * n))); // NOLINT(clang-analyzer-core.DivideZero)
  for (size_t k = 0; k < self->length; k++) {
    size_t distance = clc_at_most(k, self->length - k);
    number value = distance < n ? get(self->chirp, distance) : (number){0, 0};
    put(self->data, k, (number){value.re / (double)self->length, -value.im / (double)self->length});
  }
  run_passes(&self->data, &self->spare, self->roots, self->length, 1);
  for (size_t k = 0; k < self->length; k++)
    put(self->filter, k, get(self->data, k));
}

static void multiply_lines(numbers data, numbers factors, size_t length, size_t lines) {
  for (size_t k = 0; k < length; k++)
    for (size_t i = k * lines; i < (k + 1) * lines; i++)
      put(data, i, times(get(factors, k), get(data, i)));
}

static void convolve(plan *self, size_t lines) {
  multiply_lines(self->data, self->chirp, self->n, lines);
  for (size_t i = self->n * lines; i < self->length * lines; i++)
    put(self->data, i, (number){0, 0});
  run_passes(&self->data, &self->spare, self->roots, self->length, lines);
  multiply_lines(self->data, self->filter, self->length, lines);
  self->data = exchanged(self->data);
  run_passes(&self->data, &self->spare, self->roots, self->length, lines);
  self->data = exchanged(self->data);
  multiply_lines(self->data, self->chirp, self->n, lines);
}

/* Between the plan's data and the lines that begin at `starts`, whose numbers are `step` apart. */
static void move_lines(const plan *self, const clc_transform_kind *kind, void *pairs,
                       const size_t *starts, size_t lines, size_t step, bool stores) {
  numbers data = kind->is_inverse ? exchanged(self->data) : self->data;
  double divisor = kind->divides ? (double)self->n : 1, *doubles = pairs;
  float *floats = pairs;
  for (size_t k = 0, i = 0; k < self->n; k++)
    for (size_t line = 0; line < lines; line++, i++) {
      size_t at = 2 * (starts[line] + k * step);
      if (!stores) {
        put(data, i,
            kind->is_double ? (number){doubles[at], doubles[at + 1]}
                            : (number){floats[at], floats[at + 1]});
      } else if (kind->is_double) {
        doubles[at] = data.re[i] / divisor, doubles[at + 1] = data.im[i] / divisor;
      } else {
        floats[at] = (float)(data.re[i] / divisor), floats[at + 1] = (float)(data.im[i] / divisor);
      }
    }
}

static clc_status transform_axis(const clc_transform_kind *kind, void *pairs, size_t n,
                                 size_t inner, size_t total) {
  plan self = {n, working_length(n)};
  bool convolves = self.length != n;
  size_t most = clc_at_most(total, MOST_LINES), room = (self.length + 1) * most;
  CLC_AUTO_FREE double *memory = CLC_TRY_ALLOC(
      malloc(2 * (2 * room + self.length + convolves * (n + self.length)) * sizeof(double)));
  double *next = memory;
  self.data = take(&next, room);
  self.spare = take(&next, room);
  fill_roots(self.roots = take(&next, self.length), self.length);
  if (convolves) {
    self.chirp = take(&next, n);
    self.filter = take(&next, self.length);
    plan_convolution(&self);
  }
  for (size_t first = 0; first < total; first += most) {
    size_t lines = clc_at_most(most, total - first), starts[MOST_LINES];
    for (size_t line = 0; line < lines; line++)
      starts[line] = (first + line) / inner * inner * n + (first + line) % inner;
    move_lines(&self, kind, pairs, starts, lines, inner, false);
    if (convolves)
      convolve(&self, lines);
    else
      run_passes(&self.data, &self.spare, self.roots, n, lines);
    move_lines(&self, kind, pairs, starts, lines, inner, true);
  }
  return CLC_OK;
}

static size_t count_of(const clc_transform_kind *kind) {
  return kind->batches * kind->lengths[0] * kind->lengths[1] * kind->lengths[2];
}

clc_status clc_fourier(const clc_transform_kind *kind, void *pairs) {
  for (size_t axis = 0, inner = 1; axis < kind->rank; inner *= kind->lengths[axis++])
    if (axis || !kind->skips_first)
      CLC_TRY(transform_axis(kind, pairs, kind->lengths[axis], inner,
                             count_of(kind) / kind->lengths[axis]));
  return CLC_OK;
}

double clc_fourier_work(const clc_transform_kind *kind) {
  double work = 0;
  for (size_t axis = kind->skips_first; axis < kind->rank; axis++) {
    size_t n = kind->lengths[axis], length = working_length(n), radices = 0;
    for (size_t rest = length; rest > 1; rest /= radix_of(rest))
      radices += radix_of(rest);
    work += (length == n ? 4.0 : 12.0) * (double)(radices * length) / (double)n;
  }
  return work * (double)count_of(kind);
}
