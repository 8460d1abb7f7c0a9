/* Sharing a plan's loops out over a device. Each group takes a tile, which is a box of X, Y and Z.
 * In one round, each of its work-items takes one vector.
 *
 * A fold whose results alone would leave the device idle is split: several tiles share each result.
 * One with several sweeps is not, since each sweep needs the whole result of the one before. */
#include "array/codegen/plan.h"

#include "array/base/sizes.h"
#include "array/base/thresholds.h"

static bool may_split(const clc_plan *plan) {
  return plan->reduced && clc_plan_sweeps(plan) == 1;
}

static void count_tiles(clc_plan *plan) {
  clc_tiling *tiling = &plan->tiling;
  for (unsigned loop = 0; loop < 3; loop++)
    tiling->count[loop] = clc_divide_up(plan->loops.length[loop], tiling->extent[loop]);
  tiling->splits = tiling->count[CLC_Y];
  tiling->outer_tiles = tiling->count[CLC_Z];
  *(plan->loops.along ? &tiling->splits : &tiling->outer_tiles) *= tiling->count[CLC_X];
}

/* Cuts the reduced loops into about `splits` tiles, of `least` to `most` rounds each. A round takes
 * `round_x` by `round_y` elements. */
static void split(clc_plan *plan, size_t splits, size_t least, size_t most, size_t round_x,
                  size_t round_y) {
  const clc_loops *loops = &plan->loops;
  size_t across = loops->along ? clc_divide_up(loops->length[CLC_X], round_x) : 1;
  size_t down = clc_divide_up(loops->length[CLC_Y], round_y);
  size_t rounds = clc_at_most(clc_at_least(clc_divide_up(across * down, splits), least), most);
  if (loops->along) plan->tiling.extent[CLC_X] = clc_at_most(rounds, across) * round_x;
  plan->tiling.extent[CLC_Y] = clc_at_most(clc_divide_up(rounds, across), down) * round_y;
  count_tiles(plan);
}

/* A CPU: each tile has one work-item, and about CLC_CPU_TILE_WORK to do. */

/* Whether it reads a matrix of X by Y from memory. */
static bool reads_x_by_y(const clc_plan *plan) {
  const clc_loops *loops = &plan->loops;
  unsigned both = 1U << loops->axes[CLC_X][0] | 1U << loops->axes[CLC_Y][0];
  CLC_EACH_INSTR (instr, plan)
    if (loops->axis_count[CLC_Y] && instr->kind == CLC_IR_LOAD && (instr->axes & both) == both)
      return true;
  return false;
}

static void size_cpu_tile(clc_plan *plan, bool transposes, bool sums_columns) {
  const clc_loops *loops = &plan->loops;
  size_t *extent = plan->tiling.extent,
         points = CLC_CPU_TILE_WORK / clc_at_least(clc_plan_size(plan), 16);
  size_t row = clc_round_up(loops->length[CLC_X], loops->lanes), down = loops->length[CLC_Y];
  size_t width = loops->along   ? row
                 : transposes   ? CLC_CPU_TRANSPOSED_WIDTH
                 : sums_columns ? CLC_CPU_COLUMNS
                                : clc_round_up(clc_divide_up(points, down), loops->lanes);
  extent[CLC_X] = clc_at_most(width, row);
  extent[CLC_Y] = down;
  extent[CLC_Z] = clc_at_most(clc_divide_up(points, extent[CLC_X] * down), loops->length[CLC_Z]);
  /* If Z is too short to give a narrow tile enough work, the tile gets wider. */
  if (transposes && !plan->reduced)
    extent[CLC_X] *= clc_at_least(points / (extent[CLC_X] * extent[CLC_Z]), 1);
  count_tiles(plan);
}

