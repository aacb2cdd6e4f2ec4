/* SPDX-License-Identifier: MIT */
/* What the kernel tells of this process's memory. Only one thread may read at a time. */
#ifndef IPRO_RUNTIME_HEAP_PROC_FILES_H
#define IPRO_RUNTIME_HEAP_PROC_FILES_H

#include "runtime/heap/ranges.h"
#include "spool/heap.h"

enum ipro_area_kind {
    IPRO_AREA_CONSTANT, /* readable, and nothing more */
    IPRO_AREA_ANONYMOUS,
    IPRO_AREA_FILE, /* or shared memory */
    IPRO_AREA_MAIN_STACK,
    IPRO_AREA_BREAK,
};

/* What may be read without harm, tagged with its kind: so no device, and not the spool. False without /proc. */
bool ipro_read_areas(struct ipro_ranges *areas);
void ipro_read_resident(struct ipro_heap_record *record);

/* Calls `visit` with the id of each thread of the process, until that gives false. So does this then. */
bool ipro_read_threads(bool (*visit)(int tid));
/* False while the thread runs. `sp` gets its stack pointer, or 0 if that cannot be had. */
bool ipro_read_sleeper(int tid, uint64_t *sp);

/* Negative if it cannot be had. */
long ipro_page_map_open(void);
/* The first address from `start` in a page that was touched, or `end`. Before Linux 6.7 it is always `start`. */
uint64_t ipro_page_map_skip(long fd, uint64_t start, uint64_t end);
/* Clears `is_used` for the pages that were never touched. */
void ipro_page_map_read(long fd, uint64_t first_page, size_t count, uint64_t *is_used);

#endif
