/* SPDX-License-Identifier: MIT */
#include "formats/read/building.h"

#include <math.h>
#include <string.h>

void ipro_tallies_init(ipro_tallies *tallies)
{
    IPRO_SET_INIT(*tallies, metric);
}

void ipro_tallies_add(ipro_tallies *tallies, struct ipro_profile *profile, ipro_id stack, ipro_id location,
                      ipro_id metric, double value)
{
    if (ipro_metric_adds_up(&profile->metrics.items[metric]))
        ipro_add_value(profile, stack, location, metric, value);
    if (ipro_metric_adds_up(&profile->metrics.items[metric]) || !isfinite(value))
        return;
    ipro_id id = IPRO_SET_ADD(*tallies, .stack = stack, .location = location, .metric = metric);
    ipro_tally_add(&tallies->items[id].tally, &profile->metrics.items[metric], value);
}

static bool is_inclusive_sum(const struct ipro_metric *metric)
{
    return metric->inclusive && strcmp(metric->combine, "sum") == 0;
}

void ipro_tallies_store(ipro_tallies *tallies, struct ipro_profile *profile)
{
    double *within = ipro_alloc(tallies->count, sizeof *within);
    for (const struct ipro_cell_tally *cell = tallies->items + 1; cell < tallies->items + tallies->count; cell++) {
        struct ipro_cell_tally outer = *cell;
        ipro_id found = 0;
        while (is_inclusive_sum(&profile->metrics.items[cell->metric]) && !found &&
               (outer.stack = profile->stacks.items[outer.stack].parent))
            found = ipro_set_find(&tallies->set, &outer);
        within[found] += cell->tally.value;
    }
    for (size_t id = 1; id < tallies->count; id++) {
        const struct ipro_cell_tally *cell = &tallies->items[id];
        ipro_add_value(profile, cell->stack, cell->location, cell->metric, cell->tally.value - within[id]);
    }
    for (size_t id = 1; id < profile->metrics.count; id++)
        profile->metrics.items[id].inclusive &= !is_inclusive_sum(&profile->metrics.items[id]);
    free(within);
    ipro_set_free(&tallies->set);
}
