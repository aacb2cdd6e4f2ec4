/* SPDX-License-Identifier: MIT */
/* Stands before the C allocator, whichever comes next. Arguments, results and errno pass through untouched. */
#include "runtime/export.h"
#include "runtime/heap/symbols.h"
#include "runtime/heap/tracking.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>

#define FUNCTIONS(X) \
    X(malloc) X(free) X(calloc) X(realloc) X(memalign) X(aligned_alloc) X(posix_memalign) X(valloc) X(pvalloc)
#define OUT_OF_LINE static __attribute__((noinline))

static struct {
#define FIELD(name) __typeof__(name) *name; // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(FIELD)
} next;
static void *(*programs_realloc)(void *, size_t); /* NULL unless the executable has an allocator in it */
static enum { UNKNOWN, LOOKING, KNOWN } lookup;

/* An old dlsym allocates, and copes when that fails. */
static bool knows_allocator(void)
{
    if (__builtin_expect(lookup == UNKNOWN, 0)) {
        lookup = LOOKING;
#define LOOK_UP(name) next.name = (__typeof__(next.name))dlsym(RTLD_NEXT, #name);
        FUNCTIONS(LOOK_UP)
        programs_realloc = (__typeof__(programs_realloc))ipro_function_in(_r_debug.r_map, "realloc");
        lookup = KNOWN;
    }
    return lookup == KNOWN;
}

uint64_t ipro_allocator_find(void)
{
    knows_allocator();
    return (uint64_t)next.malloc;
}

/* The exported function ends in a jump either way, so a call that is not sampled costs a few instructions. */
// NOLINTBEGIN(bugprone-macro-parentheses): these are declarations
#define DEFINE_ALLOCATOR(name, bytes, parameters, arguments) \
    OUT_OF_LINE void *recorded_##name parameters \
    { \
        if (!ipro_heap_enter()) \
            return knows_allocator() ? next.name arguments : NULL; \
        void *block = next.name arguments; \
        ipro_track_allocation(block, bytes, &IPRO_CALLER); \
        ipro_heap_leave(); \
        return block; \
    } \
    IPRO_EXPORT void *name parameters \
    { \
        return ipro_skips_allocation(bytes) ? next.name arguments : recorded_##name arguments; \
    }
// NOLINTEND(bugprone-macro-parentheses)

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

DEFINE_ALLOCATOR(malloc, size, (size_t size), (size))
DEFINE_ALLOCATOR(calloc, product(count, size), (size_t count, size_t size), (count, size))
DEFINE_ALLOCATOR(memalign, size, (size_t alignment, size_t size), (alignment, size))
DEFINE_ALLOCATOR(aligned_alloc, size, (size_t alignment, size_t size), (alignment, size))
DEFINE_ALLOCATOR(valloc, size, (size_t size), (size))
DEFINE_ALLOCATOR(pvalloc, size, (size_t size), (size))

IPRO_EXPORT int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (ipro_skips_allocation(size) || !ipro_heap_enter())
        return knows_allocator() ? next.posix_memalign(block, alignment, size) : ENOMEM;
    int result = next.posix_memalign(block, alignment, size);
    if (result != EINVAL)
        ipro_track_allocation(result == 0 ? *block : NULL, size, &IPRO_CALLER);
    ipro_heap_leave();
    return result;
}

OUT_OF_LINE void recorded_free(void *block)
{
    if (!block)
        return;
    if (!ipro_heap_enter()) {
        if (knows_allocator())
            next.free(block);
        return;
    }
    ipro_track_release(ipro_track_withdraw(block));
    next.free(block);
    ipro_heap_leave();
}

IPRO_EXPORT void free(void *block)
{
    if (ipro_skips_release(block))
        next.free(block);
    else
        recorded_free(block);
}

/* It counts as a free and then an allocation, as in Massif. */
OUT_OF_LINE void *recorded_realloc(void *old, size_t size)
{
    if (!ipro_heap_enter())
        return knows_allocator() ? next.realloc(old, size) : NULL;
    struct ipro_block entry = old ? ipro_track_withdraw(old) : (struct ipro_block){0};
    void *block = next.realloc(old, size);
    (block || size == 0 ? ipro_track_release : ipro_track_restore)(entry);
    ipro_track_allocation(block, size, &IPRO_CALLER);
    ipro_heap_leave();
    return block;
}

IPRO_EXPORT void *realloc(void *old, size_t size)
{
    return ipro_skips_release(old) && ipro_skips_allocation(size) ? next.realloc(old, size)
                                                                  : recorded_realloc(old, size);
}

IPRO_EXPORT void *reallocarray(void *old, size_t count, size_t size)
{
    size_t bytes;
    if (!__builtin_mul_overflow(count, size, &bytes) && knows_allocator())
        return programs_realloc ? programs_realloc(old, bytes) : realloc(old, bytes);
    errno = ENOMEM;
    return NULL;
}
