/* Bytes from outside as UTF-8, through iconv or Windows's code pages; see system.h. Any thread may
 * call these. */
#pragma once

#include "core/base/text.h"

/* Replaces bytes in an encoding, as iconv names it, by the same text in UTF-8. */
clc_status clc_text_decode(clc_text *text, const char *encoding);

bool clc_is_utf8(const char *string);
