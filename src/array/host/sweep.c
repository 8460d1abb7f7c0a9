#include "array/host/sweep.h"

#include "array/base/sizes.h"
#include "array/host/expression.h"
#include "core/base/system.h"

enum {
  SHORT_ROW = 8,      /* a vector is mostly wasted on one */
  FOLDED_WIDTH = 128, /* of a block whose rows are combined, so that it has several */
  SPARE_BLOCKS = 3,   /* for a fold */
  SCRATCH_BYTES = 1 << 19
};

typedef struct {
  _Alignas(64) char scratch[SCRATCH_BYTES];
  clc_expression expression;
} workspace;

typedef struct {
  clc_expression *expression;
  clc_host_instr *result;
  clc_source target;
  unsigned rank; /* at least 2; the last two axes are those of a block */
  size_t dims[CLC_MAX_RANK], index[CLC_MAX_RANK];
  size_t most_rows, most_width, rows, width;
  char *free; /* the next scratch memory */
} sweep;

// NOLINTBEGIN(bugprone-macro-parentheses): `instr` is declared
#define EACH_INSTR(instr, self)                                                                    \
  for (clc_host_instr *instr = (self)->expression->instrs; instr <= (self)->result; instr++)
// NOLINTEND(bugprone-macro-parentheses)

static size_t padded(size_t width) {
  return clc_round_up(width, CLC_HOST_LANES);
}

static clc_status begin(sweep *self, const clc_array *value, const clc_shape *shape) {
  clc_engine *engine = value->engine;
  if (!engine->host_scratch) {
    engine->host_scratch = CLC_TRY_ALLOC(clc_system_allocate(64, sizeof(workspace)));
  }
  workspace *room = engine->host_scratch;
  self->free = room->scratch;
  self->expression = &room->expression;
  room->expression.shape = *shape;
  room->expression.count = 0;
  self->result = &room->expression.instrs[clc_expression_add(&room->expression, value)];
  return CLC_OK;
}

/* Choosing the axes */

static bool continues(const clc_source *source, unsigned outer, unsigned inner, size_t length) {
  return source->layout.strides[outer] == source->layout.strides[inner] * (int64_t)length;
}

static void move_axes(clc_source *source, const unsigned *from, unsigned rank) {
  clc_layout old = source->layout;
  for (unsigned axis = 0; axis < rank; axis++)
    source->layout.strides[axis] = from[axis] < CLC_MAX_RANK ? old.strides[from[axis]] : 0;
}

/* Joins the axes that everything steps through evenly, and makes sure that the last is long. */
static void choose_axes(sweep *self) {
  const clc_shape *shape = &self->expression->shape;
  unsigned from[CLC_MAX_RANK], rank = 0, longest = 0;
  for (unsigned axis = 0; axis < shape->rank; axis++) {
    size_t length = shape->dims[axis];
    if (length == 1) continue;
    bool joins = rank && continues(&self->target, from[rank - 1], axis, length);
    EACH_INSTR(instr, self)
    joins = joins && (instr->loop || continues(&instr->source, from[rank - 1], axis, length));
    if (!joins) self->dims[rank++] = 1;
    self->dims[rank - 1] *= length;
    from[rank - 1] = axis;
    if (self->dims[rank - 1] >= self->dims[longest]) longest = rank - 1;
  }
  if (rank && self->dims[rank - 1] < SHORT_ROW) {
    size_t length = self->dims[longest];
    unsigned axis = from[longest];
    self->dims[longest] = self->dims[rank - 1], from[longest] = from[rank - 1];
    self->dims[rank - 1] = length, from[rank - 1] = axis;
  }
  for (; rank < 2; rank++) {
    if (rank) self->dims[1] = self->dims[0], from[1] = from[0];
    self->dims[0] = 1, from[0] = CLC_MAX_RANK;
  }
  self->rank = rank;
  move_axes(&self->target, from, rank);
  EACH_INSTR(instr, self)
  if (!instr->loop) move_axes(&instr->source, from, rank);
}

static int64_t row_stride(const sweep *self, const clc_source *source) {
  return source->layout.strides[self->rank - 2];
}

static int64_t column_stride(const sweep *self, const clc_source *source) {
  return source->layout.strides[self->rank - 1];
}

static clc_rows take_block(sweep *self, unsigned size) {
  clc_rows rows = {self->free, (ptrdiff_t)(padded(self->most_width) * size)};
  self->free += clc_round_up(self->most_rows * (size_t)rows.step, 64) + CLC_ELEMENTS_SLACK;
  return rows;
}

