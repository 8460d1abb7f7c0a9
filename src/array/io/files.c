#include "array/io/files.h"

#include "array/io/matrix_market.h"
#include "array/io/npz.h"
#include "array/io/table.h"
#include "core/base/room.h"
#include "core/formats/jpeg.h"
#include "core/formats/safetensors.h"
#include "core/formats/sound.h"

static clc_status decode_picture(const clc_text *file, const clc_load_request *request,
                                 clc_contents *out) {
  clc_picture_limits most = {INT32_MAX, INT32_MAX, request->limits.array_bytes};
  clc_picture picture;
  CLC_TRY(request->format == CLC_PNG
              ? clc_png_decode(file->data, file->size, &most, request->orient, &picture)
              : clc_jpeg_decode(file->data, file->size, most.bytes, request->orient, &picture));
  clc_shape shape = {picture.channels > 1 ? 3 : 2,
                     {picture.height, picture.width, picture.channels}};
  return clc_contents_take(out, picture.depth == 16 ? CLC_USHORT : CLC_UCHAR, &shape,
                           picture.samples);
}

static clc_status decode_sound(const clc_text *file, const clc_limits *limits, clc_contents *out) {
  clc_sound sound;
  CLC_TRY(clc_sound_decode(file->data, file->size, limits->array_bytes, &sound));
  out->rate = sound.rate;
  clc_shape shape = {sound.channels > 1 ? 2 : 1, {sound.frames, sound.channels}};
  return clc_contents_take(out, CLC_FLOAT, &shape, sound.samples);
}

_Static_assert((int)CLC_TENSOR_AXES == (int)CLC_MAX_RANK, "a tensor's shape is an array's");

static clc_status add_tensor(const clc_tensor *tensor, const clc_limits *limits,
                             clc_contents *out) {
  clc_member *member = NULL;
  CLC_TRY(clc_contents_add(out, tensor->name, &member));
  bool is_complex = tensor->type && !strcmp(tensor->type, "cfloat");
  if (!tensor->type || tensor->rank + is_complex > CLC_MAX_RANK) {
    member->npy = (clc_npy){CLC_UCHAR, .count = tensor->end - tensor->begin};
    member->refusal =
        tensor->type ? clc_printed("it has more than %d dimensions", CLC_MAX_RANK - is_complex)
                     : clc_printed("it is of type %s, which arrays do not have", tensor->code.text);
    return member->refusal ? CLC_OK : CLC_FAIL_MEMORY();
  }
  clc_shape shape = {(unsigned)tensor->rank};
  memcpy(shape.dims, tensor->dims, sizeof tensor->dims);
  if (is_complex) shape.dims[shape.rank++] = 2;
  clc_member_describe(member, is_complex ? CLC_FLOAT : clc_dtype_named(tensor->type), &shape);
  member->npy.is_complex = is_complex;
  clc_status status = clc_npy_check(&member->npy, limits);
  if (status) clc_error_prefix("in %s: ", clc_excerpt_of(tensor->name).text);
  return status;
}

static clc_status list_tensors(clc_load_request *request, clc_contents *out) {
  const clc_limits *limits = &request->limits;
  clc_reader *reader = &request->reader;
  CLC_SCOPED(clc_tensor_header, header);
  CLC_TRY(clc_reader_open(&request->input, reader));
  CLC_TRY(clc_tensor_header_read(reader, limits->total_bytes + CLC_NPY_HEADER_ROOM, &header));
  if (reader->size - reader->at > limits->total_bytes)
    return CLC_FAIL("its tensors have %zu bytes, and %s is %zu in all", reader->size - reader->at,
                    clc_limit_words(limits), limits->total_bytes);
  for (size_t i = 0; i < header.count; i++)
    CLC_TRY(add_tensor(&header.tensors[i], limits, out));
  out->metadata = clc_text_take(&header.metadata);
  out->unread = out->count;
  return CLC_OK;
}

static clc_status load_tensors(clc_load_request *request, clc_contents *out) {
  if (!out->unread) CLC_TRY(list_tensors(request, out));
  for (size_t taken = 0; out->unread; out->unread--) {
    clc_member *member = &out->members[out->count - out->unread];
    size_t nbytes = clc_member_bytes(member);
    if (taken && taken + nbytes > CLC_PART_BYTES) return CLC_OK;
    taken += nbytes;
    if (!member->refusal) member->elements = member->block = CLC_TRY_ROOM(nbytes);
    CLC_TRY(clc_reader_read(&request->reader, member->elements, nbytes));
    if (!member->refusal) clc_npy_make_native(&member->npy, member->elements);
  }
  clc_reader_close(&request->reader);
  return CLC_OK;
}

static bool holds_npy(const char *path) {
  FILE *file = clc_disk_read(path);
  if (!file) return false;
  char start[8];
  size_t size = fread(start, 1, sizeof start, file);
  (void)fclose(file);
  return clc_is_npy(start, size);
}

