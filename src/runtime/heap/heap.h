/* SPDX-License-Identifier: MIT */
/* What the wrappers of the allocator and of mmap share. */
#ifndef IPRO_RUNTIME_HEAP_HEAP_H
#define IPRO_RUNTIME_HEAP_HEAP_H

#include "runtime/heap/callers.h"
#include "runtime/heap/ledger.h"
#include "runtime/loader.h"

#pragma GCC visibility push(hidden)

enum ipro_heap_state { IPRO_HEAP_IDLE, IPRO_HEAP_RECORDING, IPRO_HEAP_STOPPING };

/* In a page that the kernel empties in every child, so one that was forked behind our back records nothing. */
struct ipro_heap_page { // NOLINT(clang-analyzer-optin.performance.Padding): there is only one
    _Atomic int state;
    struct ipro_heap_record *record;
    struct ipro_pool heap;
    struct ipro_pool mapped;
    struct ipro_ledger mappings;
    atomic_bool stray_lock;
    struct ipro_heap_thread *stray; /* for all threads that the runtime does not know, or no longer */
};

struct ipro_heap_thread {
    unsigned process; /* goes up with each fork */
    struct ipro_sizes_record *sizes;
    struct ipro_ledger ledger;
    struct ipro_callers callers;
};

extern struct ipro_heap_page *ipro_heap; /* never NULL */
extern struct ipro_loaded_object ipro_allocator_module;
extern bool ipro_allocator_is_dedicated; /* its module, like jemalloc's, allocates nothing for the program's sake */
/* Set from before the call of the allocator until its books are done. What it calls meanwhile is its own business. */
extern IPRO_THREAD_LOCAL bool ipro_heap_is_busy;

static inline bool ipro_object_holds(const struct ipro_loaded_object *object, uint64_t address)
{
    return address - object->start < object->end - object->start;
}

static inline bool ipro_is_allocators_own(uint64_t caller)
{
    return ipro_allocator_is_dedicated && ipro_object_holds(&ipro_allocator_module, caller);
}

__attribute__((cold, noinline)) void ipro_heap_await_scan(void);

/* Whether to record this call; if so, ipro_heap_leave must follow. */
static inline bool ipro_heap_enter(void)
{
    if (ipro_heap_is_busy)
        return false;
    int state;
    while ((state = atomic_load_explicit(&ipro_heap->state, memory_order_relaxed)) == IPRO_HEAP_STOPPING)
        ipro_heap_await_scan();
    ipro_heap_is_busy = state == IPRO_HEAP_RECORDING;
    atomic_signal_fence(memory_order_seq_cst);
    return ipro_heap_is_busy;
}

static inline void ipro_heap_leave(void)
{
    atomic_signal_fence(memory_order_seq_cst);
    ipro_heap_is_busy = false;
}

/* The calling thread's state, or NULL. Give it back with ipro_heap_thread_end. */
struct ipro_heap_thread *ipro_heap_thread_begin(void);
void ipro_heap_thread_end(const struct ipro_heap_thread *thread);
/* Its cell; 0, and counted as a loss, when the spool is full. */
uint32_t ipro_heap_site(struct ipro_heap_thread *thread, enum ipro_site_kind kind, const struct ipro_caller *caller);

/* Looks the allocator up, and gives the address of its malloc. */
uint64_t ipro_allocator_find(void);
void ipro_operators_start(void);

#pragma GCC visibility pop

#endif
