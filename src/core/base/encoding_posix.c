#include "core/base/encoding.h"

#include <errno.h>
#include <iconv.h>

clc_status clc_text_decode(clc_text *text, const char *encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1)
    return CLC_FAIL("the encoding \"%s\" is unknown; `iconv -l` lists them", encoding);
  CLC_TEXT(decoded);
  char *in = text->data;
  size_t left = text->size;
  bool has_more = true;
  while (has_more && !decoded.failed) {
    char part[16384], *out = part;
    has_more =
        iconv(converter, &in, &left, &out, &(size_t){sizeof part}) == SIZE_MAX && errno == E2BIG;
    clc_text_add(&decoded, part, out - part);
  }
  iconv_close(converter);
  CLC_TRY(clc_text_check(&decoded));
  if (left)
    return CLC_FAIL("it is cut short or is not in %s, at byte %zu", encoding,
                    text->size - left + 1);
  clc_text_free(text);
  *text = clc_text_take(&decoded);
  return CLC_OK;
}

bool clc_is_utf8(const char *string) {
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  size_t left = strlen(string);
  for (char *in = (char *)string, *before = NULL; left && in != before;) {
    char part[256], *out = part;
    before = in;
    iconv(converter, &in, &left, &out, &(size_t){sizeof part});
  }
  iconv_close(converter);
  return !left;
}
