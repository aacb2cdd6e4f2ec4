/* SPDX-License-Identifier: MIT */
/* The view `counters`: what the program counted, and the work that it reported, in the region that was innermost. */
#include "analysis/cost_table.h"
#include "analysis/region_tree.h"
#include "base/text.h"

#include <string.h>

struct sum {
    ipro_id region;
    ipro_id metric; /* key */
    double value;
};

static int in_order_of_appearance(const void *left_item, const void *right_item, void *context)
{
    const struct sum *left = left_item, *right = right_item;
    (void)context;
    return left->region != right->region ? IPRO_COMPARE(left->region, right->region)
                                         : IPRO_COMPARE(left->metric, right->metric);
}

void ipro_view_counters(struct ipro_table *table, const struct ipro_selection *selection,
                        const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"value", "Value", IPRO_COLUMN_AMOUNT}, {"per_s", "Per second", IPRO_COLUMN_AMOUNT},
        {"name", "Counter", IPRO_COLUMN_TEXT},  {"kind", NULL, IPRO_COLUMN_TEXT},
        {"path", NULL, IPRO_COLUMN_PATH},       {NULL, "Region", IPRO_COLUMN_FUNCTION},
    };
    const struct ipro_profile *profile = selection->profile;
    IPRO_SET(struct sum) sums;
    IPRO_SET_INIT(sums, metric);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        const char *name = profile->metrics.items[value->metric].name;
        ipro_id region = profile->contexts.items[value->context].region;
        if (selection->region_is_shown[region] &&
            (ipro_starts_with(name, IPRO_COUNTER_PREFIX) || ipro_starts_with(name, IPRO_WORK_PREFIX))) {
            ipro_id id = IPRO_SET_ADD(sums, .region = region, .metric = value->metric);
            sums.items[id].value += value->value;
        }
    }
    ipro_sort(sums.items + 1, sums.count - 1, sizeof *sums.items, in_order_of_appearance, NULL);

    ipro_table_init(table, "counters", columns, IPRO_COUNT_OF(columns));
    struct ipro_region_row *rows = ipro_region_rows(selection);
    ipro_id *paths = ipro_region_paths(table, profile);
    size_t limit = ipro_row_limit(options, IPRO_USUAL_ROWS);
    for (size_t id = 1; id < sums.count && id <= limit; id++) {
        const struct sum *sum = &sums.items[id];
        const char *name = profile->metrics.items[sum->metric].name;
        double seconds = sum->region ? rows[sum->region].figures.total : ipro_profile_number(profile, "wall_time");
        ipro_table_add_row(
            table,
            (struct ipro_cell[]){
                ipro_number(sum->value), ipro_number_or(sum->value / seconds, "its region has no time of its own"),
                ipro_text(strchr(name, '.') + 1),
                ipro_text(ipro_starts_with(name, IPRO_WORK_PREFIX) ? "work" : "counter"),
                sum->region ? ipro_path(paths[sum->region]) : ipro_null(NULL),
                ipro_text(sum->region ? ipro_region_label(table, profile, sum->region) : "[outside regions]")});
    }
    if (sums.count == 1)
        ipro_table_note(table, "The program counted nothing with IPRO_COUNT or IPRO_WORK.");
    ipro_note_rows_left_out(table, sums.count - 1);
    ipro_add_closing_notes(table, selection, 0, 0);
    free(paths);
    free(rows);
    ipro_set_free(&sums.set);
}
