/* SPDX-License-Identifier: MIT */
#include "runtime/heap/leaks.h"

#include "runtime/heap/mappings.h"
#include "runtime/heap/marking.h"
#include "runtime/heap/proc_files.h"
#include "runtime/heap/stopping.h"
#include "runtime/heap/tracking.h"
#include "runtime/spool_writer.h"
#include "runtime/threads.h"

#include <gnu/libc-version.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <ucontext.h>

enum { RED_ZONE_BYTES = 128, THREAD_BLOCK_BYTES = 2560, MOST_MODULES = 1 << 14 };

/* A thread's storage lies below its pthread_t on x86-64, and above it elsewhere. */
#if defined(__x86_64__)
static const bool is_storage_above = false;
#else
static const bool is_storage_above = true;
#endif
static uint64_t bytes_above_self = THREAD_BLOCK_BYTES;

static struct ipro_range extent_of(uint64_t address)
{
    struct ipro_loaded_object object;
    return ipro_loader_find(address, &object) ? (struct ipro_range){object.start, object.end, 0}
                                              : (struct ipro_range){0};
}

/* The loader's list is walked without its lock, which a stopped thread may hold. */
static void add_static_data(struct ipro_marker *marker)
{
    const struct link_map *map = _r_debug.r_map;
    for (int count = 0; count < MOST_MODULES && ipro_is_readable((uint64_t)map); count++, map = map->l_next) {
        struct ipro_loaded_object object;
        bool is_loaded = ipro_loader_find((uint64_t)map->l_ld, &object);
        for (size_t i = 0; is_loaded && i < object.segment_count; i++) {
            const Elf64_Phdr *segment = &object.segments[i];
            if (segment->p_type == PT_TLS && is_storage_above)
                bytes_above_self += segment->p_memsz + segment->p_align;
            if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && object.start != marker->unread.start)
                ipro_marker_add_root(marker, object.bias + segment->p_vaddr,
                                     object.bias + segment->p_vaddr + segment->p_memsz);
        }
    }
}

/* The main thread's storage is among the loader's mappings. */
static void add_mappings(struct ipro_marker *marker)
{
    const struct ipro_range *items = ipro_mappings.items;
    for (size_t first = 0, i = 0; i < ipro_mappings.count; i++) {
        if (i + 1 < ipro_mappings.count && items[i + 1].start == items[i].end)
            continue; /* in a long run, untouched pages are passed over */
        ipro_marker_add_root(marker, items[first].start, items[i].end);
        first = i + 1;
    }
    for (size_t i = 0; i < marker->areas->count; i++)
        if (marker->areas->items[i].tag == IPRO_AREA_FILE)
            ipro_marker_add_root(marker, marker->areas->items[i].start, marker->areas->items[i].end);
}

static struct ipro_range area_at(const struct ipro_ranges *areas, uint64_t address)
{
    size_t index = ipro_ranges_find(areas, address);
    return index < areas->count && areas->items[index].start <= address ? areas->items[index] : (struct ipro_range){0};
}

/* Another thread's storage lies on top of its stack. One that runs on a coroutine or a signal stack has all of its
 * own stack scanned, and the other is some block, mapping or variable. */
static void add_stack(struct ipro_marker *marker, int tid, uint64_t self, uint64_t sp)
{
    struct ipro_range home = area_at(marker->areas, self), first = area_at(marker->areas, getauxval(AT_RANDOM));
    size_t mapping = ipro_ranges_find(&ipro_mappings, self);
    bool is_first_thread =
        tid == ipro_spool->pid && mapping < ipro_mappings.count && ipro_mappings.items[mapping].start <= self;
    if (is_first_thread)
        home = first;
    else if (home.end > self + bytes_above_self)
        home.end = self + bytes_above_self;
    ipro_marker_keep(marker, sp);
    ipro_marker_add_root(marker, sp >= home.start && sp < home.end ? sp : home.start, home.end);
}

static void add_other_threads(struct ipro_marker *marker, const struct ipro_stopped_thread *threads, size_t count)
{
    for (const struct ipro_stopped_thread *thread = threads; thread < threads + count; thread++) {
        struct ipro_registers registers = {0};
        if (!thread->context) {
            if (thread->sleeps_at)
                ipro_marker_add_root(marker, thread->sleeps_at - RED_ZONE_BYTES,
                                     area_at(marker->areas, thread->sleeps_at).end);
            continue;
        }
        ipro_registers_from_context(&registers, thread->context);
        ipro_marker_add_root(marker, (uint64_t)thread->context, (uint64_t)thread->context + sizeof(ucontext_t));
        add_stack(marker, thread->tid, thread->self, registers.value[IPRO_REG_SP] - RED_ZONE_BYTES);
    }
    for (const struct ipro_thread *thread = ipro_threads_first(); thread; thread = thread->next_known) {
        ipro_marker_keep(marker, (uint64_t)thread->start_argument);
        ipro_marker_keep(marker, (uint64_t)thread->program_signal_stack.ss_sp);
    }
}