static clc_status load(clc_load_request *request, clc_contents *out) {
  const clc_limits *limits = &request->limits;
  const char *path = request->input.path;
  if (out->unread) return load_tensors(request, out);
  /* An archive is read a member at a time, unless it comes through a pipe. */
  bool is_on_disk =
      clc_format_is_archive(request->format) && path && clc_disk_look(path).kind != CLC_DISK_OTHER;
  if (is_on_disk && holds_npy(path)) request->format = CLC_NPY;
  if (request->format == CLC_SAFETENSORS) return load_tensors(request, out);
  if (request->format == CLC_NPZ && is_on_disk) return clc_npz_decode(path, NULL, limits, out);

  /* Other files may be far larger than what is taken from them, so only the host limits those. */
  size_t most = request->format == CLC_NPY   ? limits->array_bytes + CLC_NPY_HEADER_ROOM
                : request->format == CLC_RAW ? limits->array_bytes
                                             : SIZE_MAX;
  CLC_TEXT(file);
  CLC_TRY(clc_input_read(&request->input, most, &file));
  if (request->format == CLC_RAW)
    return clc_raw_decode(&file, request->table.type, request->is_complex, out);
  if (request->format == CLC_MATRIX_MARKET) return clc_matrix_market_decode(&file, limits, out);
  if (request->format != CLC_PNG && !request->table.as_columns && clc_is_npy(file.data, file.size))
    request->format = CLC_NPY;
  if (request->format == CLC_NPY) return clc_npy_decode(&file, limits, out);
  if (request->format == CLC_NPZ) return clc_npz_decode(NULL, &file, limits, out);
  if (clc_format_is_picture(request->format)) return decode_picture(&file, request, out);
  if (clc_format_is_sound(request->format)) return decode_sound(&file, limits, out);
  return clc_table_decode(&file, request->format, &request->table, limits, out);
}

static void narrow_doubles(clc_member *member) {
  if (member->refusal || member->npy.type != CLC_DOUBLE) return;
  member->npy.type = CLC_FLOAT;
  char *elements = member->elements;
  for (size_t i = 0; i < member->npy.count; i++)
    clc_number_store(CLC_FLOAT, clc_number_load(CLC_DOUBLE, elements + i * sizeof(double)),
                     elements + i * sizeof(float));
}

clc_status clc_load(clc_load_request *request, clc_contents *out) {
  clc_status status = load(request, out);
  if (status) clc_contents_free(out);
  for (size_t i = 0; request->narrows_doubles && i < out->count; i++)
    narrow_doubles(&out->members[i]);
  return clc_input_blame(&request->input, status);
}

static clc_status write_tensor_header(clc_sink *sink, const clc_contents *contents) {
  CLC_AUTO_FREE clc_tensor *tensors = CLC_TRY_ALLOC(calloc(contents->count + 1, sizeof *tensors));
  for (size_t i = 0; i < contents->count; i++) {
    const clc_member *member = &contents->members[i];
    const clc_npy *npy = &member->npy;
    size_t begin = i ? tensors[i - 1].end : 0;
    tensors[i] = (clc_tensor){member->name, npy->is_complex ? "cfloat" : clc_dtypes[npy->type].name,
                              .rank = npy->shape.rank - npy->is_complex, .begin = begin,
                              .end = begin + clc_member_bytes(member)};
    memcpy(tensors[i].dims, npy->shape.dims, sizeof tensors[i].dims);
  }
  return clc_tensor_header_write(
      sink, &(clc_tensor_header){tensors, contents->count, contents->metadata});
}

static clc_status encode_tensors(clc_sink *sink, const clc_contents *contents, size_t first,
                                 size_t end) {
  if (!first) CLC_TRY(write_tensor_header(sink, contents));
  for (size_t i = first; i < end; i++)
    clc_sink_write(sink, contents->members[i].elements, clc_member_bytes(&contents->members[i]));
  return CLC_OK;
}

static clc_status encode(clc_sink *sink, const clc_save_request *request,
                         const clc_contents *contents) {
  clc_file_format format = request->format;
  if (format == CLC_NPZ) return clc_npz_encode(sink, contents, request->compress);
  if (format == CLC_MATRIX_MARKET)
    return clc_matrix_market_encode(sink, contents, request->compress);
  if (clc_format_is_table(format)) return clc_table_encode(sink, format, contents);
  const clc_member *member = contents->members;
  if (format == CLC_NPY) return clc_npy_encode(sink, member);
  const clc_shape *shape = &member->npy.shape;
  if (clc_format_is_sound(format))
    return clc_sound_encode(sink, (clc_sound_format)(format - CLC_WAV),
                            &(clc_sound){shape->dims[0], shape->rank == 2 ? shape->dims[1] : 1,
                                         contents->rate, member->npy.type == CLC_SHORT,
                                         member->elements});
  clc_picture picture = {shape->dims[1], shape->dims[0],
                         shape->rank == 3 ? (unsigned)shape->dims[2] : 1,
                         8 * clc_dtypes[member->npy.type].size, member->elements};
  return format == CLC_PNG ? clc_png_encode(sink, &picture)
                           : clc_jpeg_encode(sink, &picture, request->quality);
}

clc_status clc_save(clc_save_request *request, const clc_contents *contents, size_t first,
                    size_t end) {
  clc_sink *sink = &request->sink;
  if (!first) CLC_TRY(clc_sink_open(request->path, 0666, sink));
  clc_status status = request->format == CLC_SAFETENSORS
                          ? encode_tensors(sink, contents, first, end)
                          : encode(sink, request, contents);
  return status || sink->error || end == contents->count ? clc_sink_close(sink, status) : CLC_OK;
}
