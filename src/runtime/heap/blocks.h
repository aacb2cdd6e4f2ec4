/* SPDX-License-Identifier: MIT */
/* The table of live blocks, in memory of the runtime's own, so that blocks are exactly as without ipro.
 * It is split by address: threads, which allocators keep apart, rarely share a lock, and neighbours share a cache. */
#ifndef IPRO_RUNTIME_HEAP_BLOCKS_H
#define IPRO_RUNTIME_HEAP_BLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { IPRO_BLOCK_ADDRESS_BITS = 48, IPRO_BLOCK_LOW_BITS = 26, IPRO_BLOCK_SIZE_BITS = 42 };

struct ipro_block {
    uint64_t address : IPRO_BLOCK_ADDRESS_BITS; /* 0 in an empty slot */
    uint64_t size_high : IPRO_BLOCK_SIZE_BITS - IPRO_BLOCK_LOW_BITS;
    uint64_t size_low : IPRO_BLOCK_LOW_BITS;
    uint64_t site : 26;      /* a cell, or 0 */
    uint64_t birth : 6;      /* its place among its ledger's recent ones */
    uint64_t generation : 4; /* a forked child does not count what it inherits */
    uint64_t fate : 2;
};

extern unsigned ipro_block_generation __attribute__((visibility("hidden")));

static inline uint64_t ipro_block_size(struct ipro_block block)
{
    return (uint64_t)block.size_high << IPRO_BLOCK_LOW_BITS | block.size_low;
}

/* The cell, or 0 for a block that is in no figure of this process. */
static inline uint32_t ipro_block_site(struct ipro_block block)
{
    return block.generation == ipro_block_generation ? block.site : 0;
}

/* False when there is no memory. `replaced` gets what was at that address, if its free went unseen, or all zeros. */
bool ipro_blocks_add(struct ipro_block block, struct ipro_block *replaced);
/* All zeros if it is not there. */
struct ipro_block ipro_blocks_take(uint64_t address);
void ipro_blocks_forked(void);

/* Ends the table, and gives its blocks by address; NULL when there is no memory. */
struct ipro_block *ipro_blocks_drain(size_t *count);

#endif
