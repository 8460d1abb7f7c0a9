/* A table is walked twice: to measure it, and then to read its numbers into an array of that size.
 */
#include "array/io/table_numbers.h"
#include "core/base/encoding.h"
#include "core/base/file.h"
#include "core/base/room.h"

#include <inttypes.h>
#include <string.h>

static void free_table(clc_table *self) {
  clc_text_free(&self->all_names);
  free(self->names);
  free(self->picks);
}

/* Text */

static bool begins_with(const clc_text *text, const char *mark, size_t size) {
  return text->size >= size && memcmp(text->data, mark, size) == 0;
}

static clc_status check_room(size_t nbytes) {
  CLC_TRY(clc_room_take(nbytes));
  clc_room_give_back(nbytes);
  return CLC_OK;
}

/* Gives the start of the text, after any byte-order mark. */
static clc_status decode(clc_text *file, const char *encoding, const char **out) {
  if (begins_with(file, "PK\3\4", 4) || begins_with(file, "\xD0\xCF\x11\xE0", 4))
    return CLC_FAIL("it is a workbook or an archive, and not text; export the sheet as CSV");
  if (begins_with(file, "\xFF\xFE", 2) || begins_with(file, "\xFE\xFF", 2)) encoding = "UTF-16";
  if (encoding && !begins_with(file, "\uFEFF", 3)) CLC_TRY(clc_text_decode(file, encoding));
  if (strlen(file->data) != file->size)
    return CLC_FAIL("it has zero bytes, so it is damaged or is not text in UTF-8; for another "
                    "encoding, give one such as encoding = \"UTF-16LE\"");
  *out = file->data + (begins_with(file, "\uFEFF", 3) ? 3 : 0);
  return CLC_OK;
}

/* Shape */

typedef struct {
  size_t row, cells;
} length;

/* Columns at the right with no name and nothing in them are only trailing separators. */
static clc_status measure(clc_table *self) {
  clc_cells cells = self->layout.header;
  length shortest = {cells.row, SIZE_MAX}, longest = {cells.row, 0};
  if (cells.in_row) CLC_TRY(clc_count_cells(&cells, &shortest.cells, &longest.cells));
  for (cells = self->layout.body; clc_next_row(&cells); self->rows++) {
    if (!self->rows) self->first_row = cells.row;
    size_t all = 0, extent = 0;
    CLC_TRY(clc_count_cells(&cells, &all, &extent));
    if (all < shortest.cells) shortest = (length){cells.row, all};
    if (extent > longest.cells) longest = (length){cells.row, extent};
    if (shortest.cells < longest.cells)
      return CLC_FAIL("row %zu has %zu cell%s, and row %zu has %zu%s", shortest.row, shortest.cells,
                      shortest.cells == 1 ? "" : "s", longest.row, longest.cells,
                      self->rows > 2 ? ""
                                     : "; if the table begins lower, give its row as `header`");
  }
  self->width = longest.cells ? longest.cells : 1;
  return CLC_OK;
}

/* Columns */

static clc_status read_names(clc_table *self) {
  clc_cells cells = self->layout.header;
  if (!cells.in_row) return CLC_OK;
  for (clc_cell cell; clc_next_cell(&cells, &cell);)
    clc_cell_add_name(cell, &self->all_names);
  CLC_TRY(clc_text_check(&self->all_names));
  self->names = calloc(self->width, sizeof *self->names);
  if (!self->names) return CLC_FAIL_MEMORY();
  const char *name = self->all_names.data;
  for (size_t column = 0; column < self->width; column++, name += strlen(name) + 1) {
    self->names[column] = name;
    if (!clc_is_utf8(name))
      return CLC_FAIL("row %zu, column %zu: the name %s is not in UTF-8; give the file's encoding, "
                      "such as encoding = \"windows-1252\"",
                      cells.row, column + 1, clc_excerpt(name, strlen(name)).text);
  }
  return CLC_OK;
}

