#include "core/formats/safetensors.h"

enum { SIZE_BYTES = 8 };

void clc_tensor_header_free(clc_tensor_header *header) {
  for (size_t i = 0; i < header->count; i++)
    free(header->tensors[i].name);
  free(header->tensors);
  clc_text_free(&header->metadata);
}

bool clc_is_safetensors(const char *bytes, size_t size) {
  return size > SIZE_BYTES && !memcmp(bytes + 4, "\0\0\0\0{", 5);
}

#ifdef CLC_HAS_JANSSON

#include "core/base/room.h"

#include <inttypes.h>
#include <jansson.h>

enum {
  LONGEST_HEADER = 100 * 1000 * 1000, /* by the format's rules */
  PARSED_PER_BYTE = 80,               /* the most that Jansson takes, for a list of {} */
};

static const char metadata_key[] = "__metadata__";

static const struct {
  const char *code, *type;
  unsigned bits;
} types[] = {
    {"BOOL", "bool", 8},   {"I8", "char", 8},     {"U8", "uchar", 8},       {"I16", "short", 16},
    {"U16", "ushort", 16}, {"I32", "int", 32},    {"U32", "uint", 32},      {"I64", "long", 64},
    {"U64", "ulong", 64},  {"F16", "half", 16},   {"BF16", "bfloat16", 16}, {"F32", "float", 32},
    {"F64", "double", 64}, {"C64", "cfloat", 64}, {"F8_E4M3", NULL, 8},     {"F8_E5M2", NULL, 8},
};

/* Reading */

static clc_status read_size(clc_reader *reader, size_t limit, size_t *out) {
  uint8_t bytes[SIZE_BYTES];
  if (!reader->size) return CLC_FAIL("it is empty");
  if (reader->size < SIZE_BYTES) return CLC_FAIL("it is cut short, in its header");
  CLC_TRY(clc_reader_read(reader, bytes, SIZE_BYTES));
  if (!memcmp(bytes, "version ", SIZE_BYTES))
    return CLC_FAIL("it is only a pointer of Git LFS: fetch the file with git lfs pull");
  uint64_t size = 0;
  for (int i = 0; i < SIZE_BYTES; i++)
    size |= (uint64_t)bytes[i] << 8 * i;
  if (size > LONGEST_HEADER)
    return CLC_FAIL("it is no .safetensors file: its header would have %" PRIu64
                    " bytes, and the format allows %d",
                    size, LONGEST_HEADER);
  if (size > reader->size - SIZE_BYTES)
    return CLC_FAIL("it is cut short: its header needs %" PRIu64 " bytes, and %zu are there", size,
                    reader->size - SIZE_BYTES);
  if (size > limit) return CLC_FAIL("its header of %" PRIu64 " bytes is past the limit", size);
  *out = (size_t)size;
  return CLC_OK;
}

typedef struct {
  clc_reader *reader;
  size_t left;
  clc_status status;
} header_source;

static size_t give_bytes(void *to, size_t most, void *data) {
  header_source *source = data;
  size_t size = most < source->left ? most : source->left;
  source->left -= size;
  source->status = clc_reader_read(source->reader, to, size);
  return source->status ? (size_t)-1 : size;
}

/* Jansson's message may end with any bytes of the file, in quotes. */
static clc_status not_json(const json_error_t *error) {
  static const char near[] = " near '";
  const char *text = error->text, *found = strstr(text, near);
  if (json_error_code(error) == json_error_out_of_memory) return CLC_FAIL_MEMORY();
  if (!found) return CLC_FAIL("its header is damaged at byte %d: %s", error->position, text);
  const char *quoted = found + strlen(near);
  return CLC_FAIL("its header is damaged at byte %d: %.*s near %s", error->position,
                  (int)(found - text), text,
                  clc_excerpt(quoted, strlen(quoted) - (*quoted != 0)).text);
}

static bool read_count(const json_t *list, size_t index, size_t *out) {
  const json_t *item = json_array_get(list, index);
  *out = (size_t)json_integer_value(item);
  return json_is_integer(item) && json_integer_value(item) >= 0;
}

