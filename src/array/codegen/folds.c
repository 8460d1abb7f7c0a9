/* The code of folds. Fold N has the accumulator fN, and if it finds an index, also gN. */
#include "array/codegen/writer.h"

#include "embedded.h"

static clc_dtype term_type(const clc_plan *plan, const clc_instr *fold) {
  return plan->instrs[fold->inputs[0]].type;
}

static bool is_compensated(const clc_plan *plan, const clc_instr *fold) {
  return plan->tiling.compensates && fold->operation->op == CLC_OP_add &&
         clc_dtype_is_float(fold->type);
}

/* `a` and `b` are the prefixes of two sets of accumulators. */
static void write_combine(clc_writer *w, unsigned i, const char *a, const char *b) {
  const clc_instr *fold = &w->plan->instrs[i];
  unsigned n = w->numbers[i];
  if (!clc_instr_finds_index(fold)) {
    EMIT(w, " %sf%u = clc_op%u(%sf%u, %sf%u);", a, n, w->function[i], a, n, b, n);
    return;
  }
  clc_dtype mask = (clc_dtype)clc_dtype_mask(term_type(w->plan, fold))->scalar;
  EMIT(w, " KEEP_BETTER(%sf%u, %sg%u, %sf%u, %sg%u, %c, %s, convert_%s, convert_%s)", a, n, a, n, b,
       n, b, n, fold->operation->op == CLC_OP_lt ? '<' : '>', clc_dtypes[mask].name,
       clc_writer_type(w, mask).text, clc_writer_type(w, fold->type).text);
}

#define EACH_FOLD(i, plan, sweep)                                                                  \
  CLC_EACH_ID (i, plan)                                                                            \
    if (clc_instr_folds_in(&(plan)->instrs[i], sweep))

/* Returns the number of accumulators, which counts on from `count`. */
static unsigned define_sweep(clc_writer *w, unsigned sweep, unsigned count) {
  const clc_plan *plan = w->plan;
  const clc_instr *instrs = plan->instrs;
  unsigned before = count;
  EMIT(w, "#define ACCUMULATORS%u(F, with)", sweep);
  EACH_FOLD (i, plan, sweep) {
    clc_dtype type = instrs[i].type;
    EMIT(w, " F(f%u, %s, v%u, with)", w->numbers[i],
         clc_dtype_computed(term_type(plan, &instrs[i]))->name, w->numbers[instrs[i].inputs[1]]);
    if (clc_instr_finds_index(&instrs[i]))
      EMIT(w, " F(g%u, %s, (%s)(%s), with)", w->numbers[i], clc_dtypes[type].name,
           clc_writer_type(w, type).text, type == CLC_INT ? "INT_MAX" : "LONG_MAX");
  }
  EMIT(w, "\n#define COMBINE%u(a, b)", sweep);
  EACH_FOLD (i, plan, sweep)
    write_combine(w, i, "a##", "b##");
  EMIT(w, "\n#define ADD_BLOCK%u", sweep);
  EACH_FOLD (i, plan, sweep) {
    if (is_compensated(plan, &instrs[i]))
      EMIT(w, " ADD_COMPENSATED(%s, f%u)", clc_dtypes[instrs[i].type].name, w->numbers[i]);
    else
      write_combine(w, i, "total_", "block_");
  }
  EMIT(w, "\n#define CORRECT%u", sweep);
  EACH_FOLD (i, plan, sweep) {
    if (is_compensated(plan, &instrs[i])) EMIT(w, " ADD_LOST(f%u)", w->numbers[i]);
  }
  EACH_FOLD (i, plan, sweep) {
    EMIT(w, "\n#define REGION_f%u %u", w->numbers[i], count++);
    if (clc_instr_finds_index(&instrs[i]))
      EMIT(w, "\n#define REGION_g%u %u", w->numbers[i], count++);
  }
  EMIT(w, "\n#define FOLDS%u %d\n", sweep, count > before);
  return count;
}

void clc_define_folds(clc_writer *w) {
  const clc_plan *plan = w->plan;
  const clc_tiling *tiling = &plan->tiling;
  unsigned sweeps = clc_plan_sweeps(plan), accumulators = 0;
  for (unsigned sweep = 0; sweep < sweeps; sweep++)
    accumulators = define_sweep(w, sweep, accumulators);
  EMIT(w, "#define EACH_SWEEP(F)");
  for (unsigned sweep = 0; sweep < sweeps; sweep++)
    EMIT(w, " F(%u)", sweep);
  EMIT(w, "\n#define SWEEPS %u\n#define COLUMNS %u\n#define REGISTER_ROUNDS %u\n", sweeps,
       tiling->columns, tiling->register_rounds);
  EMIT(w, "#define UNROLL _Pragma(\"unroll %u\")\n", tiling->unroll);

  clc_define_size(w, "BLOCK", tiling->fixed_block, &tiling->block);
  clc_define_size(w, "SPLITS", tiling->fixed_splits, &tiling->splits);
  clc_define_size(w, "REGION_SIZE", false, &tiling->region);
  w->code->accumulators = accumulators;
  clc_text_put(w->out, clc_embedded_fold_cl);
}

/* Along X, the lanes past the end are replaced by the identity. */
void clc_write_fold_term(clc_writer *w, unsigned i) {
  const clc_instr *fold = &w->plan->instrs[i];
  unsigned n = w->numbers[i];
  clc_dtype type = term_type(w->plan, fold);
  EMIT(w, "const %s next_f%u = ", clc_writer_type(w, type).text, n);
  if (w->plan->loops.along && w->plan->loops.lanes > 1)
    EMIT(w, "convert_%s(LANE_NUMBERS > last) ? v%u : ",
         clc_writer_type(w, (clc_dtype)clc_dtype_mask(type)->scalar).text,
         w->numbers[fold->inputs[1]]);
  EMIT(w, "v%u;\n", w->numbers[fold->inputs[0]]);
  if (clc_instr_finds_index(fold))
    EMIT(w, "const %s next_g%u = v%u;\n", clc_writer_type(w, fold->type).text, n,
         w->numbers[fold->inputs[2]]);
  write_combine(w, i, "block_", "next_");
  EMIT(w, "\n");
}
