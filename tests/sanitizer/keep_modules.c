/* Linked into sanitized programs. MPI unloads its modules before the leak check, which then could not tell their leaks
 * from rham's; so they stay loaded. */
#include <dlfcn.h>

int dlclose(void *handle)
{
  (void)handle;
  return 0;
}
