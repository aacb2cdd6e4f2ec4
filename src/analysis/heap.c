/* SPDX-License-Identifier: MIT */
/* The views of who allocates and who maps: `heap`, `churn` and `mappings`. */
#include "analysis/heap_paths.h"

#include "base/units.h"
#include "profile/imported.h"

#include <math.h>

enum { USUAL_ROWS = 15, CHART_COLUMNS = 70 };
static const double z_95 = 1.96;

static struct ipro_cell counted(const struct ipro_profile *profile, const char *reason, double value)
{
    return ipro_figure_unless(ipro_profile_is_imported(profile) ? "the imported file has only the peak" : reason,
                              value);
}

static const char *why_no_lifetimes(const struct ipro_profile *profile)
{
    return ipro_heap_is_sampled(profile) ? "--heap=sampled does not follow lifetimes" : ipro_why_no_heap(profile);
}

static struct ipro_cell margin(const struct ipro_profile *profile, double variance)
{
    return ipro_heap_is_sampled(profile) ? ipro_number(round(z_95 * sqrt(variance))) : ipro_null(NULL);
}

static size_t processes_with(const struct ipro_profile *profile, enum ipro_heap_figure figure)
{
    ipro_id metric = ipro_profile_find_metric(profile, ipro_heap_metrics[figure].name);
    size_t count = 0;
    for (size_t i = 0; i < profile->values.count; i++)
        count += profile->values.items[i].metric == metric;
    return count;
}

static void lead_with_totals(struct ipro_table *table, const struct ipro_profile *profile, const double *of)
{
    size_t processes = processes_with(profile, IPRO_PEAK_TIME);
    char *line = ipro_format("Heap: %s", ipro_show_bytes(of[IPRO_PEAK_BYTES]).text);
    if (of[IPRO_PEAK_VARIANCE] > 0)
        ipro_append(&line, " ", "± %s", ipro_show_bytes(z_95 * sqrt(of[IPRO_PEAK_VARIANCE])).text);
    if (processes > 1)
        ipro_append(&line, " ", "as the sum of the peaks of %zu processes", processes);
    else
        ipro_append(&line, " ", "at the peak%s%s", processes ? ", after " : "",
                    processes ? ipro_show_seconds(of[IPRO_PEAK_TIME]).text : "");
    if (!ipro_profile_is_imported(profile))
        ipro_append(&line, "; ", "%s in %s", ipro_show_bytes(of[IPRO_ALLOCATED_BYTES]).text,
                    ipro_show_counted(of[IPRO_ALLOCATIONS], "allocation", "allocations").text);
    if (ipro_heap_is_sampled(profile))
        ipro_append(&line, ", ", "estimated from samples");
    else if (of[IPRO_ALLOCATIONS] > 0)
        ipro_append(&line, ", ", "%s short-lived", ipro_show_share(of[IPRO_SHORT_LIVED] / of[IPRO_ALLOCATIONS]).text);
    ipro_table_lead(table, "%s", line);
    free(line);
    processes = processes_with(profile, IPRO_PEAK_RESIDENT);
    if (processes > 0)
        ipro_table_lead(table, "Beside it, %s%s: %s of anonymous mappings, %s resident (--view memory)",
                        processes > 1 ? "added up over " : "at most",
                        processes > 1 ? ipro_show_counted((double)processes, "process", "processes").text : "",
                        ipro_show_bytes(of[IPRO_PEAK_MAPPED_BYTES]).text, ipro_show_bytes(of[IPRO_PEAK_RESIDENT]).text);
}

