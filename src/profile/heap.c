/* SPDX-License-Identifier: MIT */
#include "profile/heap.h"

#include <math.h>

static const char sum[] = "sum", max[] = "max";

const struct ipro_metric ipro_heap_metrics[IPRO_HEAP_FIGURES] = {
    [IPRO_PEAK_BYTES] = {"peak_bytes", "bytes", sum, false, NULL},
    [IPRO_ALLOCATIONS] = {"allocations", "count", sum, false, NULL},
    [IPRO_ALLOCATED_BYTES] = {"allocated_bytes", "bytes", sum, false, NULL},
    [IPRO_SHORT_LIVED] = {"short_lived_allocations", "count", sum, false, NULL},
    [IPRO_FINAL_BYTES] = {"final_bytes", "bytes", sum, false, NULL},
    [IPRO_PEAK_VARIANCE] = {"peak_bytes_variance", "bytes^2", sum, false, NULL},
    [IPRO_ALLOCATED_VARIANCE] = {"allocated_bytes_variance", "bytes^2", sum, false, NULL},
    [IPRO_LARGEST_ALLOCATION] = {"largest_allocation", "bytes", max, false, NULL},
    [IPRO_HIGH_WATER] = {"heap_high_water", "bytes", max, false, NULL},
    [IPRO_LEAKED_BYTES] = {"leaked_bytes", "bytes", sum, false, NULL},
    [IPRO_UNSCANNED_BYTES] = {"unscanned_bytes", "bytes", sum, false, NULL},
    [IPRO_DEFINITE_BYTES] = {"definitely_lost_bytes", "bytes", sum, false, NULL},
    [IPRO_DEFINITE_BLOCKS] = {"definitely_lost_blocks", "count", sum, false, NULL},
    [IPRO_INDIRECT_BYTES] = {"indirectly_lost_bytes", "bytes", sum, false, NULL},
    [IPRO_INDIRECT_BLOCKS] = {"indirectly_lost_blocks", "count", sum, false, NULL},
    [IPRO_POSSIBLE_BYTES] = {"possibly_lost_bytes", "bytes", sum, false, NULL},
    [IPRO_POSSIBLE_BLOCKS] = {"possibly_lost_blocks", "count", sum, false, NULL},
    [IPRO_REACHABLE_BYTES] = {"reachable_bytes", "bytes", sum, false, NULL},
    [IPRO_REACHABLE_BLOCKS] = {"reachable_blocks", "count", sum, false, NULL},
    [IPRO_SUPPRESSED_BYTES] = {"suppressed_bytes", "bytes", sum, false, NULL},
    [IPRO_MAPPINGS] = {"mappings", "count", sum, false, NULL},
    [IPRO_ALL_MAPPED_BYTES] = {"all_mapped_bytes", "bytes", sum, false, NULL},
    [IPRO_PEAK_MAPPED_BYTES] = {"peak_mapped_bytes", "bytes", sum, false, NULL},
    [IPRO_PEAK_TIME] = {"heap_peak_time", "s", max, false, NULL},
    [IPRO_PEAK_RESIDENT] = {"peak_resident_bytes", "bytes", sum, false, NULL},
    [IPRO_RESIDENT_FILES] = {"resident_file_bytes", "bytes", sum, false, NULL},
    [IPRO_TABLE_BYTES] = {"heap_table_bytes", "bytes", sum, false, NULL},
    [IPRO_OWN_ALLOCATORS] = {"own_allocators", "count", sum, false, NULL},
};

void ipro_heap_figure_add(struct ipro_heap_figures *figures, enum ipro_heap_figure figure, double value)
{
    double *known = &figures->of[figure];
    *known = ipro_heap_metrics[figure].combine == max ? fmax(*known, value) : *known + value;
}

void ipro_heap_figures_merge(struct ipro_heap_figures *figures, const struct ipro_heap_figures *more)
{
    for (enum ipro_heap_figure figure = 0; figure < IPRO_HEAP_FIGURES; figure++)
        ipro_heap_figure_add(figures, figure, more->of[figure]);
}

void ipro_heap_figures_store(struct ipro_profile *profile, ipro_id context, ipro_id location,
                             const struct ipro_heap_figures *figures)
{
    for (size_t i = 0; i < IPRO_HEAP_FIGURES; i++)
        if (figures->of[i] != 0)
            IPRO_PUSH(profile->values,
                      {figures->of[i], context, location, ipro_profile_declare_metric(profile, ipro_heap_metrics[i])});
}

enum ipro_heap_figure *ipro_heap_figures_by_metric(const struct ipro_profile *profile)
{
    enum ipro_heap_figure *figures = ipro_alloc(profile->metrics.count, sizeof *figures);
    for (size_t id = 0; id < profile->metrics.count; id++)
        figures[id] = IPRO_HEAP_FIGURES;
    for (enum ipro_heap_figure figure = 0; figure < IPRO_HEAP_FIGURES; figure++)
        figures[ipro_profile_find_metric(profile, ipro_heap_metrics[figure].name)] = figure;
    return figures;
}

struct ipro_heap_figures ipro_heap_totals(const struct ipro_profile *profile)
{
    struct ipro_heap_figures totals = {0};
    enum ipro_heap_figure *figures = ipro_heap_figures_by_metric(profile);
    for (size_t i = 0; i < profile->values.count; i++)
        if (figures[profile->values.items[i].metric] < IPRO_HEAP_FIGURES)
            ipro_heap_figure_add(&totals, figures[profile->values.items[i].metric], profile->values.items[i].value);
    free(figures);
    return totals;
}

double ipro_usage_seconds(const struct ipro_profile *profile)
{
    ipro_id heap = ipro_profile_find_metric(profile, IPRO_SERIES_HEAP),
            resident = ipro_profile_find_metric(profile, IPRO_SERIES_RESIDENT);
    double seconds = 0;
    for (const struct ipro_point *point = profile->series.items + 1;
         point < profile->series.items + profile->series.count; point++)
        if ((point->metric == heap || point->metric == resident) && isfinite(point->time))
            seconds = fmax(seconds, point->time);
    return seconds;
}

static size_t part_at(double parts, size_t count)
{
    return (size_t)fmin(fmax(parts, 0), (double)count - 1);
}

/* A process's points lie together, in the order of time. */
double *ipro_usage_over_time(const struct ipro_profile *profile, const char *metric, double seconds, size_t count)
{
    ipro_id wanted = ipro_profile_find_metric(profile, metric);
    double *sums = NULL, *own = ipro_alloc(count, sizeof *own), scale = (double)count / seconds;
    ipro_id *owner = ipro_alloc(count, sizeof *owner);
    for (size_t id = 2; seconds > 0 && id < profile->series.count; id++) {
        const struct ipro_point *point = &profile->series.items[id], *before = point - 1;
        if (point->metric != wanted || before->metric != wanted || before->location != point->location)
            continue;
        sums = sums ? sums : ipro_alloc(count, sizeof *sums);
        size_t first = part_at(before->time * scale, count), last = part_at(ceil(point->time * scale) - 1, count);
        for (size_t part = first; part <= last || part == first; part++) {
            double known = owner[part] == point->location ? own[part] : 0;
            own[part] = fmax(known, point->value);
            owner[part] = point->location;
            sums[part] += own[part] - known;
        }
    }
    free(own);
    free(owner);
    return sums;
}