/* `bits` is 0 for an unknown type, whose size cannot be checked. */
static clc_status read_shape(const json_t *shape, unsigned bits, clc_tensor *tensor) {
  size_t nbytes = bits ? bits / 8 : 1;
  bool is_empty = false;
  if (!json_is_array(shape)) return CLC_FAIL("has no shape");
  tensor->rank = json_array_size(shape);
  for (size_t axis = 0, length; axis < tensor->rank; axis++) {
    if (!read_count(shape, axis, &length)) return CLC_FAIL("has a length that is no count");
    if (axis < CLC_TENSOR_AXES) tensor->dims[axis] = length;
    is_empty |= !length;
    if (__builtin_mul_overflow(nbytes, length ? length : 1, &nbytes) || nbytes > INT64_MAX)
      return CLC_FAIL("has a shape that is too large");
  }
  if (is_empty) nbytes = 0;
  if (!bits || nbytes == tensor->end - tensor->begin) return CLC_OK;
  return CLC_FAIL("needs %zu bytes for its shape and type, and its offsets span %zu", nbytes,
                  tensor->end - tensor->begin);
}

static clc_status read_tensor(const json_t *entry, clc_tensor *tensor) {
  const char *code = json_string_value(json_object_get(entry, "dtype"));
  const json_t *offsets = json_object_get(entry, "data_offsets");
  if (!code) return CLC_FAIL("has no dtype");
  if (json_array_size(offsets) != 2 || !read_count(offsets, 0, &tensor->begin) ||
      !read_count(offsets, 1, &tensor->end))
    return CLC_FAIL("needs two counts as its data_offsets");
  if (tensor->end < tensor->begin) return CLC_FAIL("ends before it begins");
  unsigned bits = 0;
  tensor->code = clc_excerpt_of(code);
  for (size_t i = 0; i < CLC_LENGTH(types); i++) {
    if (strcmp(code, types[i].code) != 0) continue;
    tensor->type = types[i].type;
    bits = types[i].bits;
  }
  return read_shape(json_object_get(entry, "shape"), bits, tensor);
}

static clc_status read_metadata(json_t *entries, clc_text *out) {
  if (!json_is_object(entries) && !json_is_null(entries))
    return CLC_FAIL("its metadata must be strings by name");
  for (void *at = json_object_iter(entries); at; at = json_object_iter_next(entries, at)) {
    const char *key = json_object_iter_key(at),
               *text = json_string_value(json_object_iter_value(at));
    if (!text) return CLC_FAIL("its metadata %s is no string", clc_excerpt_of(key).text);
    clc_text_add(out, key, strlen(key) + 1);
    clc_text_add(out, text, strlen(text) + 1);
  }
  return clc_text_check(out);
}

static clc_status read_entries(json_t *root, clc_tensor_header *out) {
  if (!json_is_object(root)) return CLC_FAIL("its header is a list, and not tensors by name");
  out->tensors = CLC_TRY_ALLOC(calloc(json_object_size(root) + 1, sizeof *out->tensors));
  for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at)) {
    const char *name = json_object_iter_key(at);
    if (!strcmp(name, metadata_key)) {
      CLC_TRY(read_metadata(json_object_iter_value(at), &out->metadata));
      continue;
    }
    clc_tensor *tensor = &out->tensors[out->count++];
    tensor->name = CLC_TRY_ALLOC(strdup(name));
    if (!read_tensor(json_object_iter_value(at), tensor)) continue;
    clc_error_prefix("the tensor %s ", clc_excerpt_of(name).text);
    return CLC_ERROR;
  }
  return CLC_OK;
}

static int by_offsets(const void *left, const void *right) {
  const clc_tensor *a = left, *b = right;
  if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
  return (a->end > b->end) - (a->end < b->end);
}

static clc_status check_offsets(clc_tensor_header *header, size_t size) {
  size_t end = 0;
  qsort(header->tensors, header->count, sizeof *header->tensors, by_offsets);
  for (const clc_tensor *next = header->tensors; next < header->tensors + header->count; next++) {
    if (next->begin < end)
      return CLC_FAIL("the tensors %s and %s overlap", clc_excerpt_of(next[-1].name).text,
                      clc_excerpt_of(next->name).text);
    if (next->begin > end)
      return CLC_FAIL("there is a hole of %zu bytes before the tensor %s", next->begin - end,
                      clc_excerpt_of(next->name).text);
    end = next->end;
  }
  if (end > size)
    return CLC_FAIL("it is cut short: its tensors need %zu bytes, and %zu are there", end, size);
  return end < size ? CLC_FAIL("it has %zu bytes after its last tensor", size - end) : CLC_OK;
}