static void describe_heap(struct ipro_table *table, const struct ipro_profile *profile,
                          const struct ipro_heap_figures *totals)
{
    const char *reason = ipro_why_no_blocks(profile, totals);
    const double *of = totals->of;
    ipro_table_add_meta(table, "mode", ipro_text(ipro_profile_text(profile, IPRO_KEY_HEAP)));
    ipro_table_add_meta(table, "peak_bytes", ipro_figure_unless(reason, of[IPRO_PEAK_BYTES]));
    ipro_table_add_meta(table, "peak_bytes_margin", margin(profile, of[IPRO_PEAK_VARIANCE]));
    ipro_table_add_meta(table, "allocations", counted(profile, reason, of[IPRO_ALLOCATIONS]));
    ipro_table_add_meta(table, "allocated_bytes", counted(profile, reason, of[IPRO_ALLOCATED_BYTES]));
    ipro_table_add_meta(table, "allocated_bytes_margin", margin(profile, of[IPRO_ALLOCATED_VARIANCE]));
    ipro_table_add_meta(table, "short_lived",
                        counted(profile, reason ? reason : why_no_lifetimes(profile), of[IPRO_SHORT_LIVED]));
    ipro_table_add_meta(table, "leaked_bytes",
                        ipro_figure_unless(ipro_why_no_leaks(profile, totals), of[IPRO_LEAKED_BYTES]));
    ipro_table_add_meta(table, "peak_mapped_bytes",
                        counted(profile, ipro_why_no_heap(profile), of[IPRO_PEAK_MAPPED_BYTES]));
    ipro_table_add_meta(table, "peak_resident_bytes",
                        ipro_number_or(of[IPRO_PEAK_RESIDENT] > 0 ? of[IPRO_PEAK_RESIDENT] : NAN,
                                       "it was not seen for this part of the run"));
    if (!reason)
        lead_with_totals(table, profile, of);
}

static void add_allocation_rows(struct ipro_table *table, const char *view, const struct ipro_selection *selection,
                                const struct ipro_view_options *options, const enum ipro_heap_figure *ranking)
{
    const struct ipro_profile *profile = selection->profile;
    bool by_peak = *ranking == IPRO_PEAK_BYTES, is_sampled = ipro_heap_is_sampled(profile);
    const struct ipro_column columns[] = {
        {"peak_bytes", by_peak ? "At peak" : NULL, IPRO_COLUMN_BYTES},
        {"peak_bytes_margin", by_peak ? "±95%" : NULL, IPRO_COLUMN_BYTES},
        {"peak_share", by_peak ? "Share" : NULL, IPRO_COLUMN_SHARE},
        {"allocations", "Calls", IPRO_COLUMN_COUNT},
        {"short_lived", by_peak || is_sampled ? NULL : "Short-lived", IPRO_COLUMN_COUNT},
        {"allocated_bytes", "Allocated", IPRO_COLUMN_BYTES},
        {"allocated_bytes_margin", by_peak ? NULL : "±95%", IPRO_COLUMN_BYTES},
        {"mean_size", by_peak ? NULL : "Mean", IPRO_COLUMN_BYTES},
        {"max_size", NULL, IPRO_COLUMN_BYTES},
        {"final_bytes", NULL, IPRO_COLUMN_BYTES},
        {"leaked_bytes", NULL, IPRO_COLUMN_BYTES},
        IPRO_PLACE_COLUMNS("Allocated by"),
    };
    struct ipro_heap_paths found;
    ipro_table_init(table, view, columns, IPRO_COUNT_OF(columns));
    ipro_heap_paths_find(&found, profile, ranking);
    describe_heap(table, profile, &found.totals);
    for (size_t i = 0;
         i < found.rows.count && i < ipro_row_limit(options, options->brief ? IPRO_BRIEF_ROWS : USUAL_ROWS); i++) {
        const struct ipro_heap_row *row = &found.rows.items[i];
        const double *of = row->figures.of;
        ipro_add_row_at(
            table, profile, row->stack,
            (struct ipro_cell[IPRO_COUNT_OF(columns)]){
                ipro_number(of[IPRO_PEAK_BYTES]), margin(profile, of[IPRO_PEAK_VARIANCE]),
                ipro_number(of[IPRO_PEAK_BYTES] / found.totals.of[IPRO_PEAK_BYTES]),
                counted(profile, NULL, of[IPRO_ALLOCATIONS]),
                counted(profile, why_no_lifetimes(profile), of[IPRO_SHORT_LIVED]),
                counted(profile, NULL, of[IPRO_ALLOCATED_BYTES]), margin(profile, of[IPRO_ALLOCATED_VARIANCE]),
                ipro_number(of[IPRO_ALLOCATED_BYTES] / of[IPRO_ALLOCATIONS]),
                counted(profile, NULL, of[IPRO_LARGEST_ALLOCATION]), counted(profile, NULL, of[IPRO_FINAL_BYTES]),
                ipro_figure_unless(ipro_why_no_leaks(profile, &row->figures), of[IPRO_LEAKED_BYTES])});
    }
    ipro_end_memory_table(table, selection, options, found.rows.count, ipro_why_no_blocks(profile, &found.totals));
    free(found.rows.items);
}

