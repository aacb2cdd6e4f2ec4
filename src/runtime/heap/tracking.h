/* SPDX-License-Identifier: MIT */
/* Booking blocks: all of them, or a sample.
 * Sampling marks bytes at random distances. A small block is recorded if it holds a mark, which it does in proportion
 * to its size, and then stands for the mean distance. So every estimate is unbiased. */
#ifndef IPRO_RUNTIME_HEAP_TRACKING_H
#define IPRO_RUNTIME_HEAP_TRACKING_H

#include "runtime/heap/blocks.h"
#include "runtime/heap/heap.h"

#pragma GCC visibility push(hidden)

enum { IPRO_FILTER_BITS = 20 };

extern IPRO_THREAD_LOCAL size_t ipro_bytes_to_mark; /* stays 0 unless sampling */
extern _Atomic uint16_t *ipro_sampled_filter;       /* how many recorded blocks hash to each; NULL unless sampling */

/* A block counts one byte more, so that empty ones have a chance too. */
static inline bool ipro_skips_allocation(size_t size)
{
    if (size >= IPRO_SAMPLED_BELOW_BYTES || size + 1 >= ipro_bytes_to_mark)
        return false;
    ipro_bytes_to_mark -= size + 1;
    return true;
}

static inline _Atomic uint16_t *ipro_filter_slot(uint64_t address)
{
    return &ipro_sampled_filter[(address >> 4 ^ address >> (4 + IPRO_FILTER_BITS)) % (1 << IPRO_FILTER_BITS)];
}

static inline bool ipro_skips_release(const void *block)
{
    return ipro_sampled_filter && atomic_load_explicit(ipro_filter_slot((uint64_t)block), memory_order_relaxed) == 0;
}

bool ipro_tracking_start(bool samples);
void ipro_tracking_forked(void);
/* Whether every block since the start is in the table. */
bool ipro_tracking_is_whole(void);

/* Draws the lot of one allocation, which then goes to ipro_track_chosen or nowhere. */
bool ipro_track_chooses(size_t size);

/* The rest go between ipro_heap_enter and ipro_heap_leave. A NULL block is a failure. */
void ipro_track_allocation(const void *block, size_t size, const struct ipro_caller *caller);
void ipro_track_chosen(const void *block, size_t size, const struct ipro_caller *caller);
/* Before the allocator gets the block, since another thread may be given its address at once. Then one of the next two.
 */
struct ipro_block ipro_track_withdraw(const void *block);
void ipro_track_release(struct ipro_block block);
void ipro_track_restore(struct ipro_block block);

#pragma GCC visibility pop

#endif
