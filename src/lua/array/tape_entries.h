/* Tapes, and recording the operations whose rules are in tape_rules.c. Nothing here calls Lua.
 *
 * A value on a tape has an id, and the number of the set of tapes that it is on. Tapes, sets and
 * ids take their numbers from one counter. Each tape has entries of its own, which hold the values
 * that their rules need. All of it belongs to the thread that runs the Lua state. */
#pragma once

#include "array/graph/elementwise.h"
#include "lua/array/array.h"

/* An array with its place on the tapes; or, if `array` is NULL, a number. */
typedef struct {
  clc_array *array;
  double number;
  clc_taped taped;
} tracked;

static inline tracked retain_tracked(const tracked *value) {
  clc_retain(value->array);
  return *value;
}

static inline void clear_tracked(tracked *value) {
  clc_array *array = value->array;
  *value = (tracked){0};
  clc_release(array);
}

/* TRACKED value = {0}; declares one that the scope owns. */
#define TRACKED __attribute__((cleanup(clear_tracked))) tracked

/* What a tape knows of an input, which it need not keep. The id is 0 if it is not on that tape. */
typedef struct {
  lua_Integer id;
  clc_dtype type;
  clc_shape shape;
  bool is_on_device;
} tape_source;

typedef struct tape_rule tape_rule;

typedef struct {
  lua_Integer id; /* of its result */
  const clc_operation *operation;
  const tape_rule *rule;
  tracked result; /* if it is kept */
  size_t bytes, input_count, word_count;
  int64_t *words; /* the attributes that its rule needs */
  struct tape_input {
    tape_source source;
    tracked kept;
  } inputs[];
} tape_entry;

/* A formula of partials.lua, as element_rules.lua compiles it. Its values are numbered: g, the
 * three operands, the result, and then one for each instruction. */
enum { FORMULA_RESULT = 4, FORMULA_ARGUMENTS, FORMULA_NUMBER = CLC_OP_COUNT, KEEPS_RESULT = 8 };

typedef struct {
  uint8_t keeps;         /* a bit for each operand that it uses, and KEEPS_RESULT */
  uint8_t takes_numbers; /* a bit for each operand that need not be made an array */
  uint8_t count, result;
  struct {
    double number;
    uint8_t op, operands[3]; /* with FORMULA_NUMBER, it gives the number */
  } instrs[];
} tape_formula;

/* One for each Lua state. */
typedef struct {
  lua_Integer serial;
  clc_list open; /* the tapes that record */
  bool has_formulas[CLC_OP_COUNT];
  const tape_formula *formulas[CLC_OP_COUNT][3]; /* NULL where the derivative is 0 */
  const entry *accepted[64];                     /* some that check_accepted has passed */
} taping;

typedef struct {
  clc_object object;
  taping *all;
  lua_Integer number; /* also of the set that has only this tape */
  bool is_open;
  clc_link link;
  struct tape_set {
    lua_Integer number;
    size_t count; /* of its tapes */
  } * sets;       /* the others that it is in, oldest first */
  size_t set_count;
  tape_entry **entries;
  size_t count;
} tape;

/* An empty one that is closed, or NULL with the error set. */
tape *new_tape(taping *all, clc_runtime *runtime);
void set_tape_open(tape *self, bool is_open);
void pop_entry(tape *self);

/* Moves the entries after an id to an empty tape. */
clc_status split_tape(tape *self, lua_Integer id, tape *later);

bool is_on_tape(const tape *self, clc_taped taped);
bool is_on_any_tape(const taping *all, clc_taped taped); /* that is open */

/* A kept value that an evaluation has left lazy would be stored when a rule uses it, since it is
 * old and is needed a second time. If it is cheap, this gives new nodes for it, which fuse. */
clc_status renew(const tracked *kept, tracked *out);

/* Of a lazy cast to a wider float, a second one that the forward pass does not use; so it is the
 * narrow input that gets stored. Any other array is given as it is. */
clc_status stand_in(clc_array *array, clc_array **out);

/* The number of the set of the open tapes that any of the values is on, and of `more` if that is
 * not NULL. It is 0 if there are none. */
clc_status find_set(taping *all, const tracked *values, size_t count, tape *more, lua_Integer *out);

/* Adds an entry to each open tape that an input is on, and gives the result its place. */
clc_status record_entry(taping *all, const tape_rule *rule, const clc_request *request,
                        const tracked *inputs, tracked *result);

/* Applies an operation that has a rule in C or gives no floats, and records it. The result replaces
 * `*out`, which may be among the inputs; for an operation that updates, it is the first. */
clc_status operate_tracked(taping *all, const clc_operation *operation, const tracked *inputs,
                           size_t count, const void *attributes, tracked *out);

struct tape_pass;

/* How the cotangent of an operation's result gives those of its inputs. */
struct tape_rule {
  /* Turns `g` into the share of input `i`, or clears it. The share may have another type than the
   * input, and axes that the input was broadcast along. NULL stands for leaving `g` as it is. */
  clc_status (*share)(struct tape_pass *pass, const tape_entry *entry, size_t i, tracked *g);
  /* Optional: gives the number of the entry's words, and writes them unless `words` is NULL. */
  size_t (*pack)(const clc_request *request, int64_t *words);
  /* Optional: what the share of an input needs, as in a formula. */
  unsigned (*keeps)(const taping *all, const clc_operation *operation, size_t i);
};

/* NULL if the operation's rule is in Lua, or if it has none. */
const tape_rule *find_rule(const taping *all, const clc_operation *operation);
