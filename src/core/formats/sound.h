/* WAV, FLAC and Ogg files, through libsndfile. Without it, decoding and encoding fail and name its
 * package. Any thread may call these. */
#pragma once

#include "core/base/sink.h"

typedef enum { CLC_SOUND_WAV, CLC_SOUND_FLAC, CLC_SOUND_OGG } clc_sound_format;

/* A frame has a sample for each channel. The samples are floats, with full scale at 1. */
typedef struct {
  size_t frames, channels;
  int rate;      /* frames a second */
  bool is_short; /* the samples are 16-bit integers instead, which only encoding takes */
  void *samples;
} clc_sound;

/* Whether a file that begins so has one of the three formats. */
static inline bool clc_is_sound(const char *bytes, size_t size) {
  return size >= 12 &&
         (!memcmp(bytes + 8, "WAVE", 4) || !memcmp(bytes, "fLaC", 4) || !memcmp(bytes, "OggS", 4));
}

/* A sound that says it is past the limit is refused before memory is taken. The caller frees
 * `out->samples`. */
clc_status clc_sound_decode(const char *bytes, size_t size, size_t max_bytes, clc_sound *out);

clc_status clc_sound_encode(clc_sink *sink, clc_sound_format format, const clc_sound *sound);
