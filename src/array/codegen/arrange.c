/* Laying a plan out over a device: which axis the lanes go along, and what each group takes. */
#include "array/codegen/plan.h"

#include "array/base/sizes.h"

#include <math.h>
#include <stdlib.h>

enum {
  CPU_LANES = 16,
  GPU_LANES = 4,
  MOST_STEPS_IN_LANES = 112, /* on a GPU, where more would not fit the registers */
  CPU_WORK = 1 << 18,        /* steps times elements, of a tile */
  CPU_CROSSWISE_WIDTH = 16,
  MOST_PREFETCHED = 10,
  CPU_COLUMNS = 4096, /* whose totals stay in the cache while it goes down their rows */
  GPU_LINE = 32,      /* elements that neighbours should read together */
  GPU_SECTOR = 8,     /* and the fewest */
  GPU_ROW_WIDTH = 256,
  GPU_RUN = 16,      /* elements for a work-item of a fold */
  GPU_LEAST_RUN = 4, /* vectors, below which more groups do not pay */
  GPU_LARGEST_GROUP = 1024,
  LIGHT_STEPS = 16,
  MOST_HELD_STEPS = 64,
  MOST_BLOCKS =
      4096 /* that one work-item sums: what rounding loses is kept, but not its rounding */
};

static bool has_axis(const clc_plan *plan, unsigned axis) {
  return plan->steps[axis].kind == CLC_STEP_AXIS;
}

static bool is_reduced(const clc_plan *plan, unsigned axis) {
  return plan->reduced >> axis & 1;
}

/* Returns how many are left. */
static unsigned drop_unused(clc_plan *plan) {
  bool used[CLC_MAX_STEPS] = {0};
  unsigned count = 0, folds = 0;
  for (unsigned i = plan->step_count; i-- > CLC_MAX_RANK;) {
    clc_step *step = &plan->steps[i];
    if (!used[i] && step->kind != CLC_STEP_STORE) {
      *step = (clc_step){CLC_STEP_UNUSED};
      continue;
    }
    clc_step_mark_needs(step, used);
    count++;
    folds += step->kind == CLC_STEP_FOLD;
  }
  if (!folds) plan->reduced = 0;
  return count;
}

bool clc_plan_axes_merge(const clc_plan *plan, unsigned a, unsigned b) {
  if (a == b || !has_axis(plan, a) || !has_axis(plan, b) ||
      is_reduced(plan, a) != is_reduced(plan, b))
    return false;
  if (plan->keeps_last && (b + 1 == plan->rank || b < a)) return false;
  CLC_EACH_STEP (step, plan)
    if (clc_position_stride(&step->position, a) !=
        clc_position_stride(&step->position, b) * (int64_t)plan->steps[b].length)
      return false;
  return true;
}

/* Axis `b` comes to stand for both. */
static void merge(clc_plan *plan, unsigned a, unsigned b) {
  clc_step *outer = &plan->steps[a];
  plan->steps[b].length *= outer->length;
  CLC_EACH_STEP (step, plan)
    clc_position_add_term(&step->position, (clc_term){-clc_position_stride(&step->position, a),
                                                      (int64_t)outer->length, a});
  *outer = (clc_step){CLC_STEP_UNUSED};
}

static void merge_axes(clc_plan *plan) {
  for (bool merged = true; merged;) {
    merged = false;
    for (unsigned a = 0; a < plan->rank; a++)
      for (unsigned b = 0; b < plan->rank; b++)
        if (clc_plan_axes_merge(plan, a, b)) merge(plan, a, b), merged = true;
  }
  for (unsigned i = 0; i < plan->step_count; i++)
    clc_plan_derive(plan, i);
}

/* How far an access moves for a step along the axis: 0 for not at all, -1 for unevenly. A roll or a
 * join moves as its argument does, except at the seam, which sets `*has_seam`. */
static int64_t stride_along(const clc_plan *plan, const clc_position *at, unsigned axis,
                            bool *has_seam) {
  int64_t stride = 0;
  for (const clc_term *term = at->terms; term < at->terms + at->count; term++) {
    const clc_step *variable = &plan->steps[term->variable];
    if (!(variable->axes >> axis & 1)) continue;
    if (stride || variable->kind == CLC_STEP_LOOKUP) return -1;
    stride = llabs(term->stride);
    if (variable->kind == CLC_STEP_AXIS) continue;
    *has_seam = true;
    if (stride_along(plan, &variable->position, axis, has_seam) != 1) return -1;
  }
  return stride;
}

