/* Reading a .case file; tests/reference/README.md has the format. */
#ifndef RHAM_CHECK_CASE_FILE_H
#define RHAM_CHECK_CASE_FILE_H

#include <stdbool.h>
#include <stdint.h>

/* A setting or an array. */
typedef struct {
  const char *key;
  int line;
  int64_t count;
  const char **words; /* of a setting; NULL for an array */
  double *values;     /* NaN for a word that is no number */
  bool used;
} case_entry;

typedef struct {
  char *text;
  case_entry *entries;
  int count;
  char error[256];
} case_file;

/* False, with the cause in file->error, if it is unreadable, cut off or malformed. Free it either way. */
bool case_file_read(const char *path, case_file *file);
void case_file_free(case_file *file);

/* NULL if there is no such key. */
case_entry *case_file_find(const case_file *file, const char *key);

#endif
