#include "core/formats/sound.h"

#ifdef CLC_HAS_SNDFILE

#include "core/base/cancel.h"
#include "core/base/room.h"

#include <math.h>
#include <pthread.h>
#include <sndfile.h>

/* Frames at a time. The Vorbis encoder overflows the stack if it gets many. */
enum { STEP = 4096 };

/* libsndfile keeps the cause of a failure to open in one place for all threads. */
static clc_status open_sound(SF_VIRTUAL_IO *io, int mode, SF_INFO *info, void *data,
                             SNDFILE **out) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  *out = sf_open_virtual(io, mode, info, data);
  clc_status status = *out ? CLC_OK : CLC_FAIL("%s", sf_strerror(NULL));
  pthread_mutex_unlock(&lock);
  return status;
}

/* Decoding */

typedef struct {
  const uint8_t *bytes;
  sf_count_t size, at;
} source;

static sf_count_t source_size(void *data) {
  return ((source *)data)->size;
}

static sf_count_t source_seek(sf_count_t offset, int whence, void *data) {
  source *self = data;
  sf_count_t from = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? self->at : self->size;
  if (__builtin_add_overflow(from, offset, &offset) || offset < 0) return -1;
  return self->at = offset;
}

static sf_count_t source_read(void *out, sf_count_t size, void *data) {
  source *self = data;
  if (size > self->size - self->at) size = self->size - self->at;
  if (size <= 0) return 0;
  memcpy(out, self->bytes + self->at, size);
  self->at += size;
  return size;
}

static sf_count_t source_tell(void *data) {
  return ((source *)data)->at;
}

static uint64_t little_endian(const uint8_t *bytes, unsigned size) {
  uint64_t value = 0;
  while (size--)
    value = value << 8 | bytes[size];
  return value;
}

/* libsndfile gives what there is of a WAV or Ogg file that is cut short, and reports nothing. */

static bool is_wav_cut(const uint8_t *bytes, size_t size) {
  /* A program that writes to a pipe cannot go back, and leaves a length of about 2 or 4 GiB. */
  enum { HEADER = 12, CHUNK_HEADER = 8, UNKNOWN = 0x7FFFF000, RF64_LENGTH_AT = 28 };
  for (size_t at = HEADER, length; at + CHUNK_HEADER <= size; at += length + length % 2) {
    bool is_data = !memcmp(bytes + at, "data", 4);
    length = little_endian(bytes + at + 4, 4);
    at += CHUNK_HEADER;
    if (is_data && !memcmp(bytes, "RF64", 4) && at >= RF64_LENGTH_AT + 8)
      return little_endian(bytes + RF64_LENGTH_AT, 8) > size - at;
    if (is_data) return length > size - at && (length & UNKNOWN) != UNKNOWN && length != 1U << 31;
  }
  return false;
}

/* libsndfile leaks if a page of the headers is damaged. Ogg's checksum is not zlib's: its bits run
 * the other way. */
static bool is_page_whole(const uint8_t *page, size_t size) {
  enum { CHECKSUM_AT = 22 };
  uint32_t sum = 0;
  for (size_t i = 0; i < size; i++) {
    sum ^= i - CHECKSUM_AT < sizeof sum ? 0 : (uint32_t)page[i] << 24;
    for (int bit = 0; bit < 8; bit++)
      sum = sum << 1 ^ (sum >> 31 ? 0x04C11DB7 : 0);
  }
  return sum == little_endian(page + CHECKSUM_AT, sizeof sum);
}

/* Every page has to be whole, and the last to say that it is the last. */
static bool is_ogg_cut(const uint8_t *bytes, size_t size) {
  enum { FLAGS_AT = 5, LAST_PAGE = 4, HEADER = 27 };
  bool has_ended = false;
  for (size_t at = 0; at + HEADER <= size && !memcmp(bytes + at, "OggS", 4);) {
    const uint8_t *page = bytes + at;
    size_t segments = page[HEADER - 1];
    if ((at += HEADER + segments) > size) return true;
    for (size_t i = 0; i < segments; i++)
      at += page[HEADER + i];
    if (at > size || !is_page_whole(page, (size_t)(bytes + at - page))) return true;
    has_ended = page[FLAGS_AT] & LAST_PAGE;
  }
  return !has_ended;
}

