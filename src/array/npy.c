#include "array/npy.h"

#include "core/file.h"

#include <string.h>

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, ALIGNMENT = 64 };
static const char host_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';

/* The header is a Python dictionary of three literals. */
typedef struct {
  const char *at, *end;
} cursor;

static bool take(cursor *c, const char *word) {
  while (c->at < c->end && *c->at && strchr(" \t\r\n", *c->at))
    c->at++;
  size_t length = strlen(word);
  if ((size_t)(c->end - c->at) < length || memcmp(c->at, word, length) != 0) return false;
  c->at += length;
  return true;
}

/* Only short strings of printable ASCII, so that a message may quote one. */
static bool take_string(cursor *c, char *out, size_t size) {
  if (!take(c, "'") && !take(c, "\"")) return false;
  char quote = c->at[-1];
  for (size_t i = 0; i < size && c->at < c->end && *c->at >= ' ' && *c->at <= '~'; i++) {
    out[i] = *c->at++;
    if (out[i] == quote) {
      out[i] = '\0';
      return true;
    }
  }
  return false;
}

static clc_status damaged(const char *expected) {
  return CLC_FAIL("its header is damaged: expected %s", expected);
}

static const struct {
  char kind;
  const char *what;
} foreign_kinds[] = {
    {'c', "complex numbers"}, {'O', "Python objects"}, {'U', "strings"},   {'S', "strings"},
    {'M', "dates"},           {'m', "time spans"},     {'V', "raw bytes"}, {'f', "long doubles"},
};

static clc_status read_descr(cursor *c, clc_npy *out) {
  char descr[32];
  if (take(c, "[")) return CLC_FAIL("it holds records with named fields; save each field alone");
  if (!take_string(c, descr, sizeof descr) || !*descr) return damaged("a type after 'descr'");
  const char *code = strchr("<>|=", *descr) ? descr + 1 : descr;
  out->swapped = strchr("<>", *descr) && *descr != host_order;
  bool one_digit = strlen(code) == 2 && code[1] >= '1' && code[1] <= '8';
  out->type = one_digit ? clc_dtype_of(*code, (unsigned)(code[1] - '0')) : CLC_NO_DTYPE;
  if (out->type != CLC_NO_DTYPE) return CLC_OK;
  for (size_t i = 0; i < CLC_LENGTH(foreign_kinds); i++)
    if (foreign_kinds[i].kind == *code)
      return CLC_FAIL("it holds %s ('%s'), which arrays do not", foreign_kinds[i].what, descr);
  return CLC_FAIL("it holds the unknown type '%s'", descr);
}

static clc_status read_order(cursor *c, clc_npy *out) {
  out->fortran_order = take(c, "True");
  if (out->fortran_order || take(c, "False")) return CLC_OK;
  return damaged("True or False after 'fortran_order'");
}

static clc_status read_length(cursor *c, size_t *out) {
  take(c, "");
  const char *start = c->at;
  for (*out = 0; c->at < c->end && *c->at >= '0' && *c->at <= '9'; c->at++)
    if (__builtin_mul_overflow(*out, 10, out) || __builtin_add_overflow(*out, *c->at - '0', out))
      return CLC_FAIL("a length in its shape is too large");
  if (c->at == start) return damaged("a length in the shape");
  take(c, "L"); /* as Python 2 wrote a long */
  return CLC_OK;
}

static clc_status read_shape(cursor *c, clc_npy *out) {
  out->shape.rank = 0;
  if (!take(c, "(")) return damaged("a tuple after 'shape'");
  while (!take(c, ")")) {
    size_t length;
    CLC_TRY(read_length(c, &length));
    if (out->shape.rank == CLC_MAX_RANK)
      return CLC_FAIL("it has more than %d dimensions", CLC_MAX_RANK);
    out->shape.dims[out->shape.rank++] = length;
    if (!take(c, ",")) return take(c, ")") ? CLC_OK : damaged("',' or ')' in the shape");
  }
  return CLC_OK;
}

static const struct {
  const char *name;
  clc_status (*read)(cursor *c, clc_npy *out);
} fields[] = {{"descr", read_descr}, {"fortran_order", read_order}, {"shape", read_shape}};

static clc_status read_dictionary(cursor *c, clc_npy *out) {
  bool seen[CLC_LENGTH(fields)] = {0};
  if (!take(c, "{")) return damaged("'{'");
  while (!take(c, "}")) {
    char name[32];
    if (!take_string(c, name, sizeof name) || !take(c, ":")) return damaged("a key and ':'");
    size_t i = 0;
    while (i < CLC_LENGTH(fields) && strcmp(name, fields[i].name) != 0)
      i++;
    if (i == CLC_LENGTH(fields)) return CLC_FAIL("its header has the unknown key '%s'", name);
    CLC_TRY(fields[i].read(c, out));
    seen[i] = true;
    if (take(c, ",")) continue;
    if (!take(c, "}")) return damaged("',' or '}'");
    break;
  }
  for (size_t i = 0; i < CLC_LENGTH(fields); i++)
    if (!seen[i]) return CLC_FAIL("its header has no '%s'", fields[i].name);
  take(c, "");
  return c->at == c->end ? CLC_OK : damaged("nothing after '}'");
}

