/* check_kernels LOG: fails if a kernel of the library is missing from the log of those that the tests ran.
 * One instance of a template stands for all; the others are listed. */
#include "rham/base.h"
#include "stand_in.h"

#include <stdio.h>
#include <string.h>

static bool is_logged(FILE *log, const char *name, size_t length)
{
  char line[256];
  rewind(log);
  while (fgets(line, sizeof line, log))
    if (strncmp(line, name, length) == 0 && (line[length] == '\n' || line[length] == '<')) return true;
  return false;
}

int main(int argc, char **argv)
{
  FILE *log = argc == 2 ? fopen(argv[1], "r") : NULL;
  if (!log) return puts("no log of kernels: this check follows a run of all the tests"), 1;
  int instances = 0, run = 0, missing = 0;
  for (const stand_in_kernel *kernel = stand_in_kernels(); kernel; kernel = kernel->next, instances++) {
    if (is_logged(log, kernel->name, strlen(kernel->name))) run++;
    else if (is_logged(log, kernel->name, strcspn(kernel->name, "<")))
      printf("run only as other instances: %s\n", kernel->name);
    else printf("never run: %s\n", kernel->name), missing++;
  }
  fclose(log);
  printf("rham %s: %d of %d kernel instances were run\n", rham_version(), run, instances);
  return missing > 0 || instances == 0;
}
