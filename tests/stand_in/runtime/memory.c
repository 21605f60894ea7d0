/* Device and pinned memory. Blocks lie apart, start as NaN, and are not handed out again soon after their release. */
#include "runtime.h"

#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, ALIGNMENT = 256, GAP = 512, QUARANTINE = 32 /* releases */ };

static arena arenas[MAX_DEVICES + 1], *const pinned = &arenas[MAX_DEVICES];
static int64_t failing_allocation, releases;

static size_t round_up(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }

arena *device_arena(int device) { return &arenas[device]; }

arena *arena_of(const void *address)
{
  for (arena *memory = arenas; memory <= pinned; memory++)
    if (memory->base && within((span){(uintptr_t)memory->base, ARENA_BYTES}, address)) return memory;
  return NULL;
}

bool is_device_memory(const void *address)
{
  const arena *memory = arena_of(address);
  return memory && !memory->pinned;
}

static void protect(arena *memory, bool open)
{
  if (mprotect(memory->base, memory->extent, open ? PROT_READ | PROT_WRITE : PROT_NONE) != 0) fault("mprotect failed");
  memory->open = open;
}

void open_arena(arena *memory)
{
  if (memory->base && !memory->open) protect(memory, true);
}

void close_arenas(void)
{
  for (arena *memory = arenas; memory < pinned; memory++)
    if (memory->open) protect(memory, false);
}

static struct sigaction earlier_action;

static void on_segmentation_fault(int signal_number, siginfo_t *info, void *context)
{
  (void)context;
  struct sigaction ours;
  sigaction(signal_number, &earlier_action, &ours); /* any other fault recurs, and goes there */
  /* Someone who saves and restores handlers with signal() has dropped the flag, and info is then not filled. */
  if (!(ours.sa_flags & SA_SIGINFO) || !is_device_memory(info->si_addr)) return;
  fault("the host touches device memory at %p", info->si_addr);
}

/* Again and again, since cmocka and MPI put handlers of their own in place. */
static void watch_host_accesses(void)
{
  struct sigaction replaced;
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_segmentation_fault, .sa_flags = SA_SIGINFO}, &replaced);
  if (replaced.sa_sigaction != on_segmentation_fault) earlier_action = replaced;
}

/* On huge pages, opening and closing an arena costs microseconds instead of milliseconds. */
static char *reserve(size_t bytes, int protection)
{
  char *start = mmap(NULL, bytes + HUGE_PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) return NULL;
  start += round_up((uintptr_t)start, HUGE_PAGE) - (uintptr_t)start;
  madvise(start, bytes, MADV_HUGEPAGE);
  return start;
}

static bool prepare(arena *memory)
{
  if (!memory->cells) memory->cells = (cell *)reserve(ARENA_BYTES / 8 * sizeof(cell), PROT_READ | PROT_WRITE);
  if (memory->cells && !memory->base) memory->base = reserve(ARENA_BYTES, PROT_NONE);
  memory->pinned = memory == pinned;
  memory->device = memory->pinned ? current_device() : (int)(memory - arenas);
  if (memory->block_count == memory->block_capacity) {
    memory->block_capacity = 2 * memory->block_capacity + 64;
    block *blocks = zeroed(memory->block_capacity * sizeof *blocks);
    if (memory->blocks) memcpy(blocks, memory->blocks, memory->block_count * sizeof *blocks);
    free(memory->blocks);
    memory->blocks = blocks;
  }
  return memory->base != NULL;
}

static void forget_old_releases(arena *memory)
{
  size_t kept = 0;
  for (size_t i = 0; i < memory->block_count; i++) {
    const block *entry = &memory->blocks[i];
    if (!entry->freed_at || releases - entry->freed_at < QUARANTINE) memory->blocks[kept++] = *entry;
  }
  memory->block_count = kept;
}

/* The first gap that is large enough. */
static block *place(arena *memory, size_t bytes)
{
  size_t offset = GAP, i = 0;
  for (; i < memory->block_count && offset + bytes + GAP > memory->blocks[i].offset; i++)
    offset = round_up(memory->blocks[i].offset + memory->blocks[i].bytes + GAP, ALIGNMENT);
  if (offset + bytes + GAP > ARENA_BYTES) return NULL;
  memmove(&memory->blocks[i + 1], &memory->blocks[i], (memory->block_count++ - i) * sizeof(block));
  memory->blocks[i] = (block){.offset = offset, .bytes = bytes};
  return &memory->blocks[i];
}

