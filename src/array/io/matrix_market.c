#include "array/io/matrix_market.h"

#include "array/base/sizes.h"
#include "array/io/numeral.h"
#include "array/io/table.h"
#include "core/base/cancel.h"
#include "core/base/room.h"
#include "core/base/system.h"
#include "core/formats/gzip.h"

#include <inttypes.h>

/* The words of the first line, in the order of the lists below. */
typedef enum { REAL, INTEGER, UNSIGNED, COMPLEX, PATTERN, DOUBLE } field_kind;
typedef enum { GENERAL, SYMMETRIC, SKEW, HERMITIAN } symmetry_kind;

static const char *const banners[] = {"%%matrixmarket", "%matrixmarket", NULL};
static const char *const objects[] = {"matrix", NULL};
static const char *const layouts[] = {"coordinate", "array", NULL};
static const char *const fields[] = {"real",   "integer", "unsigned-integer", "complex", "pattern",
                                     "double", NULL};
static const char *const symmetries[] = {"general", "symmetric", "skew-symmetric", "hermitian",
                                         NULL};

/* Reading */

typedef struct {
  char *at, *end;
  size_t line;
  bool is_dense;
  field_kind field;
  symmetry_kind symmetry;
  size_t height, width;
  size_t listed; /* how many entries the file says that it has */
  int64_t *rows, *columns;
  clc_number *values; /* two for each entry if they are complex */
  size_t count;       /* of the entries that those have */
} parser;

typedef struct {
  char *text;
  size_t size; /* 0 at the end of a line */
} word;

static bool is_blank(char c) {
  return c == ' ' || c == '\t' || c == '\r';
}

static void pass_blanks(parser *p) {
  while (p->at < p->end && is_blank(*p->at))
    p->at++;
}

static word take_word(parser *p) {
  pass_blanks(p);
  char *start = p->at;
  while (p->at < p->end && *p->at != '\n' && !is_blank(*p->at))
    p->at++;
  return (word){start, (size_t)(p->at - start)};
}

/* Moves to the next line that is neither empty nor a comment, or gives false. */
static bool next_line(parser *p) {
  for (char *newline; (newline = memchr(p->at, '\n', (size_t)(p->end - p->at)));) {
    p->at = newline + 1;
    p->line += p->at < p->end;
    pass_blanks(p);
    if (p->at < p->end && *p->at != '\n' && *p->at != '%') return true;
  }
  return false;
}

static clc_status unexpected(const parser *p, const char *wanted, word found) {
  if (found.size)
    return CLC_FAIL("expected %s, got %s", wanted, clc_excerpt(found.text, found.size).text);
  return CLC_FAIL("%sexpected %s", p->at == p->end ? "it is cut short: " : "", wanted);
}

static clc_status end_line(parser *p) {
  word rest = take_word(p);
  return rest.size && *rest.text != '%' ? unexpected(p, "the end of the line", rest) : CLC_OK;
}

/* One of the names, in any letter case. */
static clc_status take_choice(parser *p, const char *const *names, const char *wanted, int *out) {
  word found = take_word(p);
  for (*out = 0; names[*out]; ++*out) {
    const char *name = names[*out], *text = found.text;
    for (; *name && *name == (*text >= 'A' && *text <= 'Z' ? *text - 'A' + 'a' : *text); text++)
      name++;
    if (!*name && text == found.text + found.size) return CLC_OK;
  }
  return unexpected(p, wanted, found);
}

static bool read_numeral(word found, clc_numeral *out) {
  if (!found.size) return false;
  char *start = found.text + (*found.text == '+'), *end = found.text + found.size;
  const char *stop = clc_numeral_take_plain(start, end, '.', out);
  if (stop == end) return true;
  char *exponent = memchr(start, 'D', (size_t)(end - start)); /* as Fortran writes a double */
  if (!exponent) exponent = memchr(start, 'd', (size_t)(end - start));
  if (!exponent) /* "nan" or "inf" */
    return !clc_is_digit(end[-1]) && end[-1] != ',' &&
           clc_numeral_read(found.text, found.size, '.', out);
  char letter = *exponent;
  *exponent = 'e';
  stop = clc_numeral_take_plain(start, end, '.', out);
  *exponent = letter;
  return stop == end;
}