static clc_status read_frames(SNDFILE *file, const SF_INFO *info, size_t max_bytes, clc_text *out) {
  size_t frame = info->channels * sizeof(float);
  bool has_length = info->frames != SF_COUNT_MAX; /* a FLAC file from a pipe has none */
  if (has_length && (size_t)info->frames > max_bytes / frame)
    return CLC_FAIL("its %lld frames are more than the limit of %zu bytes", (long long)info->frames,
                    max_bytes);
  size_t expected = ((has_length ? info->frames : 0) + STEP) * frame;
  CLC_TRY(clc_room_check(expected));
  clc_text_reserve(out, expected);
  for (sf_count_t got = STEP; got > 0;) {
    CLC_TRY(clc_cancel_check());
    if (!clc_text_reserve(out, STEP * frame)) return CLC_FAIL_MEMORY();
    got = sf_readf_float(file, (float *)(out->data + out->size), STEP);
    if (sf_error(file)) return CLC_FAIL("it is damaged or cut short: %s", sf_strerror(file));
    out->size += got * frame;
    if (out->size > max_bytes)
      return CLC_FAIL("it unpacks to more than the limit of %zu bytes", max_bytes);
  }
  if (!has_length || out->size == info->frames * frame) return CLC_OK;
  return CLC_FAIL("it is damaged or cut short: %zu of its %lld frames are there", out->size / frame,
                  (long long)info->frames);
}

clc_status clc_sound_decode(const char *bytes, size_t size, size_t max_bytes, clc_sound *out) {
  static SF_VIRTUAL_IO io = {source_size, source_seek, source_read, NULL, source_tell};
  source input = {(const uint8_t *)bytes, (sf_count_t)size};
  bool has_tag = size > 3 && !memcmp(bytes, "ID3", 3); /* which may come before FLAC */
  if (!clc_is_sound(bytes, size) && !has_tag) return CLC_FAIL("it is not a WAV, FLAC or Ogg file");
  if (*bytes == 'O' ? is_ogg_cut(input.bytes, size)
                    : *bytes == 'R' && bytes[3] != 'X' && is_wav_cut(input.bytes, size))
    return CLC_FAIL("it is damaged or cut short: part of it is missing");
  SF_INFO info = {0};
  SNDFILE *file = NULL;
  if (open_sound(&io, SFM_READ, &info, &input, &file)) {
    clc_error_prefix("it is damaged, or packed in an unknown way: ");
    return CLC_ERROR;
  }
  CLC_TEXT(samples);
  clc_status status = read_frames(file, &info, max_bytes, &samples);
  sf_close(file);
  CLC_TRY(status);
  *out = (clc_sound){samples.size / sizeof(float) / info.channels, info.channels, info.samplerate};
  out->samples = clc_text_take(&samples).data;
  return CLC_OK;
}

/* Encoding */

static sf_count_t sink_seek(sf_count_t offset, int whence, void *sink) {
  return clc_sink_seek(sink, offset, whence);
}

static sf_count_t sink_tell(void *sink) {
  return clc_sink_seek(sink, 0, SEEK_CUR);
}

static sf_count_t sink_size(void *sink) {
  sf_count_t at = sink_tell(sink), size = clc_sink_seek(sink, 0, SEEK_END);
  clc_sink_seek(sink, at, SEEK_SET);
  return size;
}

static sf_count_t sink_write(const void *bytes, sf_count_t size, void *sink) {
  return clc_sink_write(sink, bytes, size) ? size : 0;
}

