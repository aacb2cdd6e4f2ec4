/* SPDX-License-Identifier: MIT */
/* Stands before C++'s new and delete. The usual ones call malloc and free, and are only passed on. Those of an
 * allocator such as jemalloc do not, and are recorded here. An exception may pass, so no state is set around them. */
#include "runtime/export.h"
#include "runtime/heap/tracking.h"
#include "runtime/late.h"

enum { MOST_MODULES = 512 };

static struct {
    _Atomic uint64_t start;
    _Atomic uint64_t bytes;
} modules[MOST_MODULES];
static atomic_uint module_count;
static IPRO_THREAD_LOCAL unsigned last_module;

static bool is_in(unsigned module, uint64_t address)
{
    uint64_t bytes = modules[module].bytes;
    return address - modules[module].start < bytes;
}

/* A plug-in calls these from thousands of pages, more than ipro_late_find remembers. So one stands for its module. */
static uint64_t start_of_module(uint64_t address)
{
    struct ipro_loaded_object object;
    if (is_in(last_module, address))
        return modules[last_module].start;
    for (unsigned i = 0; i < module_count && i < MOST_MODULES; i++)
        if (is_in(i, address))
            return modules[last_module = i].start;
    if (!ipro_loader_find(address, &object))
        return 0;
    unsigned added = module_count < MOST_MODULES ? module_count++ : MOST_MODULES;
    if (added < MOST_MODULES) {
        modules[added].start = object.start;
        modules[added].bytes = object.end - object.start;
    }
    return object.start;
}

static __attribute__((noinline)) void *look_up(struct ipro_late_symbol *symbol, const void *caller)
{
    bool was_busy = ipro_heap_is_busy;
    ipro_heap_is_busy = true; /* what the loader allocates for this is not the program's */
    void *function = ipro_late_require(symbol, (const void *)start_of_module((uint64_t)caller));
    ipro_heap_is_busy = was_busy;
    return function;
}

static __attribute__((noinline)) void record_new(const void *block, size_t size)
{
    if (!ipro_heap_enter())
        return;
    ipro_track_chosen(block, size, &IPRO_CALLER);
    ipro_heap_leave();
}

static __attribute__((noinline)) void record_delete(const void *block)
{
    if (!block || !ipro_heap_enter())
        return;
    ipro_track_release(ipro_track_withdraw(block));
    ipro_heap_leave();
}

/* Every form takes at most three words. */
#define FIND_NEXT(name) \
    static struct ipro_late_symbol symbol = {.text = #name}; \
    void *found = atomic_load_explicit(&symbol.global, memory_order_acquire); \
    __typeof__(name) *next = (__typeof__(name) *)(found ? found : look_up(&symbol, __builtin_return_address(0))); \
    bool is_allocators = ipro_object_holds(&ipro_allocator_module, (uint64_t)next)

#define DEFINE_NEW(name) \
    IPRO_EXPORT void *name(size_t size, size_t second, size_t third); \
    IPRO_EXPORT void *name(size_t size, size_t second, size_t third) \
    { \
        FIND_NEXT(name); \
        if (!is_allocators || ipro_skips_allocation(size) || !ipro_track_chooses(size) || \
            ipro_is_allocators_own((uint64_t)__builtin_return_address(0))) \
            return next(size, second, third); \
        void *block = next(size, second, third); \
        record_new(block, size); \
        return block; \
    }

#define DEFINE_DELETE(name) \
    IPRO_EXPORT void name(void *block, size_t second, size_t third); \
    IPRO_EXPORT void name(void *block, size_t second, size_t third) \
    { \
        FIND_NEXT(name); \
        if (is_allocators && !ipro_skips_release(block)) \
            record_delete(block); \
        next(block, second, third); \
    }

/* For objects and for arrays. */
#define DEFINE_NEWS(rest) DEFINE_NEW(_Znwm##rest) DEFINE_NEW(_Znam##rest)
#define DEFINE_DELETES(rest) DEFINE_DELETE(_ZdlPv##rest) DEFINE_DELETE(_ZdaPv##rest)

// NOLINTBEGIN(bugprone-reserved-identifier)
DEFINE_NEWS()
DEFINE_NEWS(RKSt9nothrow_t)
DEFINE_NEWS(St11align_val_t)
DEFINE_NEWS(St11align_val_tRKSt9nothrow_t)
DEFINE_DELETES()
DEFINE_DELETES(m)
DEFINE_DELETES(RKSt9nothrow_t)
DEFINE_DELETES(St11align_val_t)
DEFINE_DELETES(mSt11align_val_t)
DEFINE_DELETES(St11align_val_tRKSt9nothrow_t)
// NOLINTEND(bugprone-reserved-identifier)
