#include "core/program/lexer.h"

static bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}

static bool skip(clc_lexer *lexer, const char pair[2]) {
  if (lexer->end - lexer->at < 2 || lexer->at[0] != pair[0] || lexer->at[1] != pair[1])
    return false;
  lexer->at += 2;
  return true;
}

static bool in_line(const clc_lexer *lexer) {
  return lexer->at < lexer->end && *lexer->at != '\n';
}

static bool skip_comment(clc_lexer *lexer) {
  if (skip(lexer, "//")) {
    while (in_line(lexer))
      if (!skip(lexer, "\\\n")) lexer->at++;
    return true;
  }
  if (!skip(lexer, "/*")) return false;
  for (; lexer->at < lexer->end; lexer->at++)
    if (skip(lexer, "*/")) return true;
  lexer->open_comment = true;
  return true;
}

static bool skip_string(clc_lexer *lexer) {
  char quote = *lexer->at;
  if (quote != '"' && quote != '\'') return false;
  lexer->at++;
  while (in_line(lexer)) {
    char c = *lexer->at++;
    if (c == quote) break;
    if (c == '\\' && lexer->at < lexer->end) lexer->at++;
  }
  return true;
}

static void skip_blanks(clc_lexer *lexer) {
  while (lexer->at < lexer->end) {
    if (skip_comment(lexer) || skip(lexer, "\\\n")) continue;
    char c = *lexer->at;
    if (c != ' ' && (c < '\t' || c > '\r')) return;
    if (c == '\n') lexer->mid_line = false;
    lexer->at++;
  }
}

static clc_token_kind scan(clc_lexer *lexer) {
  if (lexer->at == lexer->end) return CLC_TOKEN_END;
  if (skip_string(lexer)) return CLC_TOKEN_STRING;
  char first = *lexer->at++;
  if (first == '#' && !lexer->mid_line) {
    while (in_line(lexer))
      if (!skip_comment(lexer) && !skip(lexer, "\\\n") && !skip_string(lexer)) lexer->at++;
    return CLC_TOKEN_DIRECTIVE;
  }
  if (!is_letter(first) && !clc_is_digit(first)) return CLC_TOKEN_MARK;
  while (lexer->at < lexer->end && (is_letter(*lexer->at) || clc_is_digit(*lexer->at)))
    lexer->at++;
  return clc_is_digit(first) ? CLC_TOKEN_NUMBER : CLC_TOKEN_WORD;
}

clc_token clc_lex_next(clc_lexer *lexer) {
  clc_token previous = lexer->token;
  skip_blanks(lexer);
  const char *start = lexer->at;
  clc_token_kind kind = scan(lexer);
  lexer->token = (clc_token){kind, start, (size_t)(lexer->at - start)};
  lexer->mid_line = true;
  return previous;
}

clc_token clc_lex_next_directive(clc_lexer *lexer) {
  while (lexer->token.kind != CLC_TOKEN_END && lexer->token.kind != CLC_TOKEN_DIRECTIVE)
    clc_lex_next(lexer);
  return clc_lex_next(lexer);
}

clc_lexer clc_lex(const char *text, size_t size) {
  clc_lexer lexer = {.at = text, .end = text + size};
  clc_lex_next(&lexer);
  return lexer;
}

clc_lexer clc_lex_directive(clc_token directive) {
  return clc_lex(directive.start + 1, directive.length - 1);
}

bool clc_lex_accept(clc_lexer *lexer, const char *text) {
  if (!clc_token_is(lexer->token, text)) return false;
  clc_lex_next(lexer);
  return true;
}

bool clc_token_among(clc_token token, const char *words) {
  while (*words) {
    size_t length = strcspn(words, " ");
    if (length == token.length && !memcmp(words, token.start, length)) return true;
    words += length + (words[length] == ' ');
  }
  return false;
}

bool clc_is_identifier(const char *text) {
  size_t size = strlen(text);
  clc_token token = clc_lex(text, size).token;
  return token.kind == CLC_TOKEN_WORD && token.length == size;
}
