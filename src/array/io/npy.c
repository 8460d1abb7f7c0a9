#include "array/io/npy.h"

#include "array/io/format.h"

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
    {'c', "complex long doubles"}, {'O', "Python objects"}, {'M', "dates"},
    {'m', "time spans"},           {'V', "raw bytes"},      {'f', "long doubles"},
};

static clc_status foreign(clc_npy *npy, clc_status status) {
  npy->is_foreign = true;
  return status;
}

static clc_status read_descr(cursor *c, clc_npy *out) {
  char descr[32];
  if (take(c, "["))
    return foreign(out, CLC_FAIL("it holds records with named fields; save each field alone"));
  if (!take_string(c, descr, sizeof descr) || !*descr) return damaged("a type after 'descr'");
  const char *code = strchr("<>|=", *descr) ? descr + 1 : descr;
  out->swapped = strchr("<>", *descr) && *descr != host_order;
  out->is_text = *code == 'U' || *code == 'S';
  if (out->is_text) {
    char *end = NULL;
    out->type = *code == 'U' ? CLC_UINT : CLC_UCHAR;
    out->text_length = strtoull(code + 1, &end, 10);
    return *end || end == code + 1 ? damaged("the length of its strings") : CLC_OK;
  }
  bool one_digit = strlen(code) == 2 && code[1] >= '1' && code[1] <= '8';
  out->type = one_digit ? clc_dtype_of(*code, (unsigned)(code[1] - '0')) : CLC_NO_DTYPE;
  out->is_complex = strcmp(code, "c8") == 0 || strcmp(code, "c16") == 0;
  if (out->is_complex) out->type = code[1] == '8' ? CLC_FLOAT : CLC_DOUBLE;
  if (out->type != CLC_NO_DTYPE) return CLC_OK;
  for (size_t i = 0; i < CLC_LENGTH(foreign_kinds); i++)
    if (foreign_kinds[i].kind == *code)
      return foreign(
          out, CLC_FAIL("it holds %s ('%s'), which arrays do not", foreign_kinds[i].what, descr));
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
  for (*out = 0; c->at < c->end && clc_is_digit(*c->at); c->at++)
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
      return foreign(out, CLC_FAIL("it has more than %d dimensions", CLC_MAX_RANK));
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
    return CLC_FAIL("it is a zip archive, so its name must end in .npz");
  if (size >= 4 && memcmp(bytes, "\x89PNG", 4) == 0)
    return CLC_FAIL("it is a PNG picture, so its name must end in .png");
  return CLC_FAIL("it is not a .npy file; the formats are " CLC_FILE_ENDINGS);
}

