/* Fibres: stacks between which one host thread switches. */
#include "runtime.h"

#include <sys/mman.h>

/* The odd page in the stride keeps the fibres' hot frames out of each other's cache sets. */
enum { GUARD_BYTES = 64 << 10, STACK_BYTES = 516 << 10, STRIDE = GUARD_BYTES + STACK_BYTES };

static char *stacks;

span fibre_stack(int fibre) { return (span){(uintptr_t)stacks + (size_t)fibre * STRIDE + GUARD_BYTES, STACK_BYTES}; }

static char *stack_bottom(int fibre)
{
  static bool usable[MAX_THREADS];
  if (!stacks)
    stacks = mmap(NULL, (size_t)MAX_THREADS * STRIDE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (stacks == MAP_FAILED) fault("no address space for the threads' stacks");
  char *bottom = stacks + (size_t)fibre * STRIDE + GUARD_BYTES;
  if (!usable[fibre] && mprotect(bottom, STACK_BYTES, PROT_READ | PROT_WRITE) != 0) fault("no memory for a stack");
  usable[fibre] = true;
  return bottom;
}

#if defined(__x86_64__) && !defined(STAND_IN_PORTABLE_FIBRES)

/* swapcontext() makes a system call for the signal mask, which would be most of a barrier's cost. */
__attribute__((visibility("hidden"))) void switch_stacks(void **save, void *load);
__asm__(".pushsection .text\n"
        ".type switch_stacks, @function\n"
        "switch_stacks:\n"
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  ret\n"
        ".popsection\n");

static void *scheduler, *suspended[MAX_THREADS];

void fibre_prepare(int fibre, void (*body)(void))
{
  /* Six registers, the address that switch_stacks returns to, and a null return address for the body. */
  uintptr_t *frame = (uintptr_t *)(stack_bottom(fibre) + STACK_BYTES - 64 * (fibre % 61)) - 8;
  memset(frame, 0, 8 * sizeof *frame);
  frame[6] = (uintptr_t)body;
  suspended[fibre] = frame;
}

void fibre_resume(int fibre) { switch_stacks(&scheduler, suspended[fibre]); }
void fibre_yield(int fibre) { switch_stacks(&suspended[fibre], scheduler); }

#else

#include <ucontext.h>

static ucontext_t scheduler, suspended[MAX_THREADS];

void fibre_prepare(int fibre, void (*body)(void))
{
  ucontext_t *const volatile context = &suspended[fibre];
  char *const volatile bottom = stack_bottom(fibre);
  getcontext(context);
  context->uc_stack = (stack_t){.ss_sp = bottom, .ss_size = STACK_BYTES};
  makecontext(context, body, 0);
}

void fibre_resume(int fibre) { swapcontext(&scheduler, &suspended[fibre]); }
void fibre_yield(int fibre) { swapcontext(&suspended[fibre], &scheduler); }

#endif