static void choose_block(sweep *self, size_t most_width) {
  size_t bytes = SPARE_BLOCKS * sizeof(double), count = SPARE_BLOCKS;
  EACH_INSTR(instr, self)
  bytes += instr->size, count++;
  size_t room = SCRATCH_BYTES - count * (64 + CLC_ELEMENTS_SLACK), block = CLC_HOST_BLOCK;
  while (block * bytes > room)
    block /= 2;
  self->most_width = clc_at_most(self->dims[self->rank - 1], clc_at_most(block, most_width));
  self->most_rows = self->dims[self->rank - 2];
  if (self->most_rows * padded(self->most_width) > block)
    self->most_rows = block / padded(self->most_width);
  EACH_INSTR(instr, self) {
    instr->rows = take_block(self, instr->size);
    instr->scratch = instr->rows.data;
    instr->is_ready = instr->is_dead;
  }
  memset(self->index, 0, sizeof self->index);
  self->rows = self->most_rows;
  self->width = self->most_width;
}

static bool next_block(sweep *self) {
  unsigned last = self->rank - 1, axis = last;
  for (;; self->index[axis--] = 0) {
    self->index[axis] += axis == last ? self->most_width : axis == last - 1 ? self->most_rows : 1;
    if (self->index[axis] < self->dims[axis]) break;
    if (!axis) return false;
  }
  self->rows = clc_at_most(self->most_rows, self->dims[last - 1] - self->index[last - 1]);
  self->width = clc_at_most(self->most_width, self->dims[last] - self->index[last]);
  return true;
}

/* One block */

static int64_t offset_of(const sweep *self, const clc_source *source) {
  int64_t offset = source->layout.offset;
  for (unsigned axis = 0; axis < self->rank; axis++)
    offset += (int64_t)self->index[axis] * source->layout.strides[axis];
  return offset;
}

static clc_rows rows_in_place(const sweep *self, const clc_source *source) {
  return (clc_rows){(char *)source->data + offset_of(self, source) * source->size,
                    row_stride(self, source) * source->size};
}

static void spread(const char *from, ptrdiff_t step, clc_rows to, size_t rows, size_t width,
                   unsigned size) {
  static const clc_lane by_size[] = {[1] = CLC_UCHAR, CLC_USHORT, [4] = CLC_UINT, [8] = CLC_ULONG};
  clc_host_loops(by_size[size])->spread(&(clc_block){rows, width, to, {{(char *)from, step}}});
}

/* Gives its rows where they lie if they are consecutive, and else copies them to `room`. */
static clc_rows load(const sweep *self, const clc_source *source, clc_rows room, size_t rows,
                     size_t width) {
  int64_t across = column_stride(self, source), down = row_stride(self, source);
  if (source->data && (across == 1 || width == 1)) return rows_in_place(self, source);
  int64_t offset = offset_of(self, source);
  if (!down) rows = 1;
  bool is_spread = source->data && !across;
  if (is_spread)
    spread(source->data + offset * source->size, down * source->size, room, rows, width,
           source->size);
  for (size_t r = 0; !is_spread && r < rows; r++, offset += down) {
    char *row = room.data + (ptrdiff_t)r * room.step;
    if (source->data)
      clc_copy_strided(row, 1, source->data + offset * source->size, across, width, source->size);
    for (size_t i = 0; !source->data && i < width; i++)
      ((int64_t *)row)[i] = offset + (int64_t)i * across;
  }
  return (clc_rows){room.data, down ? room.step : 0};
}

static void store(const sweep *self, clc_rows from, size_t rows, size_t width) {
  clc_rows to = rows_in_place(self, &self->target);
  for (ptrdiff_t r = 0; r < (ptrdiff_t)rows; r++)
    clc_copy_strided(to.data + r * to.step, column_stride(self, &self->target),
                     from.data + r * from.step, 1, width, self->target.size);
}

static clc_rows own_rows(const sweep *self, const clc_host_instr *instr) {
  return (clc_rows){instr->scratch, (ptrdiff_t)(padded(self->most_width) * instr->size)};
}

/* A loop reads whole vectors, so the constant goes to scratch memory whatever the width. */
static void fill_constant(const sweep *self, clc_host_instr *instr) {
  instr->rows = (clc_rows){instr->scratch, 0};
  spread(instr->source.data, 0, instr->rows, 1, self->most_width, instr->size);
  instr->is_ready = true;
}

/* The last loop writes to `out`, unless that is NULL. */
static void run_block(const sweep *self, const clc_rows *out) {
  const clc_host_instr *all = self->expression->instrs;
  EACH_INSTR(instr, self) {
    if (instr->is_ready) continue;
    if (instr->loop) {
      const unsigned *in = instr->inputs;
      instr->rows = out && instr == self->result ? *out : own_rows(self, instr);
      instr->loop(&(clc_block){self->rows,
                               self->width,
                               instr->rows,
                               {all[in[0]].rows, all[in[1]].rows, all[in[2]].rows},
                               instr->fraction_bits});
    } else if (instr->source.data == (const char *)&instr->constant) {
      fill_constant(self, instr);
    } else {
      instr->rows = load(self, &instr->source, own_rows(self, instr), self->rows, self->width);
    }
  }
}

