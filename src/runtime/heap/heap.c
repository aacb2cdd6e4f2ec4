/* SPDX-License-Identifier: MIT */
/* The life of the heap's measuring: in a process, and in each thread. */
#include "runtime/heap/heap.h"

#include "runtime/environment.h"
#include "runtime/heap/hooks.h"
#include "runtime/heap/leaks.h"
#include "runtime/heap/mappings.h"
#include "runtime/heap/proc_files.h"
#include "runtime/heap/symbols.h"
#include "runtime/heap/tracking.h"
#include "runtime/process.h"
#include "runtime/spool_writer.h"
#include "runtime/threads.h"

#include <stdlib.h>
#include <string.h>

static struct ipro_heap_page no_page;
struct ipro_heap_page *ipro_heap = &no_page;
struct ipro_loaded_object ipro_allocator_module;
bool ipro_allocator_is_dedicated;
IPRO_THREAD_LOCAL bool ipro_heap_is_busy;
static unsigned process;
static bool has_own_allocator, has_ended;

static void begin_image(void)
{
    struct ipro_heap_page *page = ipro_heap;
    struct ipro_heap_record *record = ipro_spool_reserve(sizeof *record, NULL);
    *page = (struct ipro_heap_page){.record = record};
    if (!record) {
        ipro_spool_count_loss(IPRO_LOST_ALLOCATIONS);
        return;
    }
    process++;
    page->heap.level = &record->heap;
    page->mapped.level = &record->mapped;
    page->mappings.pool = &page->mapped;
    record->has_own_allocator = has_own_allocator;
    ipro_spool_publish(&record->record, IPRO_RECORD_HEAP);
    page->state = IPRO_HEAP_RECORDING;
}

static void end_at_exit(int status, void *nothing)
{
    enum { EXIT_AND_ITS_LOOP = 2 };
    (void)status, (void)nothing;
    ipro_heap_end(EXIT_AND_ITS_LOOP);
}

static bool names_allocator(const char *path)
{
    bool is_found = false;
    for (; *path; path++)
        is_found = *path != '/' && (is_found || strncmp(path, "alloc", strlen("alloc")) == 0);
    return is_found;
}

void ipro_heap_start(void)
{
    if (ipro_settings.heap == IPRO_HEAP_OFF)
        return;
    ipro_allocator_is_dedicated =
        ipro_loader_find(ipro_allocator_find(), &ipro_allocator_module) && names_allocator(ipro_allocator_module.name);
    has_own_allocator = ipro_symbol_in(_r_debug.r_map, "malloc");
    ipro_operators_start();
    ipro_ledgers_start();
    ipro_mappings_start();
    struct ipro_heap_page *page = ipro_map_private(sizeof *page);
    if (!page || !ipro_tracking_start(ipro_settings.heap == IPRO_HEAP_SAMPLED)) {
        ipro_spool_count_loss(IPRO_LOST_ALLOCATIONS);
        return;
    }
    IPRO_KERNEL(SYS_madvise, page, sizeof *page, MADV_WIPEONFORK);
    ipro_heap = page;
    on_exit(end_at_exit, NULL); /* the first, and so the last to run: after every destructor */
    begin_image();
}

void ipro_heap_forked(void)
{
    if (ipro_heap == &no_page || has_ended)
        return;
    ipro_unload_generation++; /* so that no cell of the parent's is remembered */
    ipro_blocks_forked();
    ipro_mappings_forked();
    ipro_tracking_forked();
    begin_image();
}

void ipro_heap_end(size_t libc_frames)
{
    int recording = IPRO_HEAP_RECORDING;
    if (!ipro_process_owns_spool())
        return;
    if (ipro_heap_is_busy && ipro_heap->state == IPRO_HEAP_RECORDING) /* its books are half done, and may be locked */
        ipro_heap->record->scan_state = IPRO_SCAN_LEFT_ALLOCATOR;
    if (ipro_heap_is_busy || !atomic_compare_exchange_strong(&ipro_heap->state, &recording, IPRO_HEAP_STOPPING))
        return;
    uint64_t mask = ipro_block_signals();
    int saved_errno = errno;
    ipro_heap_is_busy = has_ended = true;
    ipro_read_resident(ipro_heap->record);
    if (ipro_settings.heap == IPRO_HEAP_EXACT)
        ipro_heap->record->scan_state = (uint16_t)ipro_scan_for_leaks(libc_frames);
    ipro_heap->state = IPRO_HEAP_IDLE;
    errno = saved_errno;
    ipro_restore_signals(mask);
}

/* With the caller's registers on the stack, which is all that the scan sees of a thread that it cannot stop. */
void ipro_heap_await_scan(void)
{
    __builtin_unwind_init();
    while (ipro_heap->state == IPRO_HEAP_STOPPING)
        IPRO_KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = IPRO_NS_PER_SECOND / 200}, NULL);
}

static __attribute__((noinline)) struct ipro_heap_thread *prepare(struct ipro_heap_thread **place)
{
    struct ipro_heap_thread *thread = *place ? *place : (*place = ipro_map_private(sizeof *thread));
    if (!thread || !(thread->sizes = ipro_spool_reserve(sizeof *thread->sizes, NULL)))
        return NULL;
    ipro_spool_publish(&thread->sizes->record, IPRO_RECORD_SIZES);
    thread->ledger = (struct ipro_ledger){.pool = &ipro_heap->heap};
    thread->process = process;
    return thread;
}

struct ipro_heap_thread *ipro_heap_thread_begin(void)
{
    struct ipro_thread *known = ipro_this_thread;
    struct ipro_heap_thread **place = known ? &known->heap : &ipro_heap->stray;
    if (!known)
        ipro_lock(&ipro_heap->stray_lock);
    struct ipro_heap_thread *thread = *place && (*place)->process == process ? *place : prepare(place);
    if (!thread && !known)
        ipro_unlock(&ipro_heap->stray_lock);
    if (!thread)
        ipro_spool_count_loss(IPRO_LOST_ALLOCATIONS);
    return thread;
}

void ipro_heap_thread_end(const struct ipro_heap_thread *thread)
{
    if (thread && thread == ipro_heap->stray)
        ipro_unlock(&ipro_heap->stray_lock);
}

uint32_t ipro_heap_site(struct ipro_heap_thread *thread, enum ipro_site_kind kind, const struct ipro_caller *caller)
{
    const struct ipro_thread *known = ipro_this_thread;
    uint64_t key = ipro_site_key(kind, known && known->record ? known->record_cell : 0, ipro_track_sampled_region());
    uint32_t cell = ipro_callers_find_site(&thread->callers, caller, key);
    if (!cell)
        ipro_spool_count_loss(IPRO_LOST_ALLOCATIONS);
    return cell;
}