bool clc_plan_is_consecutive(const clc_plan *plan, const clc_position *at, unsigned axis) {
  const clc_step *found = NULL;
  for (const clc_term *term = at->terms; term < at->terms + at->count; term++) {
    if (!(plan->steps[term->variable].axes >> axis & 1)) continue;
    if (found || term->stride != 1) return false;
    found = &plan->steps[term->variable];
  }
  return found &&
         (found->kind == CLC_STEP_AXIS || clc_plan_is_consecutive(plan, &found->position, axis));
}

static double span(const clc_plan *plan, unsigned axes) {
  double product = 1;
  for (unsigned axis = 0; axis < plan->rank; axis++)
    if (axes >> axis & 1 && has_axis(plan, axis)) product *= (double)plan->steps[axis].length;
  return product;
}

/* The instructions that the whole plan takes with its lanes along `x`. A step is taken in the
 * outermost loop that has all its axes. */
static double cost_along(const clc_plan *plan, unsigned x, unsigned lanes) {
  bool cpu = plan->engine->cpu_shaped, along = is_reduced(plan, x);
  unsigned y = plan->reduced & ~(1U << x);
  double vectors = (double)clc_divide_up(plan->steps[x].length, lanes);
  double outer = span(plan, ~plan->reduced & ~(1U << x)), all = outer * vectors * span(plan, y);
  double cost = along ? outer * 12 : 0;
  CLC_EACH_STEP (step, plan) {
    if (step->kind <= CLC_STEP_AXIS) continue;
    bool on_x = step->axes >> x & 1, on_y = step->axes & y, has_seam = false;
    double trips = (along ? on_x : on_y) ? all
                   : on_x                ? outer * vectors
                   : on_y                ? all / vectors
                                         : outer;
    int64_t stride =
        clc_step_is_access(step) ? stride_along(plan, &step->position, x, &has_seam) : 0;
    bool gathers = (stride != 0 && stride != 1) || (cpu && has_seam && y && !along);
    double each = !gathers ? 1 : cpu ? 16 : 8;
    cost += trips * (step->kind == CLC_STEP_STORE ? 1.5 * each : each);
  }
  return cost;
}

/* Several passes go along a reduced axis. */
static int choose_x(const clc_plan *plan, bool repeats, double *least) {
  int best = -1;
  *least = INFINITY;
  for (unsigned axis = plan->rank; axis--;) {
    if (!has_axis(plan, axis) || (repeats && !is_reduced(plan, axis))) continue;
    if (plan->keeps_last) return (int)axis;
    double cost = cost_along(plan, axis, plan->engine->cpu_shaped ? CPU_LANES : GPU_LANES);
    if (cost < 0.9 * *least) *least = cost, best = (int)axis;
  }
  return best;
}

double clc_plan_cost(const clc_plan *plan, bool repeats) {
  double cost = 0;
  choose_x(plan, repeats, &cost);
  return cost;
}

/* The shortest step that an access takes along the axis. */
static int64_t closeness(const clc_plan *plan, unsigned axis) {
  int64_t least = INT64_MAX;
  CLC_EACH_STEP (step, plan) {
    bool has_seam = false;
    if (!clc_step_is_access(step) || !(step->axes & ~(1U << axis))) continue;
    int64_t stride = stride_along(plan, &step->position, axis, &has_seam);
    if (stride > 0 && stride < least) least = stride;
  }
  return least;
}

static void assign_axes(clc_plan *plan, int x) {
  clc_tiling *tiling = &plan->tiling;
  for (unsigned axis = plan->rank; axis--;) {
    if (!has_axis(plan, axis)) continue;
    unsigned role = (int)axis == x ? CLC_X : is_reduced(plan, axis) ? CLC_Y : CLC_Z;
    unsigned *axes = tiling->axes[role], at = tiling->axis_count[role]++;
    for (; at && !plan->keeps_last && closeness(plan, axes[at - 1]) > closeness(plan, axis); at--)
      axes[at] = axes[at - 1];
    axes[at] = axis;
    tiling->length[role] *= plan->steps[axis].length;
  }
  tiling->along = x >= 0 && is_reduced(plan, (unsigned)x);
}