clc_status clc_sweep_into(const clc_array *value, const clc_shape *shape, char *to,
                          const clc_layout *layout, bool may_overrun) {
  sweep self;
  CLC_TRY(begin(&self, value, shape));
  self.target = (clc_source){to, *layout, self.result->size};
  choose_axes(&self);
  choose_block(&self, SIZE_MAX);
  bool has_rows = self.result->loop && column_stride(&self, &self.target) == 1;
  do {
    bool is_direct = has_rows && (may_overrun || self.width >= CLC_HOST_LANES);
    clc_rows out = rows_in_place(&self, &self.target);
    run_block(&self, is_direct ? &out : NULL);
    if (!is_direct) store(&self, self.result->rows, self.rows, self.width);
  } while (next_block(&self));
  return CLC_OK;
}

/* Reductions. A block is folded in halves, so a sum's error grows only with the logarithm of its
 * length. The blocks of a sum of floats are then added up in double. */

typedef struct {
  clc_host_loop *combine;
  unsigned size;
  clc_rows value, spares[SPARE_BLOCKS];
  size_t rows, width;
} fold;

static clc_rows other_spare(const fold *self) {
  return self->spares[self->value.data == self->spares[0].data];
}

static void halve_rows(fold *self) {
  clc_rows in = self->value, out = other_spare(self), later = in;
  ptrdiff_t half = (ptrdiff_t)self->rows / 2;
  later.data += ((ptrdiff_t)self->rows - half) * in.step;
  self->combine(&(clc_block){(size_t)half, self->width, out, {in, later, in}});
  if (self->rows % 2)
    memcpy(out.data + half * out.step, in.data + half * in.step, self->width * self->size);
  self->value = out;
  self->rows -= (size_t)half;
}

static void halve_width(fold *self) {
  clc_rows in = self->value, out = other_spare(self), later = in;
  size_t half = self->width / 2, middle = half * self->size;
  later.data += (self->width - half) * self->size;
  self->combine(&(clc_block){self->rows, half, out, {in, later, in}});
  if (self->width % 2)
    clc_copy_strided(out.data + middle, out.step / self->size, in.data + middle,
                     in.step / self->size, self->rows, self->size);
  self->value = out;
  self->width -= half;
}

static void add_block(const sweep *self, fold *block, clc_lane lane, clc_op op) {
  block->value = self->result->rows, block->rows = self->rows, block->width = self->width;
  while (block->rows > 1 && !row_stride(self, &self->target))
    halve_rows(block);
  while (block->width > 1 && !column_stride(self, &self->target))
    halve_width(block);
  clc_rows in = block->value, out = other_spare(block);
  if (lane != self->result->lane) {
    clc_host_loops(self->result->lane)
        ->casts[lane](&(clc_block){block->rows, block->width, out, {in, in, in}});
    in = block->value = out, out = other_spare(block);
  }
  clc_rows totals = load(self, &self->target, block->spares[2], block->rows, block->width);
  clc_host_loops(lane)->ops[op](&(clc_block){block->rows, block->width, out, {totals, in, in}});
  store(self, out, block->rows, block->width);
}

clc_status clc_sweep_reduction(const clc_array *node, char *to) {
  clc_engine *engine = node->engine;
  const clc_shape *shape = &node->inputs[0]->shape;
  clc_op op = node->operation->op;
  clc_lane term = clc_computed_lane(node->type);
  clc_lane lane = term == CLC_FLOAT && op == CLC_OP_add ? CLC_DOUBLE : term;
  unsigned size = clc_lane_size(lane);
  sweep self;
  CLC_TRY(begin(&self, node->inputs[0], shape));
  clc_host_instr *instrs = self.expression->instrs;
  self.result =
      &instrs[clc_expression_cast(self.expression, (unsigned)(self.result - instrs), term)];

  clc_elements *wide = NULL;
  if (lane != clc_lane_of(node->type))
    CLC_TRY(
        clc_elements_take(engine->object.runtime, &engine->host_pool, node->count, size, &wide));
  char *totals = wide ? wide->data : to;
  clc_number identity;
  clc_number_store(lane == CLC_BOOL_LANE ? CLC_BOOL : lane, node->number, &identity);
  clc_copy_strided(totals, 1, (const char *)&identity, 0, node->count, size);

  self.target = (clc_source){totals, clc_layout_broadcast(&node->shape, shape), size};
  choose_axes(&self);
  choose_block(&self, row_stride(&self, &self.target) || !column_stride(&self, &self.target)
                          ? SIZE_MAX
                          : FOLDED_WIDTH);
  fold block = {clc_host_loops(term)->ops[op], self.result->size};
  for (unsigned i = 0; i < SPARE_BLOCKS; i++)
    block.spares[i] = take_block(&self, sizeof(double));
  do {
    run_block(&self, NULL);
    add_block(&self, &block, lane, op);
  } while (next_block(&self));

  clc_rows in = {totals};
  if (wide)
    clc_host_loops(lane)->casts[clc_lane_of(node->type)](
        &(clc_block){1, node->count, {to}, {in, in, in}});
  clc_elements_give_back(engine->object.runtime, &engine->host_pool, wide);
  return CLC_OK;
}