/* The host's writes to pinned memory cannot be seen, so it counts as set from the start. */
static void mark(arena *memory, const block *entry, bool owned)
{
  cell *cells = memory->cells + entry->offset / 8;
  for (size_t at = 0; at < entry->bytes; at += 8) {
    const uint8_t bytes = !owned ? 0 : entry->bytes - at >= 8 ? 0xff : (uint8_t)((1U << (entry->bytes - at)) - 1);
    cells[at / 8] = (cell){.owned = bytes, .set = memory->pinned ? bytes : 0};
  }
}

void stand_in_fail_allocation(int64_t nth) { failing_allocation = counters.allocations + nth; }

static cudaError_t allocate(arena *memory, void **address, size_t bytes)
{
  *address = NULL;
  if (device_count() == 0) return note(cudaErrorNoDevice);
  if (bytes == 0) return cudaSuccess;
  if (++counters.allocations == failing_allocation || bytes > ARENA_BYTES || !prepare(memory))
    return note(cudaErrorMemoryAllocation);
  forget_old_releases(memory);
  const block *entry = place(memory, bytes);
  if (!entry || !memory->base) return note(cudaErrorMemoryAllocation);
  if (entry->offset + bytes + GAP > memory->extent) {
    memory->extent = round_up(entry->offset + bytes + GAP, HUGE_PAGE);
    memory->open = false;
  }
  *address = memory->base + entry->offset;
  open_arena(memory);
  memset(*address, 0xff, bytes);
  close_arenas();
  mark(memory, entry, true);
  watch_host_accesses();
  counters.live_blocks++;
  counters.live_bytes += (int64_t)bytes;
  return cudaSuccess;
}

/* The last block that starts at or before the address. */
static block *block_before(const arena *memory, const void *address)
{
  const size_t offset = (size_t)((const char *)address - memory->base);
  size_t low = 0, high = memory->block_count;
  while (low < high) {
    const size_t middle = (low + high) / 2;
    if (memory->blocks[middle].offset <= offset) low = middle + 1;
    else high = middle;
  }
  return low ? &memory->blocks[low - 1] : NULL;
}

bool is_allocated(const void *address, size_t bytes)
{
  const arena *memory = arena_of(address);
  const block *entry = memory ? block_before(memory, address) : NULL;
  if (!entry || entry->freed_at || bytes > entry->bytes) return false;
  return (size_t)((const char *)address - memory->base) - entry->offset <= entry->bytes - bytes;
}

const char *describe_stray(const arena *memory, const void *address)
{
  static char words[128];
  const size_t offset = (size_t)((const char *)address - memory->base);
  const block *before = block_before(memory, address), *after = before ? before + 1 : memory->blocks;
  const size_t end = before ? before->offset + before->bytes : 0;
  if (before && offset < end && before->freed_at)
    snprintf(words, sizeof words, "inside a freed block of %zu bytes", before->bytes);
  else if (after < memory->blocks + memory->block_count && after->offset - offset <= GAP / 2)
    snprintf(words, sizeof words, "%zu bytes before the start of a block of %zu", after->offset - offset, after->bytes);
  else if (before)
    snprintf(words, sizeof words, "past the end of a block of %zu bytes, at byte %zu", before->bytes,
             offset - before->offset);
  else return "outside every block";
  return words;
}

/* A real release may wait for the device, but need not: work that still uses the block finds it freed. */
static cudaError_t release(void *address, bool is_pinned, const char *call)
{
  if (!address) return cudaSuccess;
  arena *memory = arena_of(address);
  block *entry = memory && memory->pinned == is_pinned ? block_before(memory, address) : NULL;
  if (!entry || memory->base + entry->offset != address) fault("%s of %p, which it did not allocate", call, address);
  if (entry->freed_at) fault("%s of a block that is already freed", call);
  entry->freed_at = ++releases;
  mark(memory, entry, false);
  if (is_pinned) memset(address, 0xff, entry->bytes);
  counters.live_blocks--;
  counters.live_bytes -= (int64_t)entry->bytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) { return allocate(&arenas[current_device()], devPtr, size); }
cudaError_t cudaMallocHost(void **ptr, size_t size) { return allocate(pinned, ptr, size); }
cudaError_t cudaFree(void *devPtr) { return release(devPtr, false, "cudaFree"); }
cudaError_t cudaFreeHost(void *ptr) { return release(ptr, true, "cudaFreeHost"); }

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *ptr)
{
  *attributes = (struct cudaPointerAttributes){.type = cudaMemoryTypeUnregistered, .device = cudaInvalidDeviceId};
  if (!is_allocated(ptr, 1)) return cudaSuccess;
  const arena *memory = arena_of(ptr);
  attributes->type = memory->pinned ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
  attributes->device = memory->device;
  attributes->devicePointer = (void *)ptr;
  attributes->hostPointer = memory->pinned ? (void *)ptr : NULL;
  return cudaSuccess;
}