/* Bytes after the elements are left alone, as NumPy leaves them. */
static clc_status check_size(clc_npy *npy, size_t size) {
  size_t nbytes = clc_dtypes[npy->type].size;
  bool empty = false, overflows = false;
  for (unsigned axis = 0; axis < npy->shape.rank + npy->is_text; axis++) {
    size_t length = axis < npy->shape.rank ? npy->shape.dims[axis] : npy->text_length;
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

bool clc_is_npy(const char *bytes, size_t size) {
  return size >= MAGIC_SIZE && memcmp(bytes, magic, MAGIC_SIZE) == 0;
}

static clc_status add_parts(clc_npy *npy) {
  clc_shape *shape = &npy->shape;
  if (shape->rank == CLC_MAX_RANK)
    return foreign(
        npy, CLC_FAIL("it holds complex numbers in more than %d dimensions", CLC_MAX_RANK - 1));
  shape->dims[shape->rank++] = 2;
  return CLC_OK;
}

clc_status clc_npy_parse(const char *bytes, size_t at_hand, size_t size, clc_npy *out) {
  *out = (clc_npy){0};
  if (!clc_is_npy(bytes, at_hand)) return not_npy(bytes, at_hand);
  const uint8_t *version = (const uint8_t *)bytes + MAGIC_SIZE;
  if (at_hand < MAGIC_SIZE + 6) return CLC_FAIL("it is cut short, in its header");
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return CLC_FAIL("it has version %u.%u of the format; 1.0 to 3.0 are known", version[0],
                    version[1]);
  size_t length_size = version[0] == 1 ? 2 : 4, start = MAGIC_SIZE + 2 + length_size, length = 0;
  for (size_t i = 0; i < length_size; i++)
    length |= (size_t)version[2 + i] << 8 * i;
  if (length > size - start) return CLC_FAIL("it is cut short, in its header");
  if (length > at_hand - start) return CLC_FAIL("its header of %zu bytes is too long", length);
  out->start = start + length;
  CLC_TRY(read_dictionary(&(cursor){bytes + start, bytes + out->start}, out));
  if (out->is_complex) CLC_TRY(add_parts(out));
  return check_size(out, size);
}

clc_status clc_npy_check(const clc_npy *npy, const clc_limits *limits) {
  if (npy->is_text) return CLC_FAIL("it holds strings, which arrays do not");
  if (npy->type == CLC_DOUBLE && !limits->has_double)
    return CLC_FAIL("it holds doubles, which %s lacks; save it as %s", limits->device,
                    npy->is_complex ? "complex64" : "float32");
  size_t nbytes = npy->count * clc_dtypes[npy->type].size;
  if (nbytes <= limits->array_bytes) return CLC_OK;
  return CLC_FAIL("its %zu bytes are more than %s of %zu", nbytes, clc_limit_words(limits),
                  limits->array_bytes);
}

void clc_npy_make_native(const clc_npy *npy, void *elements) {
  uint8_t *bytes = elements;
  size_t size = clc_dtypes[npy->type].size;
  if (npy->type == CLC_BOOL) {
    for (size_t i = 0; i < npy->count; i++)
      bytes[i] = bytes[i] != 0;
  } else if (npy->swapped) {
    for (uint8_t *end = bytes + npy->count * size; bytes < end; bytes += size) {
      for (size_t i = 0; i < size / 2; i++) {
        uint8_t byte = bytes[i];
        bytes[i] = bytes[size - 1 - i];
        bytes[size - 1 - i] = byte;
      }
    }
  }
}

/* The elements stay where they were read, unless an odd header has left them unaligned. */
static clc_status take_elements(clc_text *file, const clc_npy *npy, clc_contents *out) {
  clc_member *member = NULL;
  CLC_TRY(clc_contents_add(out, NULL, &member));
  member->npy = *npy;
  char *block = member->block = clc_text_take(file).data, *elements = block + npy->start;
  member->elements =
      npy->start % 16 ? memmove(block, elements, clc_member_bytes(member)) : elements;
  clc_npy_make_native(npy, member->elements);
  return CLC_OK;
}

clc_status clc_npy_decode(clc_text *file, const clc_limits *limits, clc_contents *out) {
  clc_npy npy;
  CLC_TRY(clc_npy_parse(file->data, file->size, file->size, &npy));
  CLC_TRY(clc_npy_check(&npy, limits));
  return take_elements(file, &npy, out);
}

clc_status clc_raw_decode(clc_text *bytes, clc_dtype type, bool is_complex, clc_contents *out) {
  size_t size = (size_t)clc_dtypes[type].size << is_complex, length = bytes->size / size;
  if (bytes->size % size)
    return CLC_FAIL("its %zu bytes are not a whole number of elements of %zu", bytes->size, size);
  clc_npy npy = {type, {1 + is_complex, {length, 2}}, is_complex, .count = length << is_complex};
  return take_elements(bytes, &npy, out);
}

clc_status clc_npy_header(const clc_npy *npy, clc_text *header) {
  const clc_dtype_info *info = &clc_dtypes[npy->type];
  bool is_complex = npy->is_complex;
  unsigned rank = npy->shape.rank - is_complex;
  enum { LENGTH_AT = MAGIC_SIZE + 2 };
  clc_text_add(header, magic, MAGIC_SIZE);
  clc_text_add(header, (char[]){1, 0, 0, 0}, 4);
  clc_text_printf(header, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                  info->size == 1 ? '|' : host_order,
                  npy->is_text ? 'S'
                  : is_complex ? 'c'
                               : info->kind,
                  npy->is_text ? npy->text_length : (size_t)info->size << is_complex);
  for (unsigned axis = 0; axis < rank; axis++)
    clc_text_printf(header, "%s%zu", axis ? ", " : "", npy->shape.dims[axis]);
  clc_text_printf(header, "%s), }", rank == 1 ? "," : "");
  clc_text_printf(header, "%*s\n", (int)(ALIGNMENT - 1 - header->size % ALIGNMENT), "");
  CLC_TRY(clc_text_check(header));
  size_t length = header->size - LENGTH_AT - 2;
  header->data[LENGTH_AT] = (char)(length & 0xFF);
  header->data[LENGTH_AT + 1] = (char)(length >> 8);
  return CLC_OK;
}

clc_status clc_npy_encode(clc_sink *sink, const clc_member *member) {
  CLC_TEXT(header);
  CLC_TRY(clc_npy_header(&member->npy, &header));
  clc_sink_expect(sink, header.size + clc_member_bytes(member));
  clc_sink_write(sink, header.data, header.size);
  clc_sink_write(sink, member->elements, clc_member_bytes(member));
  return CLC_OK;
}
