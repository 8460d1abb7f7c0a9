/* The tokens of OpenCL C, with no preprocessing: enough to find includes and declarations, in one
 * pass over any bytes. Tokens borrow from the text. Any thread may call these. */
#pragma once

#include "core/base/text.h"

typedef enum {
  CLC_TOKEN_END,
  CLC_TOKEN_WORD,
  CLC_TOKEN_NUMBER,
  CLC_TOKEN_STRING,
  CLC_TOKEN_DIRECTIVE, /* from its # to the end of its line */
  CLC_TOKEN_MARK       /* any other byte */
} clc_token_kind;

typedef struct {
  clc_token_kind kind;
  const char *start;
  size_t length;
} clc_token;

typedef struct {
  clc_token token; /* the current one */
  const char *at, *end;
  bool mid_line;
  bool open_comment; /* the text ended inside one */
} clc_lexer;

/* A lexer that stands on the first token; of a directive, on its name. */
clc_lexer clc_lex(const char *text, size_t size);
clc_lexer clc_lex_directive(clc_token directive);

/* Moves on, and returns the token that it stood on. */
clc_token clc_lex_next(clc_lexer *lexer);

/* Moves past the next directive and gives it; at the end, a token of no length. */
clc_token clc_lex_next_directive(clc_lexer *lexer);

/* Moves on only if the current token is `text`. */
bool clc_lex_accept(clc_lexer *lexer, const char *text);

static inline bool clc_token_same(clc_token a, clc_token b) {
  return a.length == b.length && !memcmp(a.start, b.start, a.length);
}

static inline bool clc_token_is(clc_token token, const char *text) {
  return strlen(text) == token.length && !memcmp(token.start, text, token.length);
}

/* Whether the token is one of `words`, which are separated by spaces. */
bool clc_token_among(clc_token token, const char *words);

bool clc_is_identifier(const char *text);

/* The arguments for "%.*s", cut short for a message. */
#define CLC_TOKEN_TEXT(token) (int)((token).length < 64 ? (token).length : 64), (token).start