clc_status clc_tensor_header_read(clc_reader *reader, size_t limit, clc_tensor_header *out) {
  header_source source = {reader};
  CLC_TRY(read_size(reader, limit, &source.left));
  CLC_TRY(clc_room_check(PARSED_PER_BYTE * source.left));
  json_error_t error;
  json_t *root = json_load_callback(give_bytes, &source, JSON_REJECT_DUPLICATES, &error);
  clc_status status = source.status ? source.status
                      : root        ? read_entries(root, out)
                                    : not_json(&error);
  json_decref(root);
  return status ? status : check_offsets(out, reader->size - reader->at);
}

/* Writing. Jansson's setters take over a value even if they fail, and fail for NULL. */

static bool add_tensor(json_t *root, const clc_tensor *tensor) {
  const char *code = NULL;
  for (size_t i = 0; i < CLC_LENGTH(types); i++)
    if (types[i].type && !strcmp(types[i].type, tensor->type)) code = types[i].code;
  json_t *shape = json_array();
  bool failed = false;
  for (size_t axis = 0; axis < tensor->rank; axis++)
    failed |= json_array_append_new(shape, json_integer((json_int_t)tensor->dims[axis])) != 0;
  json_t *entry = json_pack("{sssos[II]}", "dtype", code, "shape", shape, "data_offsets",
                            (json_int_t)tensor->begin, (json_int_t)tensor->end);
  return !json_object_set_new(root, tensor->name, entry) && !failed;
}

static bool add_metadata(json_t *root, const clc_text *metadata) {
  json_t *entries = json_object();
  bool failed = false;
  for (const char *key = metadata->data; key < metadata->data + metadata->size;) {
    const char *text = key + strlen(key) + 1;
    failed |= json_object_set_new(entries, key, json_string(text)) != 0;
    key = text + strlen(text) + 1;
  }
  return !json_object_set_new(root, metadata_key, entries) && !failed;
}

static int take_bytes(const char *bytes, size_t size, void *text) {
  clc_text_add(text, bytes, size);
  return clc_text_check(text) ? -1 : 0;
}

clc_status clc_tensor_header_write(clc_sink *sink, const clc_tensor_header *header) {
  CLC_TEXT(text);
  json_t *root = json_object();
  bool is_whole = !header->metadata.size || add_metadata(root, &header->metadata);
  for (size_t i = 0; i < header->count; i++)
    is_whole = is_whole && add_tensor(root, &header->tensors[i]);
  is_whole = is_whole && !json_dump_callback(root, take_bytes, &text, JSON_COMPACT);
  json_decref(root);
  if (!is_whole) return CLC_FAIL_MEMORY();
  /* So the elements are aligned for a reader that maps the file. */
  clc_text_printf(&text, "%*s", (int)(-text.size % SIZE_BYTES), "");
  CLC_TRY(clc_text_check(&text));
  if (text.size > LONGEST_HEADER)
    return CLC_FAIL("its header would have %zu bytes, and the format allows %d", text.size,
                    LONGEST_HEADER);
  uint8_t size[SIZE_BYTES];
  for (int i = 0; i < SIZE_BYTES; i++)
    size[i] = (uint8_t)((uint64_t)text.size >> 8 * i);
  size_t elements = header->count ? header->tensors[header->count - 1].end : 0;
  clc_sink_expect(sink, SIZE_BYTES + text.size + elements);
  clc_sink_write(sink, size, SIZE_BYTES);
  clc_sink_write(sink, text.data, text.size);
  return CLC_OK;
}

#else

static clc_status absent(void) {
  return CLC_FAIL(
      "clcore was built without Jansson: install libjansson-dev, and build clcore again");
}

clc_status clc_tensor_header_read(clc_reader *reader, size_t limit, clc_tensor_header *out) {
  (void)reader, (void)limit, (void)out;
  return absent();
}

clc_status clc_tensor_header_write(clc_sink *sink, const clc_tensor_header *header) {
  (void)sink, (void)header;
  return absent();
}

#endif
