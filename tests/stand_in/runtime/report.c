/* Faults, counters and settings. */
#include "runtime.h"

#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

stand_in_counters counters;

stand_in_counters stand_in_count(void) { return counters; }

static void print_instruction(const void *instruction)
{
  Dl_info where;
  if (!dladdr(instruction, &where)) return;
  fprintf(stderr, "\n  for the source line: addr2line -i -e %s %#tx", where.dli_fname,
          (const char *)instruction - (const char *)where.dli_fbase - 1);
}

void fault(const char *format, ...)
{
  fflush(stdout);
  va_list arguments;
  va_start(arguments, format);
  fputs("stand-in device: ", stderr);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  if (running.name) fprintf(stderr, "\n  in %s", running.name);
  if (running.kernel) print_thread();
  if (running.instruction) print_instruction(running.instruction);
  fputc('\n', stderr);
  _exit(STAND_IN_FAULT_STATUS);
}

void *zeroed(size_t bytes)
{
  void *memory = calloc(1, bytes ? bytes : 1);
  if (!memory) fault("out of host memory");
  return memory;
}

long setting(const char *name, long otherwise)
{
  const char *text = getenv(name);
  if (!text || !*text) return otherwise;
  char *end = NULL;
  const long value = strtol(text, &end, 10);
  if (*end || value < 0) fault("%s is '%s', not a whole number", name, text);
  return value;
}