static clc_status take_count(parser *p, const char *wanted, size_t *out) {
  word found = take_word(p);
  clc_numeral number;
  if (!read_numeral(found, &number) || !number.is_whole || number.is_negative || number.is_huge ||
      number.magnitude > INT64_MAX)
    return unexpected(p, wanted, found);
  *out = number.magnitude;
  return CLC_OK;
}

static clc_status take_index(parser *p, bool is_row, size_t *out) {
  size_t most = is_row ? p->height : p->width;
  CLC_TRY(take_count(p, is_row ? "a row from 1" : "a column from 1", out));
  if (*out >= 1 && *out <= most) return CLC_OK;
  return CLC_FAIL("%s %zu is outside 1 to %zu", is_row ? "row" : "column", *out, most);
}

static clc_status take_value(parser *p, clc_number *out) {
  word found = take_word(p);
  clc_numeral number;
  bool is_number = read_numeral(found, &number);
  if (p->field != INTEGER && p->field != UNSIGNED) {
    if (!is_number) return unexpected(p, "a number", found);
    out->real = number.real;
    return CLC_OK;
  }
  if (!is_number || !number.is_whole) return unexpected(p, "an integer", found);
  uint64_t most = p->field == INTEGER  ? (uint64_t)INT64_MAX + number.is_negative
                  : number.is_negative ? 0
                                       : UINT64_MAX;
  if (number.is_huge || number.magnitude > most)
    return unexpected(p, "an integer that fits in 64 bits", found);
  out->integer = (int64_t)(number.is_negative ? 0 - number.magnitude : number.magnitude);
  return CLC_OK;
}

static clc_status read_banner(parser *p) {
  int choice = 0;
  CLC_TRY(take_choice(p, banners, "%%MatrixMarket", &choice));
  CLC_TRY(take_choice(p, objects, "matrix", &choice));
  CLC_TRY(take_choice(p, layouts, "coordinate or array", &choice));
  p->is_dense = choice;
  CLC_TRY(take_choice(p, fields, "real, integer, complex or pattern", &choice));
  p->field = choice == DOUBLE ? REAL : (field_kind)choice;
  CLC_TRY(take_choice(p, symmetries, "general, symmetric, skew-symmetric or hermitian", &choice));
  p->symmetry = (symmetry_kind)choice;
  if (p->is_dense && p->field == PATTERN) return CLC_FAIL("an array cannot be a pattern");
  if (p->symmetry == SKEW && p->field == UNSIGNED)
    return CLC_FAIL("unsigned integers cannot be skew-symmetric");
  return CLC_OK;
}

static clc_status read_sizes(parser *p) {
  if (!next_line(p)) return CLC_FAIL("it is cut short, before the matrix's size");
  CLC_TRY(take_count(p, "the number of rows", &p->height));
  CLC_TRY(take_count(p, "the number of columns", &p->width));
  if (p->symmetry != GENERAL && p->height != p->width)
    return CLC_FAIL("a %s matrix must be square", symmetries[p->symmetry]);
  if (!p->is_dense)
    CLC_TRY(take_count(p, "the number of entries", &p->listed));
  else if (__builtin_mul_overflow(p->height, p->width, &p->listed))
    return CLC_FAIL("the array is too large");
  else if (p->symmetry != GENERAL)
    p->listed = (p->listed - p->height) / 2 + (p->symmetry == SKEW ? 0 : p->height);
  return end_line(p);
}

static clc_status add_member(clc_contents *out, const char *name, size_t nbytes, void *pointer) {
  clc_member *member = NULL;
  CLC_TRY(clc_contents_add(out, name, &member));
  member->elements = member->block = CLC_TRY_ROOM(nbytes);
  memcpy(pointer, &member->block, sizeof member->block);
  return CLC_OK;
}

