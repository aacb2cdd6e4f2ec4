/* SPDX-License-Identifier: MIT */
/* The spool's records of allocations and anonymous mappings. */
#ifndef IPRO_SPOOL_HEAP_H
#define IPRO_SPOOL_HEAP_H

#include "spool/parallel.h"

enum {
    IPRO_LEVEL_POINTS = 256,
    IPRO_SHORT_LIFE_ALLOCATIONS = 64,
    IPRO_SAMPLED_BELOW_BYTES = 64 << 10, /* larger blocks are all recorded */
    IPRO_BYTES_PER_SAMPLE = 2 * IPRO_SAMPLED_BELOW_BYTES,
};

/* How much a process holds, of its heap or of mappings. */
struct ipro_level {
    uint64_t held; /* with the little that threads keep in hand */
    uint64_t peak;
    uint64_t peak_ns;     /* when it came within a hundredth of that */
    uint64_t interval_ns; /* from the image's start; it doubles when the points are full */
    uint64_t point;       /* the one in use; after it the level is `held` */
    uint64_t most[IPRO_LEVEL_POINTS];
};

enum ipro_scan_state {
    IPRO_SCAN_NOT_BEGUN,
    IPRO_SCAN_DONE,
    IPRO_SCAN_LACKED_ROOM,
    IPRO_SCAN_LACKED_MAP,
    IPRO_SCAN_LACKED_THREAD,
    IPRO_SCAN_LEFT_ALLOCATOR, /* by exit or longjmp, from a signal handler */
    IPRO_SCAN_STATES,
};

/* An image has at most one, before its sites. */
struct ipro_heap_record {
    struct ipro_record record;
    uint16_t scan_state;
    uint16_t has_own_allocator;
    _Atomic uint64_t failures;
    uint64_t largest_failure;
    uint64_t resident_peak; /* these two are 0 until the exit */
    uint64_t resident_files;
    _Atomic uint64_t table_bytes;
    struct ipro_level heap;
    struct ipro_level mapped;
};

enum ipro_site_kind { IPRO_SITE_BLOCKS, IPRO_SITE_SAMPLED_BLOCKS, IPRO_SITE_MAPPINGS };
enum { IPRO_SITE_KEY_PREFIX = IPRO_SAMPLES_KEY_PREFIX - 1 - IPRO_SITE_MAPPINGS };

/* Laid out as an ipro_samples_key. The thread is 0 for one that is not sampled. */
static inline uint64_t ipro_site_key(enum ipro_site_kind kind, uint32_t thread_cell, uint32_t region_cell)
{
    return (uint64_t)(IPRO_SITE_KEY_PREFIX + kind) << IPRO_KEY_PREFIX_SHIFT | (uint64_t)region_cell << IPRO_CELL_BITS |
           thread_cell;
}

/* In the order in which the scan promotes a block. */
enum ipro_fate { IPRO_DEFINITELY_LOST, IPRO_INDIRECTLY_LOST, IPRO_POSSIBLY_LOST, IPRO_REACHABLE, IPRO_FATES };

/* What one thread took, in one region or none, in the stack that ends at `node.parent`. Sampled sums are estimates. */
struct ipro_site_record {
    struct ipro_node_record node;
    struct ipro_ledger *ledger; /* the writer's */
    uint64_t held;
    /* A new peak touches no site. Before its first change after one, a site saves what it held. */
    uint64_t saved;
    uint64_t saved_for_peak;
    double allocations;
    uint64_t bytes;
    uint64_t largest;
    uint64_t high_water; /* of the process, just after one of these */
    uint64_t short_lived;
    struct {
        uint64_t blocks;
        uint64_t bytes;
    } fates[IPRO_FATES];
};

static inline uint64_t ipro_site_held_at_peak(const struct ipro_site_record *site, uint64_t peak)
{
    return site->saved_for_peak == peak ? site->saved : site->held;
}

struct ipro_sizes_record {
    struct ipro_record record;
    double counts[IPRO_SIZE_CLASSES]; /* in the classes of MPI's messages */
};

#endif
