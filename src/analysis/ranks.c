/* SPDX-License-Identifier: MIT */
#include "analysis/ranks.h"

#include "base/units.h"

#include <math.h>

enum { MOST_RANKS = 1 << 24, MOST_RANGES = 16 };
enum fate { MISSING, UNFINISHED, FINISHED };

void ipro_describe_job(struct ipro_table *table, const struct ipro_pop_job *job, bool with_lead)
{
    double init = NAN, finalize = NAN;
    const struct ipro_pop_region *whole = job->regions.items;
    for (size_t i = 0; whole && i < whole->process_count; i++) {
        init = fmax(init, whole->processes[i].init_time);
        finalize = fmin(finalize, whole->processes[i].finalize_time); /* the others also wait for the last rank */
    }
    ipro_table_add_meta(table, "mpi_init_time", ipro_number_or(init, "MPI was not measured"));
    ipro_table_add_meta(table, "mpi_finalize_time", ipro_number_or(finalize, "MPI_Finalize was not seen"));
    if (with_lead && !isnan(init))
        ipro_table_lead(table, "MPI_Init took %s%s%s; that is in none of these figures", ipro_show_seconds(init).text,
                        isnan(finalize) ? "" : " and MPI_Finalize ",
                        isnan(finalize) ? "" : ipro_show_seconds(finalize).text);
}

static void note_fate(struct ipro_table *table, const uint8_t *fates, size_t size, enum fate fate, const char *what)
{
    char *list = NULL;
    size_t count = 0, ranges = 0;
    for (size_t first = 0, end; first < size; first = end + 1) {
        for (end = first; end < size && fates[end] == fate;)
            end++;
        count += end - first;
        if (end > first && ++ranges <= MOST_RANGES)
            ipro_append(&list, ", ", end - first > 1 ? "%zu-%zu" : "%zu", first, end - 1);
    }
    if (list)
        ipro_table_note(table, "Rank%s %s%s of %zu %s.", count > 1 ? "s" : "", list,
                        ranges > MOST_RANGES ? " and more" : "", size, what);
    free(list);
}

void ipro_note_ranks(struct ipro_table *table, const struct ipro_selection *selection)
{
    const struct ipro_profile *profile = selection->profile;
    const struct ipro_filter *filter = &selection->filter;
    double size = ipro_profile_number(profile, IPRO_KEY_MPI_SIZE);
    if (!(size >= 1 && size <= MOST_RANKS) || filter->process || filter->thread || filter->has_rank)
        return;
    uint8_t *fates = ipro_alloc((size_t)size, sizeof *fates);
    ipro_id finalize = ipro_profile_find_metric(profile, "pop.finalize_time");
    for (const struct ipro_span_value *span = profile->spans.items + 1;
         span < profile->spans.items + profile->spans.count; span++) {
        int64_t rank = profile->locations.items[span->location].rank;
        if (span->location && rank >= 0 && (double)rank < floor(size) && fates[rank] != FINISHED)
            fates[rank] = span->metric == finalize ? FINISHED : UNFINISHED;
    }
    note_fate(table, fates, (size_t)size, MISSING, "left no measurements; the figures are of the others");
    note_fate(table, fates, (size_t)size, UNFINISHED, "ended without MPI_Finalize");
    free(fates);
}
