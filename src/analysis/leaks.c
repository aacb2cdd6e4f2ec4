/* SPDX-License-Identifier: MIT */
/* The views of mistakes with memory: `leaks`, and Memcheck's `errors`. */
#include "analysis/heap_paths.h"

#include "base/units.h"

#include <string.h>

enum { USUAL_ROWS = 15 };

static const struct {
    enum ipro_heap_figure figure;
    const char *words;
} fates[] = {
    {IPRO_DEFINITE_BYTES, "definitely lost"}, {IPRO_INDIRECT_BYTES, "indirectly lost"},
    {IPRO_POSSIBLE_BYTES, "possibly lost"},   {IPRO_REACHABLE_BYTES, "still reachable"},
    {IPRO_SUPPRESSED_BYTES, "suppressed"},
};

static void describe_leaks(struct ipro_table *table, const struct ipro_heap_figures *totals, const char *reason)
{
    char *line = NULL;
    for (enum ipro_heap_figure figure = IPRO_LEAKED_BYTES; figure <= IPRO_SUPPRESSED_BYTES; figure++)
        ipro_table_add_meta(
            table, ipro_heap_metrics[figure].name,
            ipro_figure_unless(figure == IPRO_LEAKED_BYTES || !reason || totals->of[IPRO_REACHABLE_BLOCKS] == 0 ? reason
                                                                                                                : NULL,
                               totals->of[figure]));
    for (size_t i = 0; i < IPRO_COUNT_OF(fates); i++)
        if (totals->of[fates[i].figure] > 0)
            ipro_append(&line, ", ", "%s %s", ipro_show_bytes(totals->of[fates[i].figure]).text, fates[i].words);
    if (!reason)
        ipro_table_lead(table, "%s: %s",
                        totals->of[IPRO_DEFINITE_BLOCKS] + totals->of[IPRO_INDIRECT_BLOCKS] > 0 ? "Leaks" : "No leaks",
                        line ? line : "every block was freed");
    free(line);
}

/* People see what is still reachable only if they ask for all. */
void ipro_view_leaks(struct ipro_table *table, const struct ipro_selection *selection,
                     const struct ipro_view_options *options)
{
    const struct ipro_column columns[] = {
        {"leaked_bytes", NULL, IPRO_COLUMN_BYTES},
        {NULL, "Blocks", IPRO_COLUMN_COUNT},
        {"definitely_lost_bytes", "Definite", IPRO_COLUMN_BYTES},
        {"definitely_lost_blocks", NULL, IPRO_COLUMN_COUNT},
        {"indirectly_lost_bytes", "Indirect", IPRO_COLUMN_BYTES},
        {"indirectly_lost_blocks", NULL, IPRO_COLUMN_COUNT},
        {"possibly_lost_bytes", options->brief ? NULL : "Possible", IPRO_COLUMN_BYTES},
        {"possibly_lost_blocks", NULL, IPRO_COLUMN_COUNT},
        {"reachable_bytes", options->abridged ? NULL : "Reachable", IPRO_COLUMN_BYTES},
        {"reachable_blocks", NULL, IPRO_COLUMN_COUNT},
        IPRO_PLACE_COLUMNS("Allocated by"),
    };
    enum ipro_heap_figure ranking[] = {IPRO_LEAKED_BYTES,   IPRO_DEFINITE_BLOCKS, IPRO_INDIRECT_BLOCKS,
                                       IPRO_POSSIBLE_BYTES, IPRO_REACHABLE_BYTES, IPRO_REACHABLE_BLOCKS,
                                       IPRO_HEAP_FIGURES};
    if (options->abridged)
        ranking[options->brief ? 3 : 4] = IPRO_HEAP_FIGURES;
    const struct ipro_profile *profile = selection->profile;
    struct ipro_heap_paths found;
    ipro_table_init(table, "leaks", columns, IPRO_COUNT_OF(columns));
    ipro_heap_paths_find(&found, profile, ranking);
    const char *reason = ipro_why_no_leaks(profile, &found.totals);
    describe_leaks(table, &found.totals, reason);
    for (size_t i = 0;
         i < found.rows.count && i < ipro_row_limit(options, options->brief ? IPRO_BRIEF_ROWS : USUAL_ROWS); i++) {
        const double *of = found.rows.items[i].figures.of;
        struct ipro_cell row[IPRO_COUNT_OF(columns)] = {
            ipro_number(of[IPRO_LEAKED_BYTES]),
            ipro_number(of[IPRO_DEFINITE_BLOCKS] + of[IPRO_INDIRECT_BLOCKS] + of[IPRO_POSSIBLE_BLOCKS] +
                        (options->abridged ? 0 : of[IPRO_REACHABLE_BLOCKS]))};
        for (enum ipro_heap_figure figure = IPRO_DEFINITE_BYTES; figure <= IPRO_REACHABLE_BLOCKS; figure++)
            row[2 + figure - IPRO_DEFINITE_BYTES] = ipro_number(of[figure]);
        ipro_add_row_at(table, profile, found.rows.items[i].stack, row);
    }
    if (options->abridged && !options->brief && found.totals.of[IPRO_REACHABLE_BYTES] > 0)
        ipro_table_note(table, "--all also lists what is still reachable.");
    ipro_end_memory_table(table, selection, options, found.rows.count, found.rows.count ? NULL : reason);
    free(found.rows.items);
}