static void tile_for_cpu(clc_plan *plan) {
  const clc_loops *loops = &plan->loops;
  clc_tiling *tiling = &plan->tiling;
  bool transposes = clc_plan_transposes(plan), sums_columns = !loops->along && reads_x_by_y(plan);
  size_cpu_tile(plan, transposes, sums_columns);

  /* Going down long rows, each row of a block is a stream of its own. The processor follows only a
   * few of those, and needs no help with them. */
  bool has_long_rows = sums_columns && loops->length[CLC_X] > 4 * (size_t)CLC_CPU_LANES;
  unsigned streams = 0, accumulators = 0;
  CLC_EACH_INSTR (instr, plan) {
    streams += instr->wide;
    accumulators += (instr->kind == CLC_IR_FOLD) + clc_instr_finds_index(instr);
  }
  tiling->block = loops->along ? 16 : has_long_rows ? 8 : 32;
  tiling->prefetches = !has_long_rows && !transposes && streams <= CLC_MOST_PREFETCHED;
  tiling->columns = CLC_CPU_TOTALS / clc_at_least(accumulators, 1);
  /* Rows of one block lose nothing between blocks, and the attempt would double their time. */
  tiling->compensates = !loops->along || !loops->axis_count[CLC_Z] || loops->axis_count[CLC_Y] ||
                        loops->length[CLC_X] > tiling->block * loops->lanes;
  tiling->fixed_shift[CLC_X] = tiling->fixed_shift[CLC_Y] = true;
  tiling->fixed_block = loops->along;
  tiling->fixed_splits = !may_split(plan);
  if (!may_split(plan)) return;

  /* The second stage is a launch, which takes as long as several tiles. So split tiles are large.
   */
  size_t cores = plan->engine->device->compute_units, outer = tiling->outer_tiles;
  size_t round = tiling->extent[CLC_Z] * (loops->along ? loops->lanes : tiling->extent[CLC_X]);
  size_t least = clc_divide_up(4 * (size_t)CLC_CPU_TILE_WORK / clc_plan_size(plan), round);
  split(plan, outer < 2 * cores ? 8 * cores / outer : 1, least, CLC_MOST_BLOCKS * tiling->block,
        loops->lanes, 1);
}

/* A GPU: a group's work-items are a box whose sides are powers of two. */

/* The exponent of the least power of two that is at least `least`, up to `most`. */
static unsigned shift_for(size_t least, size_t most) {
  unsigned shift = 0;
  while (shift < most && (size_t)1 << shift < least)
    shift++;
  return shift;
}

/* Neighbours in a square take a function's branches more alike than those in a row. */
static bool is_square(const clc_plan *plan) {
  return !plan->reduced && clc_plan_call(plan) && clc_plan_size(plan) >= CLC_BRANCHING_INSTRS &&
         plan->loops.length[CLC_Z] >= CLC_GPU_SQUARE;
}

/* What a work-item folds by itself. It waits for one load after another, so a fold that is too
 * small to fill the device is shared out more finely. */
static size_t gpu_run(const clc_plan *plan) {
  const size_t *length = plan->loops.length;
  size_t terms = length[CLC_Y] * (plan->loops.along ? length[CLC_X] : 1);
  size_t items = (size_t)plan->engine->device->compute_units * CLC_GPU_BUSY_ITEMS;
  size_t run = length[CLC_X] * length[CLC_Y] * length[CLC_Z] / plan->loops.lanes / items;
  return terms <= CLC_GPU_RUN ? CLC_GPU_RUN
                              : clc_at_most(clc_at_least(run, CLC_GPU_LEAST_RUN), CLC_GPU_RUN);
}

/* Elements along X for a round: enough for neighbours to read whole cache lines, but with so few
 * work-items for each result that all of them have a good run to fold. */
