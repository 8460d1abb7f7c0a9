#include "core/program/outline.h"

/* Both sides of an #if are read. The probe finds out which one the compiler took. */
static clc_token peek(clc_lexer *lexer) {
  while (lexer->token.kind == CLC_TOKEN_DIRECTIVE)
    clc_lex_next(lexer);
  return lexer->token;
}

static clc_token take(clc_lexer *lexer) {
  peek(lexer);
  return clc_lex_next(lexer);
}

/* Moves past the bracket that closes one just taken. */
static void skip_brackets(clc_lexer *lexer) {
  for (size_t depth = 1; depth && peek(lexer).kind != CLC_TOKEN_END;) {
    clc_token token = take(lexer);
    depth += clc_token_among(token, "( [ {");
    depth -= clc_token_among(token, ") ] }");
  }
}

static void skip_attributes(clc_lexer *lexer, clc_outline_struct *item) {
  while (clc_token_is(peek(lexer), "__attribute__")) {
    item->has_attributes = true;
    take(lexer);
    take(lexer);
    skip_brackets(lexer);
  }
}

static clc_token take_name(clc_lexer *lexer, clc_outline_struct *item) {
  skip_attributes(lexer, item);
  clc_token name = peek(lexer).kind == CLC_TOKEN_WORD ? take(lexer) : clc_name("");
  skip_attributes(lexer, item);
  return name;
}

static clc_status scan_fields(clc_lexer *lexer, clc_outline_struct *item) {
  bool plain = !clc_token_is(item->keyword, "union");
  clc_outline_field field = {0};
  size_t finished = 0;
  for (;;) {
    skip_attributes(lexer, item);
    clc_token token = take(lexer);
    if (token.kind == CLC_TOKEN_END || clc_token_is(token, "}")) break;
    if (token.kind == CLC_TOKEN_WORD) {
      if (field.name.length) field.type = field.name;
      field.name = token;
      field.rank = 0;
    } else if (!clc_token_among(token, ", ;")) {
      plain &= clc_token_is(token, "[") && ++field.rank <= CLC_MAX_RANK;
      if (clc_token_among(token, "( [ {")) skip_brackets(lexer);
    } else if (plain && field.name.length) {
      clc_outline_field *added = CLC_TRY_ALLOC(CLC_APPEND(item->fields, item->field_count));
      *added = field;
      plain = field.type.length && item->field_count <= CLC_MAX_FIELDS;
      field.name.length = 0;
      if (clc_token_is(token, ",")) continue;
      for (; finished < item->field_count; finished++)
        item->fields[finished].after = token.start + 1;
      field.type.length = 0;
    }
  }
  if (!plain || field.name.length || finished < item->field_count) item->field_count = 0;
  return CLC_OK;
}

static clc_status scan_struct(clc_lexer *lexer, clc_token keyword, bool in_typedef,
                              clc_outline *out) {
  clc_outline_struct item = {.keyword = keyword, .alias = clc_name("")};
  item.tag = take_name(lexer, &item);
  if (!clc_token_is(peek(lexer), "{")) return CLC_OK;
  item.inside = take(lexer).start + 1;
  clc_status status = scan_fields(lexer, &item);
  if (in_typedef) item.alias = take_name(lexer, &item);
  if (!clc_token_among(peek(lexer), ", ;")) item.alias = clc_name("");
  if (!status && (item.tag.length || item.alias.length)) {
    clc_outline_struct *added = CLC_APPEND(out->items, out->count);
    if (added) return *added = item, CLC_OK;
    status = CLC_NO_MEMORY;
  }
  free(item.fields);
  return status;
}

/* Where in the text a token is. */
typedef struct {
  size_t depth; /* of braces, but for that of `extern "C"` */
  bool in_typedef, after_string;
} place;

enum { MOST_NESTED = 64 };

/* Each branch of an #if begins where the first did. */
typedef struct {
  place here, at_if[MOST_NESTED];
  size_t nested;
} tracker;

static void follow(tracker *self, clc_token token) {
  place *here = &self->here;
  if (token.kind == CLC_TOKEN_DIRECTIVE) {
    clc_token name = clc_lex_directive(token).token;
    if (clc_token_among(name, "if ifdef ifndef") && self->nested++ < MOST_NESTED)
      self->at_if[self->nested - 1] = *here;
    if (clc_token_among(name, "else elif") && self->nested - 1 < MOST_NESTED)
      *here = self->at_if[self->nested - 1];
    self->nested -= self->nested && clc_token_is(name, "endif");
    return;
  }
  here->depth += clc_token_is(token, "{") && !here->after_string;
  here->depth -= here->depth && clc_token_is(token, "}");
  if (!here->depth && clc_token_among(token, "typedef ;"))
    here->in_typedef = token.kind == CLC_TOKEN_WORD;
  here->after_string = token.kind == CLC_TOKEN_STRING;
}

clc_status clc_outline_scan(const char *text, clc_outline *out) {
  tracker at = {0};
  clc_lexer lexer = clc_lex(text, strlen(text));
  while (lexer.token.kind != CLC_TOKEN_END && out->count < CLC_MAX_STRUCTS) {
    clc_token token = clc_lex_next(&lexer);
    follow(&at, token);
    clc_lexer ahead = lexer;
    if (!at.here.depth && clc_token_among(token, "struct union"))
      CLC_TRY(scan_struct(&ahead, token, at.here.in_typedef, out));
  }
  return CLC_OK;
}

void clc_outline_free(clc_outline *outline) {
  for (size_t i = 0; i < outline->count; i++)
    free(outline->items[i].fields);
  free(outline->items);
  *outline = (clc_outline){0};
}