void ipro_view_heap(struct ipro_table *table, const struct ipro_selection *selection,
                    const struct ipro_view_options *options)
{
    add_allocation_rows(
        table, "heap", selection, options,
        (enum ipro_heap_figure[]){IPRO_PEAK_BYTES, IPRO_ALLOCATED_BYTES, IPRO_ALLOCATIONS, IPRO_HEAP_FIGURES});
    double seconds = ipro_usage_seconds(selection->profile);
    double *values = selection->filter.function || selection->filter.thread
                         ? NULL
                         : ipro_usage_over_time(selection->profile, IPRO_SERIES_HEAP, seconds, CHART_COLUMNS);
    table->chart = (struct ipro_chart){values, values ? CHART_COLUMNS : 0, seconds};
}

void ipro_view_churn(struct ipro_table *table, const struct ipro_selection *selection,
                     const struct ipro_view_options *options)
{
    add_allocation_rows(table, "churn", selection, options,
                        (enum ipro_heap_figure[]){IPRO_ALLOCATIONS, IPRO_HEAP_FIGURES});
}

void ipro_view_mappings(struct ipro_table *table, const struct ipro_selection *selection,
                        const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"peak_bytes", "At peak", IPRO_COLUMN_BYTES},
        {"mappings", "Calls", IPRO_COLUMN_COUNT},
        {"mapped_bytes", "Mapped", IPRO_COLUMN_BYTES},
        IPRO_PLACE_COLUMNS("Mapped by"),
    };
    const struct ipro_profile *profile = selection->profile;
    const char *reason = selection->is_imported ? "the imported file has no mappings" : ipro_why_no_heap(profile);
    struct ipro_heap_paths found;
    ipro_table_init(table, "mappings", columns, IPRO_COUNT_OF(columns));
    ipro_heap_paths_find(&found, profile,
                         (enum ipro_heap_figure[]){IPRO_PEAK_MAPPED_BYTES, IPRO_ALL_MAPPED_BYTES, IPRO_HEAP_FIGURES});
    ipro_table_add_meta(table, "peak_bytes", ipro_figure_unless(reason, found.totals.of[IPRO_PEAK_MAPPED_BYTES]));
    if (!reason)
        ipro_table_lead(table, "Anonymous mappings, other than the allocator's: %s at their peak",
                        ipro_show_bytes(found.totals.of[IPRO_PEAK_MAPPED_BYTES]).text);
    for (size_t i = 0; i < found.rows.count && i < ipro_row_limit(options, USUAL_ROWS); i++) {
        const double *of = found.rows.items[i].figures.of;
        ipro_add_row_at(table, profile, found.rows.items[i].stack,
                        (struct ipro_cell[IPRO_COUNT_OF(columns)]){ipro_number(of[IPRO_PEAK_MAPPED_BYTES]),
                                                                   ipro_number(of[IPRO_MAPPINGS]),
                                                                   ipro_number(of[IPRO_ALL_MAPPED_BYTES])});
    }
    ipro_end_memory_table(table, selection, options, found.rows.count, reason);
    free(found.rows.items);
}