static clc_status not_npy(const char *bytes, size_t size) {
  if (!size) return CLC_FAIL("it is empty");
  if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
    return CLC_FAIL("it is a zip archive, as .npz files are; unzip it to get the .npy files");
  if (size >= 4 && memcmp(bytes, "\x89PNG", 4) == 0)
    return CLC_FAIL("it is a PNG picture, so its name must end in .png");
  return CLC_FAIL("it is not a .npy file");
}

/* Bytes after the elements are left alone, as NumPy leaves them. */
static clc_status check_size(clc_npy *npy, size_t size) {
  size_t nbytes = clc_dtypes[npy->type].size;
  bool empty = false, overflows = false;
  for (unsigned axis = 0; axis < npy->shape.rank; axis++) {
    size_t length = npy->shape.dims[axis];
    empty |= !length;
    overflows |= __builtin_mul_overflow(nbytes, length ? length : 1, &nbytes);
  }
  if (overflows || nbytes > INT64_MAX)
    return CLC_FAIL("its shape %s is too large", clc_shape_text(&npy->shape).text);
  if (!empty && nbytes > size - npy->start)
    return CLC_FAIL("it is cut short: shape %s of %s needs %zu bytes, and %zu are there",
                    clc_shape_text(&npy->shape).text, clc_dtypes[npy->type].name, nbytes,
                    size - npy->start);
  npy->count = empty ? 0 : nbytes / clc_dtypes[npy->type].size;
  return CLC_OK;
}

clc_status clc_npy_parse(const char *bytes, size_t size, clc_npy *out) {
  if (size < MAGIC_SIZE || memcmp(bytes, magic, MAGIC_SIZE) != 0) return not_npy(bytes, size);
  const uint8_t *version = (const uint8_t *)bytes + MAGIC_SIZE;
  if (size < MAGIC_SIZE + 6) return CLC_FAIL("it is cut short, in its header");
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return CLC_FAIL("it has version %u.%u of the format; 1.0 to 3.0 are known", version[0],
                    version[1]);
  size_t length_size = version[0] == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + length_size, length = 0;
  for (size_t i = 0; i < length_size; i++)
    length |= (size_t)version[2 + i] << 8 * i;
  if (length > size - start) return CLC_FAIL("it is cut short, in its header");
  *out = (clc_npy){.start = start + length};
  CLC_TRY(read_dictionary(&(cursor){bytes + start, bytes + out->start}, out));
  return check_size(out, size);
}

void clc_npy_elements(const clc_npy *npy, const char *bytes, void *out) {
  size_t size = clc_dtypes[npy->type].size, nbytes = npy->count * size;
  const uint8_t *from = (const uint8_t *)bytes + npy->start;
  uint8_t *to = out;
  if (npy->type == CLC_BOOL) {
    for (size_t i = 0; i < nbytes; i++)
      to[i] = from[i] != 0;
  } else if (npy->swapped) {
    for (size_t i = 0; i < nbytes; i++)
      to[i] = from[i ^ (size - 1)];
  } else if (nbytes) {
    memcpy(to, from, nbytes);
  }
}

typedef struct {
  const clc_text *header;
  const void *elements;
  size_t nbytes;
} contents;

/* clc_file_write looks for the stream's errors. */
static clc_status write_contents(FILE *file, const void *data) {
  const contents *what = data;
  fwrite(what->header->data, 1, what->header->size, file);
  if (what->nbytes) fwrite(what->elements, 1, what->nbytes, file);
  return CLC_OK;
}

clc_status clc_npy_save(const char *path, clc_dtype type, const clc_shape *shape,
                        const void *elements) {
  const clc_dtype_info *info = &clc_dtypes[type];
  enum { LENGTH_AT = MAGIC_SIZE + 2 };
  CLC_TEXT(header);
  clc_text_add(&header, magic, MAGIC_SIZE);
  clc_text_add(&header, (char[]){1, 0, 0, 0}, 4);
  clc_text_printf(&header, "{'descr': '%c%c%u', 'fortran_order': False, 'shape': (",
                  info->size == 1 ? '|' : host_order, info->kind, info->size);
  size_t nbytes = info->size;
  for (unsigned axis = 0; axis < shape->rank; axis++) {
    clc_text_printf(&header, "%s%zu", axis ? ", " : "", shape->dims[axis]);
    nbytes *= shape->dims[axis];
  }
  clc_text_printf(&header, "%s), }", shape->rank == 1 ? "," : "");
  clc_text_printf(&header, "%*s\n", (int)(ALIGNMENT - 1 - header.size % ALIGNMENT), "");
  CLC_TRY(clc_text_check(&header));
  size_t length = header.size - LENGTH_AT - 2;
  header.data[LENGTH_AT] = (char)(length & 0xFF);
  header.data[LENGTH_AT + 1] = (char)(length >> 8);
  return clc_file_write(path, 0666, write_contents, &(contents){&header, elements, nbytes});
}