/* As it was when the program called exit: the frames below hold stale pointers in the words that they do not use. */
static __attribute__((noinline)) void add_this_thread(struct ipro_marker *marker, struct ipro_walker *walker,
                                                      size_t libc_frames)
{
    static ucontext_t context;
    getcontext(&context);
    struct ipro_unwinder *unwinder = ipro_walker_unwinder(walker);
    ipro_registers_from_context(&unwinder->start, &context);
    size_t depth = ipro_walker_walk(walker), own = 0;
    while (own < depth && ipro_frame_module(walker->frames[own]) == ipro_frame_module(walker->frames[0]))
        own++;
    bool is_found = own + libc_frames < depth && ipro_unwind_registers(unwinder, walker->frames, own + libc_frames);
    const struct ipro_registers *registers = is_found ? &unwinder->registers : &unwinder->start;
    for (unsigned number = 0; number < IPRO_REG_COUNT; number++)
        if ((uint64_t)IPRO_REG_CALLEE_SAVED >> number & 1 && ipro_register_known(registers, number))
            ipro_marker_add_root(marker, (uint64_t)&registers->value[number], (uint64_t)&registers->value[number + 1]);
    add_stack(marker, (int)IPRO_KERNEL(SYS_gettid), (uint64_t)pthread_self(), registers->value[IPRO_REG_SP]);
}

/* The loader keeps pointers where no scan looks, such as in the spare stacks of threads that have ended. What is
 * inherited is not this process's to lose. */
static void keep_others_blocks(struct ipro_marker *marker, struct ipro_walker *walker)
{
    struct ipro_unwind_module loader = {0};
    ipro_modules_find(&walker->module_scratch, (uint64_t)_r_debug.r_brk, &loader);
    for (size_t i = 0; i < marker->count; i++) {
        uint32_t cell = ipro_block_site(marker->blocks[i]);
        const struct ipro_node_record *site = cell ? ipro_spool_at(cell) : NULL;
        if (!site ||
            ipro_frame_module(((const struct ipro_node_record *)ipro_spool_at(site->parent))->key) == loader.id)
            ipro_marker_keep(marker, marker->blocks[i].address);
    }
}

static void book_fates(const struct ipro_marker *marker)
{
    for (const struct ipro_block *block = marker->blocks; block < marker->blocks + marker->count; block++) {
        if (!ipro_block_site(*block))
            continue;
        struct ipro_site_record *site = ipro_spool_at(block->site);
        site->fates[block->fate].blocks++;
        site->fates[block->fate].bytes += ipro_block_size(*block);
    }
}

static enum ipro_scan_state scan(const struct ipro_stopped_thread *threads, size_t thread_count, size_t libc_frames)
{
    struct ipro_ranges areas = {0};
    struct ipro_marker marker = {.areas = &areas, .unread = extent_of((uint64_t)&ipro_heap)};
    if (ipro_object_holds(&ipro_allocator_module, (uint64_t)gnu_get_libc_version()))
        marker.arenas = extent_of(ipro_allocator_module.start);
    struct ipro_walker *walker = ipro_map_private(sizeof *walker);
    if (!walker || !ipro_tracking_is_whole() || !(marker.blocks = ipro_blocks_drain(&marker.count)))
        return IPRO_SCAN_LACKED_ROOM;
    if (!ipro_mappings_are_whole() || !ipro_read_areas(&areas))
        return IPRO_SCAN_LACKED_MAP;
    if (!ipro_marker_begin(&marker))
        return IPRO_SCAN_LACKED_ROOM;
    add_static_data(&marker);
    add_mappings(&marker);
    add_other_threads(&marker, threads, thread_count);
    add_this_thread(&marker, walker, libc_frames);
    keep_others_blocks(&marker, walker);
    ipro_marker_end(&marker);
    book_fates(&marker);
    return IPRO_SCAN_DONE;
}

enum ipro_scan_state ipro_scan_for_leaks(size_t libc_frames)
{
    if (ipro_heap->record->heap.peak == 0) /* as in most children that exit at once */
        return IPRO_SCAN_DONE;
    size_t count = 0;
    const struct ipro_stopped_thread *threads = ipro_stop_threads(&count);
    enum ipro_scan_state state = threads ? scan(threads, count, libc_frames) : IPRO_SCAN_LACKED_THREAD;
    ipro_heap->state = IPRO_HEAP_IDLE;
    ipro_resume_threads();
    return state;
}