static const char *memchecks_words(const struct ipro_profile *profile, ipro_id stack)
{
    ipro_id function = ipro_stack_function(profile, stack);
    const char *module = ipro_module_name(profile, function);
    return module && strcmp(module, IPRO_MEMCHECK_MODULE) == 0 ? profile->functions.items[function].name : NULL;
}

/* In the order in which they first happened, since one error often causes the next. */
void ipro_view_errors(struct ipro_table *table, const struct ipro_selection *selection,
                      const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {NULL, "#", IPRO_COLUMN_ID},
        {"count", "Times", IPRO_COLUMN_COUNT},
        {"kind", "Error", IPRO_COLUMN_TEXT},
        {"detail", NULL, IPRO_COLUMN_TEXT},
        IPRO_PLACE_COLUMNS("In"),
    };
    const struct ipro_profile *profile = selection->profile;
    const char *reason = ipro_profile_text(profile, IPRO_KEY_MEMCHECK)
                             ? NULL
                             : "accesses were not checked; ipro run --memcheck does that";
    ipro_id metric = ipro_profile_find_metric(profile, IPRO_METRIC_MEMORY_ERRORS);
    struct ipro_costs *costs = ipro_stack_costs(profile, metric);
    size_t count = 0;
    ipro_table_init(table, "errors", columns, IPRO_COUNT_OF(columns));
    for (ipro_id stack = 1; stack < profile->stacks.count; stack++) {
        if (costs[stack].self.value == 0 ||
            ++count > ipro_row_limit(options, options->brief ? IPRO_BRIEF_ROWS : USUAL_ROWS))
            continue;
        ipro_id parent = profile->stacks.items[stack].parent, kind = memchecks_words(profile, parent) ? parent : stack;
        const char *detail = kind == parent ? memchecks_words(profile, stack) : NULL;
        ipro_add_row_at(
            table, profile, profile->stacks.items[kind].parent,
            (struct ipro_cell[IPRO_COUNT_OF(columns)]){ipro_number(count), ipro_number(costs[stack].self.value),
                                                       ipro_text(memchecks_words(profile, kind)), ipro_text(detail)});
        if (detail && options->is_for_people)
            ipro_table_note(table, "#%zu: %s", count, detail);
    }
    ipro_table_add_meta(table, "errors", ipro_figure_unless(reason, costs[0].total.value));
    if (!reason)
        ipro_table_lead(table, "Memcheck: %s at %s", ipro_show_counted(costs[0].total.value, "error", "errors").text,
                        ipro_show_counted((double)count, "place", "places").text);
    ipro_end_memory_table(table, selection, options, count, reason);
    free(costs);
}
