/* Notes below a table, such as its source. Any thread may call these. */
#pragma once

#include "array/io/table_rows.h"

#define CLC_RULE_CHARACTERS "_-=*~"

/* A quick test that most rows fail, for a cursor at the start of one. A rule repeats its character.
 */
static inline bool clc_may_begin_notes(const clc_cells *cells) {
  const char *at = cells->at + (*cells->at == '"');
  if (cells->after_gap)
    return *at < '0' || *at > '9' || at[strspn(at, "0123456789.")] != cells->separator;
  return *at && *at == at[1] && strchr(CLC_RULE_CHARACTERS, *at);
}

/* Whether all the lines after the row that `last` is at the start of are notes: they come after an
 * empty line or a rule, and none could be a row of `width` cells, even a short or cut one. If not,
 * `*until` is the row that showed it. */
bool clc_only_notes_follow(clc_cells last, size_t width, size_t *until);
