/* Finding a kernel's shared variables and constants in the loaded program. */
#include "runtime.h"

#include <link.h>

typedef struct {
  uintptr_t code;
  image found;
} search;

static int inspect(struct dl_phdr_info *object, size_t size, void *data)
{
  (void)size;
  search *wanted = data;
  image parts = {0};
  size_t constants = 0;
  bool holds_code = false;
  for (int i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    const span range = {object->dlpi_addr + segment->p_vaddr, segment->p_memsz};
    const bool loaded = segment->p_type == PT_LOAD;
    if (loaded && wanted->code - range.start < range.bytes) holds_code = true;
    if (segment->p_type == PT_TLS && object->dlpi_tls_data)
      parts.shared = (span){(uintptr_t)object->dlpi_tls_data, segment->p_memsz};
    if (((loaded && !(segment->p_flags & PF_W)) || segment->p_type == PT_GNU_RELRO) &&
        constants < sizeof parts.constants / sizeof *parts.constants)
      parts.constants[constants++] = range;
  }
  if (holds_code) wanted->found = parts;
  return holds_code;
}

/* Looked up on an access, not at the launch: a library's thread-local storage exists only from its first use. */
const image *image_of(const stand_in_kernel *kernel)
{
  static search last;
  static uint32_t last_work;
  if (last_work != running.work_clock || !last.found.shared.bytes) {
    last.code = (uintptr_t)kernel->run_thread;
    last_work = running.work_clock;
    dl_iterate_phdr(inspect, &last);
  }
  return &last.found;
}
