/* What along.cl and across.cl share. For each sweep, folds.c defines ACCUMULATORS(F, with), which applies
 * the macro F to the name, the type and the first value of each accumulator; and COMBINE(a, b), which
 * combines two sets of them, known by their prefixes. Here ALL stands for the former.
 *
 * A work-item combines short blocks first. It adds the blocks of a sum of floats so that what
 * rounding loses is kept, and so the error does not grow with the length. */

#define DECLARE(name, T, start, prefix) VECTOR(T) prefix##name = start;
#define DECLARE_TOTAL(name, T, start, _) VECTOR(T) total_##name = start, lost_##name = 0;

/* Knuth's two-sum. */
#define ADD_COMPENSATED(T, name)                                                                       \
  {                                                                                                \
    const VECTOR(T) sum = total_##name + block_##name, share = sum - total_##name;                 \
    lost_##name += (total_##name - (sum - share)) + (block_##name - share);                        \
    total_##name = sum;                                                                            \
  }
#define ADD_LOST(name) total_##name = lost_##name == lost_##name ? total_##name + lost_##name : total_##name;

/* The first NaN wins, then the best value, then the lowest index. The masks are converted to the
 * size of the values, and of the indices. */
#define KEEP_BETTER(a_value, a_index, b_value, b_index, better, M, as_values, as_indices)               \
  {                                                                                                \
    const VECTOR(M) a_nan = a_value != a_value, b_nan = b_value != b_value;                        \
    const VECTOR(M) tie = (a_value == b_value) | (a_nan & b_nan);                                  \
    const VECTOR(M) wins = tie ? as_values(b_index < a_index) : b_nan | (b_value better a_value);  \
    a_value = wins ? b_value : a_value;                                                            \
    a_index = as_indices(wins) ? b_index : a_index;                                                \
  }

/* After COMBINE_LANES, every lane has the total of them all. */
#define SPLIT_LANES(name, T, start, _)                                                             \
  const VECTOR(T) other_##name = (VECTOR(T))(total_##name.odd, total_##name.odd);                  \
  total_##name = (VECTOR(T))(total_##name.even, total_##name.even);
#define HALVE_LANES(name, T, start, _)                                                             \
  const VECTOR(T) other_##name = (VECTOR(T))(total_##name.hi, total_##name.hi);                    \
  total_##name = (VECTOR(T))(total_##name.lo, total_##name.lo);
#if LANES == 1
#define COMBINE_LANES(ALL, COMBINE)
#else
#define COMBINE_LANES(ALL, COMBINE)                                                               \
  do {                                                                                             \
    ALL(HALVE_LANES, ) COMBINE(total_, other_)                                                    \
    _Pragma("unroll") for (int left = LANES / 2; left > 1; left /= 2) {                            \
      ALL(SPLIT_LANES, ) COMBINE(total_, other_)                                                  \
    }                                                                                              \
  } while (0)
#endif

/* Along X, one lane is then enough to pass on. */
#if ALONG
#define PASSED(T) T
#define PASS_ON(value) FIRST(value)
#else
#define PASSED(T) VECTOR(T)
#define PASS_ON(value) (value)
#endif

#if CPU_SHAPED
#define SHARED(name, T, start, _)
#define COMBINE_ITEMS(ALL, COMBINE, low, high)
#else
#define SHARED(name, T, start, _) local PASSED(T) shared_##name[GROUP];
#define SHARE(name, T, start, _) shared_##name[ITEM] = PASS_ON(total_##name);
#define TAKE_FIRST(name, T, start, at) total_##name = (VECTOR(T))shared_##name[at];
#define TAKE_OTHER(name, T, start, at) const VECTOR(T) other_##name = (VECTOR(T))shared_##name[at];

#if PTX && ALONG
#define SHUFFLE(name, T, start, lane)                                                              \
  union { T value; uint words[2]; } bits_##name = {FIRST(total_##name)};                           \
  bits_##name.words[0] = shuffle_from(bits_##name.words[0], lane);                                 \
  if (sizeof(T) == 8) bits_##name.words[1] = shuffle_from(bits_##name.words[1], lane);             \
  const VECTOR(T) other_##name = (VECTOR(T))bits_##name.value;
#define IN_WARPS(ALL, COMBINE, bit, high)                                                         \
  for (; bit < LESSER(high, 5); bit++) {                                                           \
    ALL(SHUFFLE, (ITEM ^ 1 << bit) % WARP) COMBINE(total_, other_)                                \
  }
#else
#define IN_WARPS(ALL, COMBINE, bit, high)
#endif

/* Work-items whose numbers differ only in bits `low` to `high` come to have the same totals. */
#define COMBINE_ITEMS(ALL, COMBINE, low, high)                                                    \
  {                                                                                                \
    int bit = low;                                                                                 \
    IN_WARPS(ALL, COMBINE, bit, high)                                                             \
    for (; bit < high; bit += 4) {                                                                 \
      const int count = 1 << LESSER(high - bit, 4), first = ITEM & ~((count - 1) << bit);          \
      ALL(SHARE, )                                                                               \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                \
      ALL(TAKE_FIRST, first)                                                                     \
      _Pragma("unroll 1") for (int i = 1; i < count; i++) {                                        \
        ALL(TAKE_OTHER, first + (i << bit)) COMBINE(total_, other_)                               \
      }                                                                                            \
      barrier(CLK_LOCAL_MEM_FENCE);                                                                \
    }                                                                                              \
  }
#endif

/* A fold that is split leaves its totals in `partials`, each accumulator in a region of its own, and then
 * has a second stage: in a second launch, or on NVIDIA in the last group to get there. */
#define PARTIAL(name, T, at)                                                                       \
  (((volatile global PASSED(T) *)(partials + (size_t)REGION_##name * REGION_SIZE))[at])
#define PUT_PARTIAL(name, T, start, at) PARTIAL(name, T, at) = PASS_ON(total_##name);
#define GET_PARTIAL(name, T, start, at) const VECTOR(T) block_##name = (VECTOR(T))PARTIAL(name, T, at);

#if PTX
#define STAGES local uint seen; for (;; stage = 1)
#define END_STAGE                                                                                  \
  if (stage || SPLITS == 1 || !is_last_group(tickets + outer, SPLITS, &seen)) break;
#else
#define STAGES
#define END_STAGE
#endif
