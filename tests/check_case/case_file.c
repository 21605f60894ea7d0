#include "case_file.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_FILE = 1 << 28, MOST_KEYS = 10000, MOST_WORDS = 64 };

#define REFUSE(file, ...) (snprintf((file)->error, sizeof(file)->error, __VA_ARGS__), false)

static const char blanks[] = " \t\v\f";

static bool read_bytes(FILE *stream, case_file *file, size_t *size)
{
  for (size_t capacity = 1 << 16; capacity <= LARGEST_FILE; capacity *= 2) {
    char *larger = realloc(file->text, capacity + 1);
    if (!larger) return REFUSE(file, "out of memory");
    file->text = larger;
    *size += fread(file->text + *size, 1, capacity - *size, stream);
    file->text[*size] = '\0';
    if (ferror(stream)) return REFUSE(file, "cannot read it: %s", strerror(errno));
    if (*size < capacity) return true;
  }
  return REFUSE(file, "it has %d bytes or more", LARGEST_FILE);
}

static bool read_text(const char *path, case_file *file)
{
  FILE *stream = fopen(path, "rb");
  if (!stream) return REFUSE(file, "cannot open it: %s", strerror(errno));
  size_t size = 0;
  const bool whole = read_bytes(stream, file, &size);
  fclose(stream);
  if (!whole) return false;
  if (strlen(file->text) != size) return REFUSE(file, "it holds zero bytes, so it is not ASCII or UTF-8 text");
  if (strncmp(file->text, "\xEF\xBB\xBF", 3) == 0) memset(file->text, ' ', 3);
  return true;
}

typedef struct {
  case_file *file;
  char *rest;       /* the text after this line; NULL at the end */
  const char *stop; /* the end of the text */
  int line;
  int64_t missing; /* values that the last array still needs */
} parser;

/* The next line, without its comment. It may end in LF, CR LF or CR. */
static char *next_line(parser *p)
{
  char *line = p->rest;
  if (!line) return NULL;
  char *end = line + strcspn(line, "\r\n");
  p->rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
  *end = '\0';
  line[strcspn(line, "#")] = '\0';
  p->line++;
  return line;
}

static char *next_word(char **text)
{
  char *word = *text + strspn(*text, blanks), *end = word + strcspn(word, blanks);
  *text = end + (*end != '\0');
  *end = '\0';
  return *word ? word : NULL;
}

static double number(const char *word)
{
  char *end = NULL;
  const double value = strtod(word, &end);
  return *end ? NAN : value;
}

static bool read_values(parser *p, char *text)
{
  for (const char *word; (word = next_word(&text));) {
    if (p->missing == 0)
      return REFUSE(p->file, "line %d: \"%.40s\" is neither a key nor a value that an array needs", p->line, word);
    case_entry *array = &p->file->entries[p->file->count - 1];
    const int64_t index = array->count - p->missing--;
    array->values[index] = number(word);
    if (!isfinite(array->values[index]))
      return REFUSE(p->file,
                    "line %d: \"%.40s\" is no finite number, but %.40s has only %" PRId64 " of its %" PRId64 " values",
                    p->line, word, array->key, index, array->count);
  }
  return true;
}

static bool read_setting(parser *p, case_entry *entry, char *text)
{
  entry->words = calloc(MOST_WORDS, sizeof *entry->words);
  entry->values = calloc(MOST_WORDS, sizeof *entry->values);
  if (!entry->words || !entry->values) return REFUSE(p->file, "out of memory");
  for (const char *word; (word = next_word(&text)); entry->count++) {
    if (entry->count == MOST_WORDS)
      return REFUSE(p->file, "line %d: %.40s has more than %d words", p->line, entry->key, MOST_WORDS);
    entry->words[entry->count] = word;
    entry->values[entry->count] = number(word);
  }
  return true;
}

static bool read_array(parser *p, case_entry *entry, char *text)
{
  char *close = strchr(text, ']');
  if (!close) return REFUSE(p->file, "line %d: the shape of %.40s has no closing bracket", p->line, entry->key);
  *close = '\0';
  double count = 1;
  for (const char *word; (word = next_word(&text));) {
    const double extent = number(word);
    if (!(extent >= 0 && extent <= LARGEST_FILE && extent == floor(extent)))
      return REFUSE(p->file, "line %d: \"%.40s\" in the shape of %.40s is no size", p->line, word, entry->key);
    count *= extent;
  }
  if (!(count <= (double)(p->stop - close)))
    return REFUSE(p->file, "line %d: the file is cut off: it is too short for the %.0f values of %.40s", p->line, count,
                  entry->key);
  p->missing = entry->count = (int64_t)count;
  entry->values = calloc((size_t)count + 1, sizeof *entry->values);
  return entry->values ? read_values(p, close + 1) : REFUSE(p->file, "out of memory");
}

static bool read_line(parser *p, char *line)
{
  case_file *file = p->file;
  char *key = line + strspn(line, blanks), *end = key;
  while (isalnum((unsigned char)*end) || *end == '_') end++;
  char *mark = end + strspn(end, blanks);
  const char kind = *mark;
  if (p->missing > 0 || end == key || (kind != '=' && kind != '[')) return read_values(p, line);
  *end = '\0';
  const case_entry *earlier = case_file_find(file, key);
  if (earlier) return REFUSE(file, "line %d: %.40s was already given on line %d", p->line, key, earlier->line);
  if (file->count == MOST_KEYS) return REFUSE(file, "line %d: there are more than %d keys", p->line, MOST_KEYS);
  case_entry *entry = &file->entries[file->count++];
  *entry = (case_entry){.key = key, .line = p->line};
  return kind == '=' ? read_setting(p, entry, mark + 1) : read_array(p, entry, mark + 1);
}

bool case_file_read(const char *path, case_file *file)
{
  *file = (case_file){.entries = calloc(MOST_KEYS, sizeof *file->entries)};
  if (!file->entries) return REFUSE(file, "out of memory");
  if (!read_text(path, file)) return false;
  parser p = {.file = file, .rest = file->text, .stop = file->text + strlen(file->text)};
  for (char *line; (line = next_line(&p));)
    if (!read_line(&p, line)) return false;
  if (p.missing == 0) return true;
  const case_entry *last = &file->entries[file->count - 1];
  return REFUSE(file, "line %d: the file is cut off: %.40s lacks %" PRId64 " of its %" PRId64 " values", last->line,
                last->key, p.missing, last->count);
}

void case_file_free(case_file *file)
{
  for (int k = 0; k < file->count; k++) {
    free((void *)file->entries[k].words);
    free(file->entries[k].values);
  }
  free(file->entries);
  free(file->text);
}

case_entry *case_file_find(const case_file *file, const char *key)
{
  for (int k = 0; k < file->count; k++)
    if (strcmp(file->entries[k].key, key) == 0) return &file->entries[k];
  return NULL;
}