/* For no more entries than the text can have, whatever it claims. */
static clc_status make_room(parser *p, const clc_limits *limits, clc_contents *out) {
  size_t shortest = p->is_dense ? sizeof "1" : sizeof "1 1";
  size_t most = clc_at_most(p->listed, (size_t)(p->end - p->at) / shortest + 1);
  size_t each = (most << (p->symmetry != GENERAL)) * sizeof(int64_t);
  size_t of_values = each << (p->field == COMPLEX);
  if (of_values > limits->array_bytes || 2 * each + of_values > limits->total_bytes)
    return CLC_FAIL("its %zu entries are past %s", p->listed, clc_limit_words(limits));
  CLC_TRY(add_member(out, "rows", each, &p->rows));
  CLC_TRY(add_member(out, "columns", each, &p->columns));
  return add_member(out, "values", of_values, &p->values);
}

static void add_entry(parser *p, size_t row, size_t column, const clc_number value[2]) {
  size_t parts = p->field == COMPLEX ? 2 : 1;
  p->rows[p->count] = (int64_t)row;
  p->columns[p->count] = (int64_t)column;
  memcpy(p->values + parts * p->count++, value, parts * sizeof *value);
}

/* The rest of an entry's line. It also adds the entry across the diagonal, if one is implied. */
static clc_status read_entry(parser *p, size_t row, size_t column) {
  clc_number value[2] = {{.real = 1}, {.real = 0}};
  bool is_whole = p->field == INTEGER || p->field == UNSIGNED;
  if (p->field != PATTERN) { /* some published patterns have weights all the same */
    CLC_TRY(take_value(p, &value[0]));
    if (p->field == COMPLEX) CLC_TRY(take_value(p, &value[1]));
    CLC_TRY(end_line(p));
  }
  if (p->is_dense && (is_whole ? !value[0].integer : value[0].real == 0 && value[1].real == 0))
    return CLC_OK;
  add_entry(p, row, column, value);
  if (p->symmetry == GENERAL || row == column) return CLC_OK;
  if (p->symmetry == SKEW && is_whole)
    value[0].integer = (int64_t)(0 - (uint64_t)value[0].integer);
  else if (p->symmetry == SKEW)
    value[0].real = -value[0].real;
  if (p->symmetry != SYMMETRIC) value[1].real = -value[1].real;
  add_entry(p, column, row, value);
  return CLC_OK;
}

/* An array is listed by columns, and a symmetric one only from the diagonal down. */
static size_t first_row(const parser *p, size_t column) {
  return p->symmetry == GENERAL ? 1 : column + (p->symmetry == SKEW);
}

static clc_status read_entries(parser *p) {
  enum { BETWEEN_CHECKS = 4096 };
  size_t row = first_row(p, 1), column = 1;
  for (size_t i = 0; i < p->listed; i++) {
    if (i % BETWEEN_CHECKS == 0) CLC_TRY(clc_cancel_check());
    if (!next_line(p)) return CLC_FAIL("it is cut short, after %zu of %zu entries", i, p->listed);
    if (!p->is_dense) {
      CLC_TRY(take_index(p, true, &row));
      CLC_TRY(take_index(p, false, &column));
    }
    CLC_TRY(read_entry(p, row, column));
    if (++row > p->height) row = first_row(p, ++column);
  }
  return next_line(p) ? CLC_FAIL("it has more than the %zu entries that it declares", p->listed)
                      : CLC_OK;
}

static clc_status parse(parser *p, const clc_limits *limits, clc_contents *out) {
  CLC_TRY(read_banner(p));
  CLC_TRY(read_sizes(p));
  CLC_TRY(make_room(p, limits, out));
  CLC_TRY(read_entries(p));
  int64_t *shape = NULL;
  CLC_TRY(add_member(out, "shape", 2 * sizeof *shape, &shape));
  shape[0] = (int64_t)p->height;
  shape[1] = (int64_t)p->width;
  clc_member *members = out->members;
  clc_dtype type = p->field == INTEGER ? CLC_LONG : p->field == UNSIGNED ? CLC_ULONG : CLC_DOUBLE;
  clc_member_describe(&members[0], CLC_LONG, &(clc_shape){1, {p->count}});
  clc_member_describe(&members[1], CLC_LONG, &(clc_shape){1, {p->count}});
  clc_member_describe(&members[2], type, &(clc_shape){1 + (p->field == COMPLEX), {p->count, 2}});
  members[2].npy.is_complex = p->field == COMPLEX;
  clc_member_describe(&members[3], CLC_LONG, &(clc_shape){1, {2}});
  return CLC_OK;
}

