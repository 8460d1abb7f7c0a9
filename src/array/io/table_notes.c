#include "array/io/table_notes.h"

/* As "____", or "---,---". */
static bool is_rule(const clc_row *line) {
  enum { SHORTEST = 3 };
  if (line->first.size < SHORTEST || line->texts != line->filled) return false;
  clc_cells cells = line->start;
  for (clc_cell cell; clc_next_cell(&cells, &cell);)
    for (size_t i = 0; i < cell.size; i++)
      if (!strchr(CLC_RULE_CHARACTERS " ", cell.text[i])) return false;
  return true;
}

static size_t count_words(clc_cell cell) {
  size_t words = 1;
  for (size_t i = 1; i < cell.size; i++)
    words += cell.text[i - 1] == ' ' && cell.text[i] != ' ';
  return words;
}

/* As "Source: office", "* estimated" or "Figures are rounded.", which no row's label is like. */
static bool is_remark(clc_cell cell) {
  if (*cell.text == '*' || *cell.text == '#' || strncmp(cell.text, "\u00A9", 2) == 0) return true;
  for (size_t i = 0; i < cell.size; i++)
    if (cell.text[i] == ':' && (i + 1 == cell.size ? *cell.text > '9' : cell.text[i + 1] == ' '))
      return true;
  return cell.text[cell.size - 1] == '.' && count_words(cell) >= 3;
}

static bool is_note(const clc_row *line, const clc_row *last, size_t width) {
  if (is_rule(line)) return true;
  if (!line->begins_with_text || line->first.is_unclosed) return false;
  size_t words = count_words(line->first);
  bool is_prose = is_remark(line->first) || words >= 3, has_values = line->texts < line->filled;
  if (last->begins_with_text) /* so any text may be a row's label */
    return !has_values && (line->count == width ? is_remark(line->first) : is_prose);
  if (has_values) return is_prose && line->extent != width; /* or it may be a row of totals */
  bool may_be_cut_number = words == 1 && strchr("+-.0123456789", *line->first.text);
  return is_prose || (line->extent != width && !may_be_cut_number);
}

bool clc_only_notes_follow(clc_cells last, size_t width, size_t *until) {
  clc_row above, line;
  clc_pass_row(&last, &above);
  *until = 0;
  while (clc_take_row(&last, &line)) {
    bool is_set_apart = *until || line.start.after_gap || is_rule(&line);
    *until = line.start.row;
    if (!is_set_apart || !is_note(&line, &above, width)) return false;
  }
  return true;
}
