/* SPDX-License-Identifier: MIT */
/* How allocations, mappings, leaks and the use of memory over time are kept in a profile. */
#ifndef IPRO_PROFILE_HEAP_H
#define IPRO_PROFILE_HEAP_H

#include "base/error.h"
#include "profile/profile.h"

#define IPRO_KEY_HEAP "heap" /* exact or sampled */
#define IPRO_KEY_MEMCHECK "memcheck"
#define IPRO_KEY_LEAK_SCANS "leak_scans"
#define IPRO_KEY_FAILED_ALLOCATIONS "failed_allocations"
#define IPRO_TOPIC_NO_LEAK_SCAN "no-leak-scan"

#define IPRO_METRIC_MEMORY_ERRORS "memory_errors"
#define IPRO_MEMCHECK_MODULE "[Memcheck]"

/* In `series`. A point holds for the time since the one before. */
#define IPRO_SERIES_HEAP "heap_bytes"
#define IPRO_SERIES_MAPPED "mapped_bytes"
#define IPRO_SERIES_RESIDENT "resident_bytes"
#define IPRO_SERIES_CPU "cpu_use"

enum ipro_heap_figure {
    IPRO_PEAK_BYTES,
    IPRO_ALLOCATIONS,
    IPRO_ALLOCATED_BYTES,
    IPRO_SHORT_LIVED,
    IPRO_FINAL_BYTES,
    IPRO_PEAK_VARIANCE,
    IPRO_ALLOCATED_VARIANCE,
    IPRO_LARGEST_ALLOCATION,
    IPRO_HIGH_WATER,
    IPRO_LEAKED_BYTES,
    IPRO_UNSCANNED_BYTES,
    IPRO_DEFINITE_BYTES, /* these eight are in the order of enum ipro_fate */
    IPRO_DEFINITE_BLOCKS,
    IPRO_INDIRECT_BYTES,
    IPRO_INDIRECT_BLOCKS,
    IPRO_POSSIBLE_BYTES,
    IPRO_POSSIBLE_BLOCKS,
    IPRO_REACHABLE_BYTES,
    IPRO_REACHABLE_BLOCKS,
    IPRO_SUPPRESSED_BYTES,
    IPRO_MAPPINGS,
    IPRO_ALL_MAPPED_BYTES,
    IPRO_PEAK_MAPPED_BYTES,
    IPRO_PEAK_TIME, /* the rest are of a process, and have no stack */
    IPRO_PEAK_RESIDENT,
    IPRO_RESIDENT_FILES,
    IPRO_TABLE_BYTES,
    IPRO_OWN_ALLOCATORS,
    IPRO_HEAP_FIGURES,
};

extern const struct ipro_metric ipro_heap_metrics[IPRO_HEAP_FIGURES];

struct ipro_heap_figures {
    double of[IPRO_HEAP_FIGURES];
};

/* Sums, or takes the larger, as the metric says. */
void ipro_heap_figure_add(struct ipro_heap_figures *figures, enum ipro_heap_figure figure, double value);
void ipro_heap_figures_merge(struct ipro_heap_figures *figures, const struct ipro_heap_figures *more);
/* Only once for each place. */
void ipro_heap_figures_store(struct ipro_profile *profile, ipro_id context, ipro_id location,
                             const struct ipro_heap_figures *figures);
/* For each metric its figure, or IPRO_HEAP_FIGURES. The caller frees it. */
enum ipro_heap_figure *ipro_heap_figures_by_metric(const struct ipro_profile *profile);
struct ipro_heap_figures ipro_heap_totals(const struct ipro_profile *profile);

/* When the last point of the series of memory and CPU is; 0 without any. */
double ipro_usage_seconds(const struct ipro_profile *profile);
/* Cuts `seconds` into `count` parts, and gives for each the sum of every process's most. NULL without that series. The
 * caller frees it. */
double *ipro_usage_over_time(const struct ipro_profile *profile, const char *metric, double seconds, size_t count);

#endif