/* Whether something is read or written across its rows in the innermost loop. */
static bool is_crosswise(const clc_plan *plan) {
  const clc_tiling *tiling = &plan->tiling;
  unsigned next = tiling->axis_count[CLC_Y] ? CLC_Y : CLC_Z;
  if (!tiling->axis_count[next]) return false;
  CLC_EACH_STEP (step, plan) {
    bool has_seam = false;
    if (!clc_step_is_access(step)) continue;
    int64_t near = stride_along(plan, &step->position, tiling->axes[next][0], &has_seam);
    if (near > 0 && near < stride_along(plan, &step->position, tiling->axes[CLC_X][0], &has_seam))
      return true;
  }
  return false;
}

/* Whether each vector of an access that steps by one along X starts at a multiple of the lanes. */
static bool is_aligned(const clc_plan *plan, const clc_step *step, unsigned x) {
  int64_t bits = step->position.offset + (step->from_origin ? plan->entries[step->slot].origin : 0);
  for (unsigned i = 0; i < step->position.count; i++)
    if (step->position.terms[i].variable != x) bits |= step->position.terms[i].stride;
  return bits % plan->tiling.lanes == 0;
}

/* A CPU reads whole vectors even past the end of an array, for which its storage leaves room. */
static void choose_access(clc_plan *plan, int x) {
  const clc_engine *engine = plan->engine;
  bool takes_seams =
      engine->cpu_shaped && !plan->keeps_last && (!plan->reduced || plan->tiling.along);
  bool any_wide = false, any_hampered = false;
  CLC_EACH_STEP (step, plan) {
    if (x < 0 || !clc_plan_is_consecutive(plan, &step->position, (unsigned)x)) continue;
    bool is_even = clc_position_stride(&step->position, (unsigned)x) == 1;
    plan->tiling.seams |= takes_seams && clc_step_is_variable(step);
    if (!clc_step_is_access(step)) continue;
    if (engine->cpu_shaped)
      step->wide =
          (is_even || takes_seams) &&
          clc_buffer_has_slack(engine->context, clc_array_bytes(plan->entries[step->slot].node));
    else
      step->wide = is_even && is_aligned(plan, step, (unsigned)x);
    any_wide |= step->wide;
    any_hampered |= !step->wide && clc_dtypes[step->type].size > 1;
  }
  plan->tiling.adjacent = engine->cpu_shaped || plan->keeps_last || (any_wide && !any_hampered);
  CLC_EACH_STEP (step, plan)
    step->wide &= plan->tiling.adjacent && plan->tiling.lanes > 1;
}

static size_t tiles(const clc_tiling *tiling, unsigned role) {
  return clc_divide_up(tiling->length[role], tiling->extent[role]);
}

/* Cuts the reduced axes into about `splits` parts, of at least `least` and at most `most` rounds
 * for a work-item. `unit` is what the work-items of a group take in one round. */
static void split(clc_tiling *tiling, size_t splits, size_t least, size_t most,
                  const size_t unit[2]) {
  size_t across = tiling->along ? clc_divide_up(tiling->length[CLC_X], unit[CLC_X]) : 1;
  size_t down = clc_divide_up(tiling->length[CLC_Y], unit[CLC_Y]);
  size_t rounds = clc_at_most(clc_at_least(clc_divide_up(across * down, splits), least), most);
  if (tiling->along) tiling->extent[CLC_X] = clc_at_most(rounds, across) * unit[CLC_X];
  tiling->extent[CLC_Y] = clc_at_most(clc_divide_up(rounds, across), down) * unit[CLC_Y];
}

