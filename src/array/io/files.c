#include "array/io/files.h"

#include "array/io/npz.h"
#include "array/io/table.h"
#include "core/formats/jpeg.h"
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
  /* An archive is read a member at a time, unless it comes through a pipe. */
  if (request->format == CLC_NPZ && path && clc_disk_look(path).kind != CLC_DISK_OTHER &&
      !holds_npy(path))
    return clc_npz_decode(path, NULL, limits, out);

  /* Other files may be far larger than what is taken from them, so only the host limits those. */
  size_t most = request->format == CLC_NPY   ? limits->array_bytes + CLC_NPY_HEADER_ROOM
                : request->format == CLC_RAW ? limits->array_bytes
                                             : SIZE_MAX;
  CLC_TEXT(file);
  CLC_TRY(clc_input_read(&request->input, most, &file));
  if (request->format == CLC_RAW)
    return clc_raw_decode(&file, request->table.type, request->is_complex, out);
  if (request->format != CLC_PNG && !request->table.as_columns && clc_is_npy(file.data, file.size))
    request->format = CLC_NPY;
  if (request->format == CLC_NPY) return clc_npy_decode(&file, limits, out);
  if (request->format == CLC_NPZ) return clc_npz_decode(NULL, &file, limits, out);
  if (clc_format_is_picture(request->format)) return decode_picture(&file, request, out);
  if (clc_format_is_sound(request->format)) return decode_sound(&file, limits, out);
  return clc_table_decode(&file, request->format, &request->table, limits, out);
}

clc_status clc_load(clc_load_request *request, clc_contents *out) {
  clc_status status = load(request, out);
  if (status) clc_contents_free(out);
  return clc_input_blame(&request->input, status);
}

static clc_status encode(clc_sink *sink, const clc_save_request *request,
                         const clc_contents *contents) {
  clc_file_format format = request->format;
  if (format == CLC_NPZ) return clc_npz_encode(sink, contents, request->compress);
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

clc_status clc_save(const clc_save_request *request, const clc_contents *contents,
                    clc_text *bytes) {
  clc_sink sink;
  CLC_TRY(clc_sink_open(request->path, 0666, &sink));
  clc_status status = clc_sink_close(&sink, encode(&sink, request, contents));
  *bytes = sink.bytes;
  return status;
}
