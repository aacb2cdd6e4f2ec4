/* SPDX-License-Identifier: MIT */
/* Which blocks can be reached, by Memcheck's rules. Any aligned word that holds an address in a block is a pointer. */
#ifndef IPRO_RUNTIME_HEAP_MARKING_H
#define IPRO_RUNTIME_HEAP_MARKING_H

#include "runtime/heap/blocks.h"
#include "runtime/heap/ranges.h"
#include "spool/heap.h"

struct ipro_marker {
    struct ipro_block *blocks; /* by address */
    size_t count;
    const struct ipro_ranges *areas; /* what may be read */
    struct ipro_range unread;        /* the runtime's own data */
    struct ipro_range arenas;        /* glibc's data, if it is the allocator */

    uint32_t *pending;
    size_t pending_count;
    size_t last_found;
    size_t leader; /* the lost block that is being followed, or SIZE_MAX */
    long page_map;
    uint64_t page_bytes;
};

/* The caller fills the fields before the gap. False when there is no memory. */
bool ipro_marker_begin(struct ipro_marker *marker);
void ipro_marker_add_root(struct ipro_marker *marker, uint64_t start, uint64_t end);
/* The block at that address is a root, if there is one. */
void ipro_marker_keep(struct ipro_marker *marker, uint64_t address);
/* After the last root. Every block then has its fate. */
void ipro_marker_end(struct ipro_marker *marker);

#endif