static void tile_for_cpu(clc_plan *plan, unsigned steps) {
  clc_tiling *tiling = &plan->tiling;
  size_t *extent = tiling->extent, units = plan->engine->device->compute_units;
  size_t volume = CPU_WORK / clc_at_least(steps, 16),
         row = clc_round_up(tiling->length[CLC_X], tiling->lanes);
  size_t down = tiling->length[CLC_Y];
  bool crosswise = is_crosswise(plan), streams = false;
  CLC_EACH_STEP (step, plan)
    streams |= tiling->axis_count[CLC_Y] && step->kind == CLC_STEP_LOAD &&
               step->axes >> tiling->axes[CLC_X][0] & 1 && step->axes >> tiling->axes[CLC_Y][0] & 1;

  /* Down Y, each row of a block is a stream for the prefetcher to follow. */
  bool strides_down = !tiling->along && streams && row > 4 * (size_t)CPU_LANES;
  tiling->block = tiling->along ? 16 : strides_down ? 8 : 32;
  unsigned accesses = 0;
  CLC_EACH_STEP (step, plan)
    accesses += step->wide;
  tiling->looks_ahead = !strides_down && !crosswise && accesses <= MOST_PREFETCHED;
  size_t width = tiling->along ? row
                 : crosswise   ? CPU_CROSSWISE_WIDTH
                 : streams     ? CPU_COLUMNS
                               : clc_round_up(clc_divide_up(volume, down), tiling->lanes);
  extent[CLC_X] = clc_at_most(width, row);
  extent[CLC_Y] = down;
  extent[CLC_Z] = clc_at_most(clc_divide_up(volume, extent[CLC_X] * down), tiling->length[CLC_Z]);
  if (crosswise && !plan->reduced)
    extent[CLC_X] *= clc_at_least(volume / (extent[CLC_X] * extent[CLC_Z]), 1);
  if (!plan->reduced || clc_plan_passes(plan) > 1) return;

  /* Splitting takes a second launch, which is as long as a tile's work many times over. */
  size_t outer = tiles(tiling, CLC_Z) * (tiling->along ? 1 : tiles(tiling, CLC_X));
  size_t each_round = extent[CLC_Z] * (tiling->along ? tiling->lanes : extent[CLC_X]);
  split(tiling, outer < 2 * units ? 8 * units / outer : 1,
        clc_divide_up(4 * (size_t)CPU_WORK / clc_at_least(steps, 1), each_round),
        (size_t)MOST_BLOCKS * tiling->block, (size_t[]){tiling->lanes, 1});
}

/* The exponent of the least power of two that is at least `least`, up to `most`. */
static unsigned shift_for(size_t least, unsigned most) {
  unsigned shift = 0;
  while (shift < most && (size_t)1 << shift < least)
    shift++;
  return shift;
}

/* Elements along X for a group: wide enough for neighbours to read whole cache lines, and no more
 * work-items to one result than can each be given a good run. */
static size_t gpu_width(const clc_plan *plan) {
  const clc_tiling *tiling = &plan->tiling;
  size_t length = tiling->length[CLC_X], width = length;
  if (clc_plan_passes(plan) > 1)
    width = clc_divide_up(length, GPU_LEAST_RUN);
  else if (tiling->along)
    width = clc_at_least(clc_at_least(length / GPU_RUN, GPU_SECTOR),
                         clc_at_most(clc_divide_up(length, tiling->lanes), GPU_LINE));
  else if (plan->reduced)
    width = clc_at_least(tiling->group_size * tiling->lanes /
                             clc_divide_up(tiling->length[CLC_Y], GPU_RUN),
                         GPU_ROW_WIDTH);
  return clc_at_most(is_crosswise(plan) ? clc_at_most(width, GPU_LINE) : width, length);
}

static void size_group(clc_plan *plan) {
  clc_tiling *tiling = &plan->tiling;
  const clc_device *device = plan->engine->device;
  /* A long row gets a large group, so that few rows compete for the cache at once. */
  while (clc_plan_passes(plan) > 1 && plan->engine->ptx &&
         tiling->group_size * tiling->lanes < gpu_width(plan) &&
         tiling->group_size < GPU_LARGEST_GROUP)
    tiling->group_size *= 2;
  size_t each = 0;
  CLC_EACH_STEP (step, plan)
    if (step->kind == CLC_STEP_FOLD)
      each +=
          (clc_dtypes[plan->steps[step->inputs[0]].type].size + (step->input_count > 2 ? 8 : 0)) *
          (size_t)(tiling->along ? 1 : tiling->lanes);
  while (tiling->group_size > 1 && tiling->group_size * each + 64 > device->local_mem_size)
    tiling->group_size /= 2;
}