static size_t gpu_width(const clc_plan *plan) {
  const clc_loops *loops = &plan->loops;
  size_t length = loops->length[CLC_X], width = length;
  if (clc_plan_sweeps(plan) > 1) {
    width = clc_divide_up(length, CLC_GPU_LEAST_RUN);
  } else if (loops->along) {
    size_t line = clc_at_most(clc_divide_up(length, loops->lanes), CLC_GPU_LINE);
    width = clc_at_least(clc_at_least(length / gpu_run(plan), CLC_GPU_SECTOR), line);
  } else if (plan->reduced) {
    size_t items_down = clc_divide_up(loops->length[CLC_Y], gpu_run(plan));
    width = clc_at_least(plan->tiling.group_size * loops->lanes / items_down,
                         gpu_run(plan) < CLC_GPU_RUN ? CLC_GPU_LINE : CLC_GPU_COLUMNS);
  }
  if (is_square(plan)) width = CLC_GPU_SQUARE;
  return clc_at_most(clc_plan_transposes(plan) ? clc_at_most(width, CLC_GPU_LINE) : width, length);
}

/* It grows for a long row, and shrinks until the totals of its folds fit in local memory. */
static void size_group(clc_plan *plan) {
  const clc_loops *loops = &plan->loops;
  size_t *size = &plan->tiling.group_size, item_bytes = 0;
  if (clc_plan_call(plan) && clc_plan_size(plan) >= CLC_BRANCHING_INSTRS)
    *size = clc_at_most(*size, CLC_GPU_BRANCHING_GROUP);
  while (clc_plan_sweeps(plan) > 1 && plan->engine->ptx && *size * loops->lanes < gpu_width(plan) &&
         *size < CLC_GPU_LARGEST_GROUP)
    *size *= 2;
  CLC_EACH_INSTR (instr, plan)
    if (instr->kind == CLC_IR_FOLD)
      item_bytes +=
          clc_dtypes[plan->instrs[instr->inputs[0]].type].size + 8 * clc_instr_finds_index(instr);
  if (!loops->along) item_bytes *= loops->lanes;
  while (*size > 1 && *size * item_bytes + 64 > plan->engine->device->local_mem_size)
    *size /= 2;
}

/* X, Y and Z take in turn as many work-items as they can use. Any that are left go to X if it has
 * more elements for them, and else to Y. */
static void shape_group(clc_plan *plan) {
  const clc_loops *loops = &plan->loops;
  clc_tiling *tiling = &plan->tiling;
  size_t left = shift_for(tiling->group_size, 31), *shift = tiling->shift;
  left -= shift[CLC_X] = shift_for(clc_divide_up(gpu_width(plan), loops->lanes), left);
  left -= shift[CLC_Y] =
      shift_for(clc_divide_up(loops->length[CLC_Y], loops->along ? 1 : gpu_run(plan)), left);
  unsigned shift_z = shift_for(loops->length[CLC_Z], left);
  bool x_has_more = (size_t)loops->lanes << shift[CLC_X] < loops->length[CLC_X];
  shift[x_has_more || !loops->axis_count[CLC_Y] ? CLC_X : CLC_Y] += left - shift_z;

  size_t round_x = (size_t)loops->lanes << shift[CLC_X];
  tiling->extent[CLC_X] = loops->along ? clc_round_up(loops->length[CLC_X], round_x) : round_x;
  tiling->extent[CLC_Y] = loops->length[CLC_Y];
  tiling->extent[CLC_Z] = (size_t)1 << shift_z;
  count_tiles(plan);
  tiling->is_one_round[CLC_X] = tiling->is_one_round[CLC_Z] = !plan->reduced;
  /* A short call has no lanes, over which finding the tile would be shared. */
  if (!plan->reduced && clc_plan_call(plan) && clc_plan_size(plan) < CLC_BRANCHING_INSTRS &&
      tiling->outer_tiles >= (size_t)CLC_GPU_SPARE_TILES * plan->engine->device->compute_units) {
    unsigned loop = loops->axis_count[CLC_Z] ? CLC_Z : CLC_X;
    tiling->extent[loop] *= CLC_GPU_LANES;
    tiling->is_one_round[loop] = false;
    count_tiles(plan);
  }
}

/* The instructions that a fold repeats for each term. */
static unsigned body_size(const clc_plan *plan) {
  unsigned body = 0;
  CLC_EACH_INSTR (instr, plan)
    body += instr->kind > CLC_IR_AXIS && instr->axes & plan->reduced;
  return body;
}