static clc_status no_such_name(const clc_table *self, const char *name) {
  enum { MOST_LISTED = 30 };
  CLC_TEXT(list);
  for (size_t i = 0; i < self->width && i < MOST_LISTED; i++)
    clc_text_printf(&list, "%s%s", i ? ", " : "",
                    clc_excerpt(self->names[i], strlen(self->names[i])).text);
  CLC_TRY(clc_text_check(&list));
  return CLC_FAIL("it has no column %s; it has %s%s", clc_excerpt(name, strlen(name)).text,
                  list.data, self->width > MOST_LISTED ? ", ..." : "");
}

static clc_status find_name(const clc_table *self, const char *name, size_t *out) {
  if (!self->names)
    return CLC_FAIL(
        "it has no header to find %s in; pick columns by place, or give header = %zu if "
        "that row has names",
        clc_excerpt(name, strlen(name)).text, self->first_row);
  *out = SIZE_MAX;
  for (size_t column = 0; column < self->width; column++) {
    if (strcmp(self->names[column], name) != 0) continue;
    if (*out != SIZE_MAX)
      return CLC_FAIL("columns %zu and %zu are both called %s; pick one by its place", *out + 1,
                      column + 1, clc_excerpt(name, strlen(name)).text);
    *out = column;
  }
  return *out == SIZE_MAX ? no_such_name(self, name) : CLC_OK;
}

static clc_status find_column(const clc_table *self, const clc_column *wanted, size_t *out) {
  if (wanted->name) return find_name(self, wanted->name, out);
  int64_t width = (int64_t)self->width, place = wanted->place;
  if (!place || place > width || place < -width)
    return CLC_FAIL("it has no column %" PRId64 ": its columns count from 1 to %zu", place,
                    self->width);
  *out = (size_t)(place < 0 ? place + width : place - 1);
  return CLC_OK;
}

static int by_column(const void *a, const void *b) {
  size_t left = ((const clc_table_pick *)a)->column, right = ((const clc_table_pick *)b)->column;
  return (left > right) - (left < right);
}

static clc_status pick_columns(clc_table *self, clc_text *names) {
  const clc_table_options *options = self->options;
  self->pick_count = options->column_count ? options->column_count : self->width;
  self->picks = calloc(self->pick_count, sizeof *self->picks);
  if (!self->picks) return CLC_FAIL_MEMORY();
  for (size_t slot = 0; slot < self->pick_count; slot++) {
    size_t column = slot;
    if (options->column_count) CLC_TRY(find_column(self, &options->columns[slot], &column));
    self->picks[slot] = (clc_table_pick){column, slot};
    if (self->names) clc_text_add(names, self->names[column], strlen(self->names[column]) + 1);
  }
  if (options->column_count) qsort(self->picks, self->pick_count, sizeof *self->picks, by_column);
  return clc_text_check(names);
}

static clc_status load(clc_engine *engine, clc_text *file, char separator,
                       const clc_table_options *options, clc_array **out, clc_text *names) {
  __attribute__((cleanup(free_table))) clc_table self = {options};
  const char *text = NULL;
  CLC_TRY(decode(file, options->encoding, &text));
  self.end = file->data + file->size;
  CLC_TRY(clc_table_find(text, separator, options->decimal, options->header, &self.layout));
  CLC_TRY(measure(&self));
  CLC_TRY(read_names(&self));
  CLC_TRY(pick_columns(&self, names));
  return clc_table_numbers(engine, &self, out);
}

clc_status clc_table_load(clc_engine *engine, const char *path, clc_file_format format,
                          const clc_table_options *options, clc_array **out, clc_text *names) {
  /* The text may be far larger than the columns that are picked, so only the host limits it. */
  CLC_TRY(clc_blame_load(check_room(clc_disk_look(path).size), path));
  CLC_TEXT(file);
  CLC_TRY(clc_file_read(path, SIZE_MAX, &file));
  char separator = format == CLC_TSV ? '\t' : ',';
  return clc_blame_load(load(engine, &file, separator, options, out, names), path);
}
