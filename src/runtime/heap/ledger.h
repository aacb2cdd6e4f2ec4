/* SPDX-License-Identifier: MIT */
/* Who holds how much, with a peak that is exact for any number of threads.
 * One counter for all would be the hottest cache line of the program. So below the peak each thread keeps some credit,
 * and settles in private what fits in that. A new peak is declared only after all credit has been called in. */
#ifndef IPRO_RUNTIME_HEAP_LEDGER_H
#define IPRO_RUNTIME_HEAP_LEDGER_H

#include "runtime/heap/lock.h"
#include "spool/heap.h"

struct ipro_pool { // NOLINT(clang-analyzer-optin.performance.Padding): what every thread reads lies apart
    struct ipro_level *level;
    uint64_t most_credit;
    _Alignas(64) atomic_bool lock;
    struct ipro_ledger *creditors;
    uint64_t calm_changes; /* since credit was last called in */
    uint64_t held_when_timed;
    uint64_t timed_ns;
};

/* A thread's. It also guards that thread's sites, whichever thread frees their blocks. */
struct ipro_ledger {
    atomic_bool lock;
    bool is_creditor;
    uint64_t credit;
    struct ipro_pool *pool;
    struct ipro_ledger *next_creditor;
    unsigned allocation_count;
    uint64_t recent[IPRO_SHORT_LIFE_ALLOCATIONS];
};

void ipro_ledgers_start(void);
/* Takes the ledger's lock, and leaves it held. */
void ipro_ledger_settle_in_pool(struct ipro_site_record *site, int64_t change);

static inline void ipro_site_change(struct ipro_site_record *site, int64_t change, uint64_t peak)
{
    if (site->saved_for_peak != peak) {
        site->saved = site->held;
        atomic_signal_fence(memory_order_seq_cst); /* a kill may come at any moment */
        site->saved_for_peak = peak;
    }
    site->held += (uint64_t)change;
}

static inline void ipro_ledger_change(struct ipro_site_record *site, int64_t change, bool is_short_lived)
{
    struct ipro_ledger *ledger = site->ledger;
    const struct ipro_pool *pool = ledger->pool;
    ipro_lock(&ledger->lock);
    uint64_t credit = ledger->credit - (uint64_t)change;
    if (ledger->is_creditor && credit <= pool->most_credit) {
        ledger->credit = credit;
        ipro_site_change(site, change, pool->level->peak);
    } else {
        ipro_unlock(&ledger->lock);
        ipro_ledger_settle_in_pool(site, change);
    }
    uint64_t held = pool->level->held - ledger->credit;
    if (change >= 0 && held > site->high_water)
        site->high_water = held;
    site->short_lived += is_short_lived;
    ipro_unlock(&ledger->lock);
}

/* `bytes` and `count` are what the allocation stands for. */
static inline void ipro_ledger_add(struct ipro_site_record *site, uint64_t size, uint64_t bytes, double count)
{
    site->allocations += count;
    site->bytes += bytes;
    site->largest = size > site->largest ? size : site->largest;
    ipro_ledger_change(site, (int64_t)bytes, false);
}

#endif