/* How many groups of a fold to give each compute unit. A light fold is fastest if they all start at
 * once. Eight groups do so if a work-item needs at most 32 registers, which is true of the fold of
 * a whole array, and six if it needs 40, as one with a single load does. Four leave it 64, and are
 * fastest for a longer plan with a light loop, such as a mean. Others get more, for balance. */
static size_t groups_per_unit(const clc_plan *plan) {
  size_t outer = plan->tiling.outer_tiles, loads = 0;
  CLC_EACH_INSTR (instr, plan)
    loads += instr->kind == CLC_IR_LOAD;
  bool has_few_tiles = outer <= plan->engine->device->compute_units;
  if (clc_plan_size(plan) > CLC_LIGHT_INSTRS)
    return has_few_tiles && body_size(plan) <= CLC_LIGHT_INSTRS ? 4 : 16;
  if (plan->loops.along && outer == 1) return 8;
  if (loads == 1 && has_few_tiles) return 6;
  return plan->loops.along ? 16 : 8;
}

/* A GPU needs several loads in flight from each work-item, which a long body has anyway. */
static unsigned gpu_unroll(const clc_plan *plan) {
  unsigned body = body_size(plan);
  return !may_split(plan) || body > CLC_LIGHT_INSTRS ? 1 : body > CLC_LIGHT_INSTRS / 2 ? 2 : 4;
}

static void tile_for_gpu(clc_plan *plan) {
  const clc_engine *engine = plan->engine;
  const clc_loops *loops = &plan->loops;
  clc_tiling *tiling = &plan->tiling;
  size_group(plan);
  shape_group(plan);
  tiling->block = loops->along ? 16 : 32;
  tiling->unroll = gpu_unroll(plan);

  bool has_y = loops->axis_count[CLC_Y], has_z = loops->axis_count[CLC_Z];
  size_t round_x = (size_t)loops->lanes << tiling->shift[CLC_X],
         rounds = tiling->extent[CLC_X] / round_x;
  /* Only on NVIDIA does a group keep the size that it asks for, and so its number of rounds. */
  if (engine->ptx && loops->along && loops->lanes > 1 && has_z && !has_y &&
      rounds <= CLC_GPU_LEAST_RUN && clc_plan_size(plan) <= CLC_MOST_REGISTER_ROW_INSTRS)
    tiling->register_rounds = (unsigned)rounds;
  /* With no lanes to mask, it needs fewer registers. A single row keeps one kernel for all lengths.
   */
  tiling->whole_rows =
      loops->along && loops->adjacent && has_z && loops->length[CLC_X] % loops->lanes == 0;

  if (may_split(plan)) {
    size_t groups = engine->device->compute_units * groups_per_unit(plan);
    split(plan, clc_at_least(groups / tiling->outer_tiles, 1),
          loops->along ? CLC_GPU_LEAST_RUN : gpu_run(plan),
          clc_at_most(CLC_MOST_BLOCKS * tiling->block, engine->longest_run / 4), round_x,
          (size_t)1 << tiling->shift[CLC_Y]);
  }
  tiling->fixed_shift[CLC_X] =
      (!has_y && !has_z) || tiling->register_rounds ||
      (is_square(plan) && (size_t)1 << tiling->shift[CLC_X] == CLC_GPU_SQUARE);
  tiling->fixed_shift[CLC_Y] = !has_y;
  tiling->fixed_block = true;
  tiling->fixed_splits = tiling->splits == 1;
}

void clc_plan_tile(clc_plan *plan) {
  plan->tiling = (clc_tiling){
      .group_size = plan->engine->group_size, .unroll = 1, .columns = 1, .compensates = true};
  (plan->engine->cpu_shaped ? tile_for_cpu : tile_for_gpu)(plan);
  clc_tiling *tiling = &plan->tiling;
  size_t columns = plan->loops.along ? 1 : tiling->count[CLC_X] * tiling->extent[CLC_X];
  if (tiling->splits > 1) tiling->region = plan->loops.length[CLC_Z] * tiling->splits * columns;
}
