/* SPDX-License-Identifier: MIT */
/* A region's figures while the program runs. Other threads go on writing, so theirs may be a visit apart. */
#include "runtime/regions/regions.h"

#include "runtime/regions/ticks.h"

#include <ipro/ipro.h>

static bool lies_in_namesake(const struct ipro_mark_record *region)
{
    for (const struct ipro_mark_record *outer = region->parent; outer->parent; outer = outer->parent)
        if (ipro_mark_is_named(outer, region->name, region->name_bytes))
            return true;
    return false;
}

static double open_ticks(const struct ipro_mark_record *region, uint64_t now)
{
    uint64_t opened_at = *(const volatile uint64_t *)&region->opened_at;
    return opened_at ? (double)ipro_ticks_between(opened_at, now) : 0;
}

static void add_sums(struct ipro_visit_sums *all, struct ipro_visit_sums more)
{
    if (more.count > 0 && (all->count == 0 || more.min_ticks < all->min_ticks))
        all->min_ticks = more.min_ticks;
    all->max_ticks = more.max_ticks > all->max_ticks ? more.max_ticks : all->max_ticks;
    all->count += more.count;
    all->ticks += more.ticks;
    all->squared_ticks += more.squared_ticks;
}

bool ipro_regions_read(const char *name, size_t bytes, struct ipro_figures *figures)
{
    const struct ipro_track *track = ipro_track_attach();
    if (!track)
        return false;
    uint64_t now = ipro_ticks_at(ipro_ticks_raw());
    struct ipro_visit_sums visits = {0};
    double total = 0, self = 0;
    bool is_known = false;
    bytes = ipro_name_cut(bytes);
    *figures = (struct ipro_figures){0};
    for (const struct ipro_mark_record *region = track->page->regions; region; region = region->next_in_process) {
        if (region->kind > IPRO_KIND_FOLDED)
            continue;
        double open = open_ticks(region, now);
        if (region->parent->opened_at && ipro_mark_is_named(region->parent, name, bytes))
            self -= open;
        if (!ipro_mark_is_named(region, name, bytes))
            continue;
        double ticks = (double)(region->visits.ticks + region->continued_ticks) + open;
        is_known = true;
        add_sums(&visits, region->visits);
        total += lies_in_namesake(region) ? 0 : ticks;
        self += ticks - (double)region->inner_ticks;
        figures->iterations += region->loop ? region->loop->latest.iterations : 0;
    }

    const double period = ipro_ticks_period(), none = __builtin_nan(""), count = (double)visits.count;
    double mean = (double)visits.ticks / (count > 0 ? count : 1);
    double variance = (visits.squared_ticks - count * mean * mean) / (count > 1 ? count - 1 : 1);
    figures->count = visits.count;
    figures->total_seconds = total * period;
    figures->self_seconds = self > 0 ? self * period : 0;
    figures->min_seconds = count > 0 ? (double)visits.min_ticks * period : none;
    figures->mean_seconds = count > 0 ? mean * period : none;
    figures->max_seconds = count > 0 ? (double)visits.max_ticks * period : none;
    figures->deviation_seconds = count > 1 ? __builtin_sqrt(variance > 0 ? variance : 0) * period : none;
    return is_known;
}
