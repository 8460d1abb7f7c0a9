#include "core/base/encoding.h"

#include "core/base/wide_windows.h"

#include <limits.h>

/* Windows numbers UTF-16 too, but converts only to it. */
enum { UTF16_LE = 1200, UTF16_BE = 1201, ISO_8859 = 28590 };

/* Each is the start of a name, without its punctuation. Digits that follow add to the page. */
static const struct {
  const char *name;
  UINT page;
  bool takes_number;
} names[] = {{"WINDOWS", 0, true},
             {"CP", 0, true},
             {"IBM", 0, true},
             {"ISO8859", ISO_8859, true},
             {"LATIN1", ISO_8859 + 1},
             {"LATIN2", ISO_8859 + 2},
             {"LATIN9", ISO_8859 + 15},
             {"UTF8", CP_UTF8},
             {"UTF16", UTF16_LE},
             {"UTF16LE", UTF16_LE},
             {"UTF16BE", UTF16_BE},
             {"ASCII", 20127},
             {"USASCII", 20127},
             {"MACINTOSH", 10000},
             {"KOI8R", 20866},
             {"KOI8U", 21866},
             {"SHIFTJIS", 932},
             {"SJIS", 932},
             {"EUCJP", 20932},
             {"GBK", 936},
             {"GB2312", 936},
             {"GB18030", 54936},
             {"EUCKR", 949},
             {"BIG5", 950}};

static UINT find_page(const char *encoding) {
  char letters[32] = "";
  for (size_t length = 0; *encoding && length + 1 < sizeof letters; encoding++)
    if (!strchr("-_", *encoding)) letters[length++] = *encoding;
  for (size_t i = 0; i < CLC_LENGTH(names); i++) {
    const char *rest = letters + strlen(names[i].name);
    if (_strnicmp(letters, names[i].name, strlen(names[i].name)) != 0) continue;
    if (!names[i].takes_number && !*rest) return names[i].page;
    if (names[i].takes_number && *rest && !rest[strspn(rest, "0123456789")])
      return names[i].page + strtoul(rest, NULL, 10);
  }
  return 0;
}

/* Gives the count of `out`, or 0 if the bytes are not in that code page. */
static int to_wide(const clc_text *text, UINT page, wchar_t *out) {
  int size = (int)text->size;
  if (page != UTF16_LE && page != UTF16_BE)
    return MultiByteToWideChar(page, MB_ERR_INVALID_CHARS, text->data, size, out, size);
  if (page == UTF16_BE || !strncmp(text->data, "\xFE\xFF", 2))
    _swab(text->data, (char *)out, size);
  else
    memcpy(out, text->data, text->size);
  return size % 2 ? 0 : size / 2;
}

clc_status clc_text_decode(clc_text *text, const char *encoding) {
  UINT page = find_page(encoding);
  if (page != UTF16_LE && page != UTF16_BE && (page <= CP_THREAD_ACP || !IsValidCodePage(page)))
    return CLC_FAIL("the encoding \"%s\" is unknown; name a code page, such as \"cp1252\"",
                    encoding);
  if (!text->size) return CLC_OK;
  if (text->size > INT_MAX / 3)
    return CLC_FAIL("it is too large for Windows to convert from %s; save it as UTF-8", encoding);
  CLC_AUTO_FREE wchar_t *wide = CLC_TRY_ALLOC(malloc(text->size * sizeof *wide));
  int count = to_wide(text, page, wide);
  int size = WideCharToMultiByte(CP_UTF8, WC_ERR_INVALID_CHARS, wide, count, NULL, 0, NULL, NULL);
  if (!size) return CLC_FAIL("it is cut short or is not in %s", encoding);
  char *decoded = CLC_TRY_ALLOC(calloc((size_t)size + 1, 1));
  WideCharToMultiByte(CP_UTF8, 0, wide, count, decoded, size, NULL, NULL);
  clc_text_free(text);
  *text = (clc_text){decoded, (size_t)size, (size_t)size + 1};
  return CLC_OK;
}

bool clc_is_utf8(const char *string) {
  return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, string, -1, NULL, 0);
}