static clc_status unpack(clc_text *file, const clc_limits *limits) {
  CLC_TEXT(packed);
  packed = clc_text_take(file);
  clc_status status = clc_gzip_decode(&packed, limits->total_bytes, file);
  size_t line = 1;
  for (size_t i = 0; status && i < file->size; i++)
    line += file->data[i] == '\n';
  if (status) clc_error_prefix("line %zu: ", line);
  return status;
}

clc_status clc_matrix_market_decode(clc_text *file, const clc_limits *limits, clc_contents *out) {
  static const char order_mark[] = "\xEF\xBB\xBF";
  if (clc_is_gzip(file->data, file->size)) CLC_TRY(unpack(file, limits));
  if (!file->size) return CLC_FAIL("it is empty");
  parser p = {file->data, file->data + file->size, 1};
  if (!strncmp(p.at, order_mark, strlen(order_mark))) p.at += strlen(order_mark);
  clc_status status = parse(&p, limits, out);
  if (status) clc_error_prefix("line %zu: ", p.line);
  return status;
}

/* Writing */

typedef struct {
  clc_sink *sink;
  const clc_member *columns, *offsets, *shape, *values;
  bool compress;
} saving;

static const void *element_at(const clc_member *member, size_t index) {
  return (const char *)member->elements + index * clc_dtypes[member->npy.type].size;
}

static size_t count_at(const clc_member *member, size_t index) {
  return (size_t)clc_number_load(member->npy.type, element_at(member, index)).integer;
}

static void add_line(const saving *job, size_t row, size_t entry, clc_text *lines) {
  const clc_npy *npy = &job->values->npy;
  size_t parts = npy->is_complex ? 2 : 1;
  char line[4 * CLC_CELL_SIZE], *end = line;
  end += snprintf(line, sizeof line, "%zu %zu", row, count_at(job->columns, entry));
  for (size_t i = parts * entry; i < parts * (entry + 1); i++) {
    *end++ = ' ';
    end += clc_table_print_element(end, npy->type, element_at(job->values, i));
  }
  *end++ = '\n';
  clc_text_add(lines, line, (size_t)(end - line));
}

static clc_status write_lines(void *data) {
  enum { BATCH = 4096 };
  const saving *job = data;
  const clc_npy *npy = &job->values->npy;
  size_t count = job->columns->npy.count;
  field_kind field = npy->is_complex                 ? COMPLEX
                     : clc_dtype_is_float(npy->type) ? REAL
                     : npy->type == CLC_ULONG        ? UNSIGNED
                                                     : INTEGER;
  CLC_TEXT(lines);
  clc_text_printf(&lines, "%%%%MatrixMarket matrix coordinate %s general\n%zu %zu %zu\n",
                  fields[field], count_at(job->shape, 0), count_at(job->shape, 1), count);
  for (size_t entry = 0, row = 1; entry < count; entry++) {
    while (row + 1 < job->offsets->npy.count && count_at(job->offsets, row) <= entry + 1)
      row++;
    add_line(job, row, entry, &lines);
    if (entry % BATCH) continue;
    CLC_TRY(clc_cancel_check());
    CLC_TRY(clc_text_check(&lines));
    if (job->compress) continue;
    if (!clc_sink_write(job->sink, lines.data, lines.size)) break;
    clc_text_clear(&lines);
  }
  CLC_TRY(clc_text_check(&lines));
  if (job->compress) return clc_gzip_encode(job->sink, &lines);
  clc_sink_write(job->sink, lines.data, lines.size);
  return CLC_OK;
}

clc_status clc_matrix_market_encode(clc_sink *sink, const clc_contents *contents, bool compress) {
  const clc_member *members = contents->members;
  saving job = {sink, &members[0], &members[1], &members[2], &members[3], compress};
  return clc_system_in_plain_locale(write_lines, &job);
}