/* How many groups of a fold fill a compute unit. A light one does best if all start at once: eight
 * do so in 32 registers, which only the fold of a whole array keeps to, and six in 40. */
static size_t groups_to_fill(const clc_plan *plan, unsigned steps, size_t outer) {
  unsigned loads = 0;
  CLC_EACH_STEP (step, plan)
    loads += step->kind == CLC_STEP_LOAD;
  if (steps > LIGHT_STEPS) return 16;
  if (plan->tiling.along && outer == 1) return 8;
  if (loads == 1 && outer <= plan->engine->device->compute_units) return 6;
  return plan->tiling.along ? 16 : 8;
}

static void tile_for_gpu(clc_plan *plan, unsigned steps) {
  clc_tiling *tiling = &plan->tiling;
  size_group(plan);
  unsigned all = shift_for(tiling->group_size, 31), *shift = tiling->shift;
  shift[CLC_X] = shift_for(clc_divide_up(gpu_width(plan), tiling->lanes), all);
  shift[CLC_Y] = shift_for(clc_divide_up(tiling->length[CLC_Y], tiling->along ? 1 : GPU_RUN),
                           all - shift[CLC_X]);
  unsigned left = all - shift[CLC_X] - shift[CLC_Y],
           shift_z = shift_for(tiling->length[CLC_Z], left);
  bool x_has_more = (size_t)tiling->lanes << shift[CLC_X] < tiling->length[CLC_X];
  shift[x_has_more || !tiling->axis_count[CLC_Y] ? CLC_X : CLC_Y] += left - shift_z;

  const size_t unit[] = {(size_t)tiling->lanes << shift[CLC_X], (size_t)1 << shift[CLC_Y]};
  tiling->block = tiling->along ? 16 : 32;
  tiling->extent[CLC_X] =
      tiling->along ? clc_round_up(tiling->length[CLC_X], unit[CLC_X]) : unit[CLC_X];
  tiling->extent[CLC_Y] = tiling->length[CLC_Y];
  tiling->extent[CLC_Z] = (size_t)1 << shift_z;
  /* The rounds are fixed only on NVIDIA, where a group keeps the size that it asks for. */
  size_t rounds = tiling->extent[CLC_X] / unit[CLC_X];
  if (tiling->along && plan->engine->ptx && tiling->lanes > 1 && !tiling->axis_count[CLC_Y] &&
      rounds <= GPU_LEAST_RUN && steps <= MOST_HELD_STEPS && tiling->axis_count[CLC_Z])
    tiling->held_rounds = (unsigned)rounds;
  if (!plan->reduced || clc_plan_passes(plan) > 1) return;

  /* Work-items take longer runs until there are just enough groups to fill the device. */
  size_t outer = tiles(tiling, CLC_Z) * (tiling->along ? 1 : tiles(tiling, CLC_X));
  size_t wanted = plan->engine->device->compute_units * groups_to_fill(plan, steps, outer);
  split(tiling, clc_at_least(wanted / outer, 1), tiling->along ? GPU_LEAST_RUN : GPU_RUN,
        clc_at_most((size_t)MOST_BLOCKS * tiling->block, plan->engine->longest_run / 4), unit);
}

void clc_plan_arrange(clc_plan *plan) {
  const clc_engine *engine = plan->engine;
  unsigned steps = drop_unused(plan);
  merge_axes(plan);
  unsigned lanes = engine->cpu_shaped && !plan->keeps_last ? CPU_LANES
                   : steps > MOST_STEPS_IN_LANES           ? 1
                                                           : GPU_LANES;
  plan->tiling =
      (clc_tiling){.length = {1, 1, 1}, .lanes = lanes, .group_size = engine->group_size};
  double cost = 0;
  int x = choose_x(plan, clc_plan_passes(plan) > 1, &cost);
  assign_axes(plan, x);
  choose_access(plan, x);
  (engine->cpu_shaped ? tile_for_cpu : tile_for_gpu)(plan, steps);
}