static clc_status choose_format(clc_sound_format format, const clc_sound *sound, SF_INFO *out) {
  /* Past its rates, libsndfile crashes in the Vorbis encoder that it could not set up. */
  static const struct {
    const char *name;
    size_t channels;
    int rate, of_floats, of_shorts;
  } formats[] = {
      {"a WAV", 1024, INT32_MAX / 4096, SF_FORMAT_WAV | SF_FORMAT_FLOAT,
       SF_FORMAT_WAV | SF_FORMAT_PCM_16},
      {"a FLAC", 8, 655350, SF_FORMAT_FLAC | SF_FORMAT_PCM_24, SF_FORMAT_FLAC | SF_FORMAT_PCM_16},
      {"an Ogg", 255, 200000, SF_FORMAT_OGG | SF_FORMAT_VORBIS, SF_FORMAT_OGG | SF_FORMAT_VORBIS}};
  if (sound->channels > formats[format].channels)
    return CLC_FAIL(
        "%s file has at most %zu channels, got %zu; a sound has shape {frames, channels}",
        formats[format].name, formats[format].channels, sound->channels);
  if (sound->rate > formats[format].rate)
    return CLC_FAIL("%s file has a rate of at most %d, got %d", formats[format].name,
                    formats[format].rate, sound->rate);
  *out =
      (SF_INFO){.samplerate = sound->rate,
                .channels = (int)sound->channels,
                .format = sound->is_short ? formats[format].of_shorts : formats[format].of_floats};
  size_t nbytes = sound->frames * sound->channels * (sound->is_short ? 2 : 4);
  if (format == CLC_SOUND_WAV && nbytes > UINT32_MAX - (1 << 16)) /* too long for its header */
    out->format ^= SF_FORMAT_WAV ^ SF_FORMAT_RF64;
  return CLC_OK;
}

static clc_status check_finite(const clc_sound *sound) {
  for (size_t i = 0; !sound->is_short && i < sound->frames * sound->channels; i++)
    if (!isfinite(((const float *)sound->samples)[i]))
      return CLC_FAIL("frame %zu has NaN or an infinity", i / sound->channels + 1);
  return CLC_OK;
}

static clc_status write_frames(SNDFILE *file, clc_sound_format format, const clc_sound *sound) {
  sf_command(file, SFC_SET_CLIPPING, NULL, SF_TRUE);
  sf_command(file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE); /* which has the time of day */
  /* Else no frames would give no header. An Ogg file would get it twice. */
  if (format == CLC_SOUND_FLAC) sf_command(file, SFC_UPDATE_HEADER_NOW, NULL, 0);
  for (size_t done = 0; done < sound->frames && !sf_error(file); done += STEP) {
    CLC_TRY(clc_cancel_check());
    sf_count_t count = sound->frames - done < STEP ? (sf_count_t)(sound->frames - done) : STEP;
    size_t first = done * sound->channels;
    if (count != (sound->is_short ? sf_writef_short(file, (short *)sound->samples + first, count)
                                  : sf_writef_float(file, (float *)sound->samples + first, count)))
      return CLC_FAIL("%s", sf_strerror(file));
  }
  return sf_error(file) ? CLC_FAIL("%s", sf_strerror(file)) : CLC_OK;
}

clc_status clc_sound_encode(clc_sink *sink, clc_sound_format format, const clc_sound *sound) {
  static SF_VIRTUAL_IO io = {sink_size, sink_seek, NULL, sink_write, sink_tell};
  SF_INFO info;
  SNDFILE *file = NULL;
  CLC_TRY(choose_format(format, sound, &info));
  CLC_TRY(check_finite(sound));
  CLC_TRY(open_sound(&io, SFM_WRITE, &info, sink, &file));
  clc_status status = write_frames(file, format, sound);
  int code = sf_close(file);
  return code && !status ? CLC_FAIL("%s", sf_error_number(code)) : status;
}

#else

#pragma GCC diagnostic ignored "-Wunused-parameter"

static clc_status absent(void) {
  return CLC_FAIL(
      "clcore was built without libsndfile: install libsndfile1-dev, and build clcore again");
}

clc_status clc_sound_decode(const char *bytes, size_t size, size_t max_bytes, clc_sound *out) {
  return absent();
}

clc_status clc_sound_encode(clc_sink *sink, clc_sound_format format, const clc_sound *sound) {
  return absent();
}

#endif
