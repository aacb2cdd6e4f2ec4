/* SPDX-License-Identifier: MIT */
#include "analysis/ranks.h"

#include "base/units.h"
#include "profile/merge_facts.h"

#include <math.h>
#include <string.h>

enum { MOST_LIST_BYTES = 120 };

void ipro_describe_job(struct ipro_table *table, const struct ipro_pop_job *job, bool with_lead)
{
    double init = NAN, finalize = NAN;
    bool have_all_returned = true;
    const struct ipro_pop_region *whole = job->regions.items;
    for (size_t i = 0; whole && i < whole->process_count; i++) {
        init = fmax(init, whole->processes[i].init_time);
        finalize = fmin(finalize, whole->processes[i].finalize_time); /* the others also wait for the last rank */
        have_all_returned &= whole->processes[i].finalize_time > 0;
    }
    finalize = have_all_returned ? finalize : NAN;
    ipro_table_add_meta(table, "mpi_init_time", ipro_number_or(init, "MPI was not measured"));
    ipro_table_add_meta(table, "mpi_finalize_time",
                        ipro_number_or(finalize, "not every rank came back from MPI_Finalize"));
    if (with_lead && !isnan(init))
        ipro_table_lead(table, "MPI_Init took %s%s%s; that is in none of these figures", ipro_show_seconds(init).text,
                        isnan(finalize) ? "" : " and MPI_Finalize ",
                        isnan(finalize) ? "" : ipro_show_seconds(finalize).text);
}

static void note_ranks(struct ipro_table *table, const struct ipro_rank_set *ranks, double size, const char *what)
{
    char *list = ipro_rank_set_text(ranks);
    char *cut = list && strlen(list) > MOST_LIST_BYTES ? strchr(list + MOST_LIST_BYTES, ',') : NULL;
    if (cut)
        *cut = '\0';
    if (list)
        ipro_table_note(table, "Rank%s %s%s of %.0f %s.", ranks->count > 1 ? "s" : "", list, cut ? " and more" : "",
                        size, what);
    free(list);
    free(ranks->has);
}

void ipro_note_ranks(struct ipro_table *table, const struct ipro_selection *selection)
{
    const struct ipro_profile *profile = selection->profile;
    const struct ipro_filter *filter = &selection->filter;
    double size = floor(ipro_profile_number(profile, IPRO_KEY_MPI_SIZE));
    if (!(size >= 1 && size <= IPRO_MAX_RANKS) || filter->process || filter->thread || filter->has_rank)
        return;
    struct ipro_rank_set measured = {0}, finished = {0}, with_shard = {0}, missing = {0}, unfinished = {0};
    ipro_id finalize = ipro_profile_find_metric(profile, "pop.finalize_time");
    for (size_t id = 1; id < profile->spans.count; id++) {
        const struct ipro_span_value *span = &profile->spans.items[id];
        int64_t rank = profile->locations.items[span->location].rank;
        if (span->location && rank >= 0 && (double)rank < size)
            ipro_rank_set_add(span->metric == finalize ? &finished : &measured, (size_t)rank);
    }
    /* The merge has already named those without a shard. */
    bool was_merged = ipro_profile_number(profile, IPRO_KEY_JOB_SIZE) == size &&
                      ipro_profile_has_note(profile, IPRO_TOPIC_MISSING_SHARDS);
    ipro_rank_set_add_text(&with_shard, ipro_profile_text(profile, IPRO_KEY_JOB_RANKS));
    for (size_t rank = 0; (double)rank < size; rank++) {
        if (ipro_rank_set_has(&finished, rank))
            continue;
        if (ipro_rank_set_has(&measured, rank))
            ipro_rank_set_add(&unfinished, rank);
        else if (!was_merged || ipro_rank_set_has(&with_shard, rank))
            ipro_rank_set_add(&missing, rank);
    }
    note_ranks(table, &missing, size, "left no measurements; the figures are of the others");
    note_ranks(table, &unfinished, size, "ended without MPI_Finalize");
    free(measured.has);
    free(finished.has);
    free(with_shard.has);
}
