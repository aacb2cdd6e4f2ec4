/* SPDX-License-Identifier: MIT */
#include "runtime/heap/ledger.h"

#include "runtime/heap/symbols.h"
#include "runtime/spool_writer.h"

#include <gnu/libc-version.h>

enum {
    CALM_CHANGES = 32,
    LEAST_CREDIT = 4 << 10,
    MOST_CREDIT = 256 << 10,
    PEAK_PARTS = 128,
    AMPLE_CREDITS = 16,
    FIRST_INTERVAL_NS = 1 << 14,
};

/* libc's own. A sanitizer's is not ready at its first allocation, and libfaketime's allocates and lies. */
static __typeof__(clock_gettime) *read_clock;

void ipro_ledgers_start(void)
{
    read_clock =
        (__typeof__(read_clock))ipro_function_in(ipro_map_at((uint64_t)gnu_get_libc_version()), "clock_gettime");
}

static uint64_t now_ns(void)
{
    struct timespec now;
    return read_clock && read_clock(CLOCK_MONOTONIC, &now) == 0
               ? (uint64_t)now.tv_sec * IPRO_NS_PER_SECOND + (uint64_t)now.tv_nsec
               : ipro_clock_ns(CLOCK_MONOTONIC);
}

static uint64_t larger(uint64_t left, uint64_t right)
{
    return left > right ? left : right;
}

static void move_to(struct ipro_level *level, uint64_t elapsed_ns)
{
    level->interval_ns = larger(level->interval_ns, FIRST_INTERVAL_NS);
    for (;;) {
        uint64_t point = elapsed_ns / level->interval_ns;
        while (level->point < point && level->point + 1 < IPRO_LEVEL_POINTS)
            level->most[++level->point] = level->held;
        if (point < IPRO_LEVEL_POINTS)
            return;
        for (size_t i = 0; i < IPRO_LEVEL_POINTS / 2; i++)
            level->most[i] = larger(level->most[2 * i], level->most[2 * i + 1]);
        level->point /= 2;
        level->interval_ns *= 2;
    }
}

/* The clock is read only for a change that a chart could show. */
static void set_level(struct ipro_pool *pool, uint64_t held)
{
    struct ipro_level *level = pool->level;
    uint64_t before = pool->held_when_timed, step = held > before ? held - before : before - held;
    if (step > level->peak / PEAK_PARTS) {
        pool->timed_ns = larger(now_ns(), ipro_spool->start_ns);
        pool->held_when_timed = held;
        move_to(level, pool->timed_ns - ipro_spool->start_ns);
    }
    level->held = held;
    uint64_t *most = &level->most[level->point % IPRO_LEVEL_POINTS];
    *most = larger(*most, held);
}

static uint64_t call_in_credit(struct ipro_pool *pool, const struct ipro_ledger *locked)
{
    uint64_t credit = 0;
    for (struct ipro_ledger *ledger = pool->creditors; ledger; ledger = ledger->next_creditor) {
        if (ledger != locked)
            ipro_lock(&ledger->lock);
        credit += ledger->credit;
        ledger->credit = 0;
        ledger->is_creditor = false;
        if (ledger != locked)
            ipro_unlock(&ledger->lock);
    }
    pool->creditors = NULL;
    pool->calm_changes = 0;
    return credit;
}

/* Near the peak a thread gets nothing but what it frees, or threads would keep taking it from each other. */
static void grant_credit(struct ipro_pool *pool, struct ipro_ledger *ledger, uint64_t headroom)
{
    if (!ledger->is_creditor) {
        ledger->is_creditor = true;
        ledger->next_creditor = pool->creditors;
        pool->creditors = ledger;
    }
    ledger->credit = headroom > AMPLE_CREDITS * pool->most_credit ? pool->most_credit / 2 : 0;
}

void ipro_ledger_settle_in_pool(struct ipro_site_record *site, int64_t change)
{
    struct ipro_ledger *ledger = site->ledger;
    struct ipro_pool *pool = ledger->pool;
    struct ipro_level *level = pool->level;
    ipro_lock(&pool->lock);
    ipro_lock(&ledger->lock);
    uint64_t held = level->held - ledger->credit + (uint64_t)change;
    ledger->credit = 0;
    if (held > level->peak)
        held -= call_in_credit(pool, ledger);
    ipro_site_change(site, change, level->peak);
    if (++pool->calm_changes > CALM_CHANGES)
        grant_credit(pool, ledger, level->peak - held);
    set_level(pool, held + ledger->credit);
    if (held > level->peak) {
        level->peak = held;
        level->peak_ns = pool->timed_ns;
        pool->most_credit = larger(LEAST_CREDIT, held / PEAK_PARTS < MOST_CREDIT ? held / PEAK_PARTS : MOST_CREDIT);
    }
    ipro_unlock(&pool->lock);
}
