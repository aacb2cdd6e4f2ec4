/* SPDX-License-Identifier: MIT */
/* The views of MPI's messages: their sizes, and who sent them to whom. */
#include "analysis/cost_table.h"
#include "base/units.h"
#include "profile/pop.h"

#include <stdio.h>

enum { MOST_RANKS_IN_A_GRID = 8 };

struct size_class {
    double low;
    ipro_id function; /* key */
    double high;
    double count;
};

static int by_call_and_size(const void *left_item, const void *right_item, void *context)
{
    const struct size_class *left = left_item, *right = right_item;
    (void)context;
    return left->function != right->function ? IPRO_COMPARE(left->function, right->function)
                                             : IPRO_COMPARE(left->low, right->low);
}

void ipro_view_mpi_sizes(struct ipro_table *table, const struct ipro_selection *selection,
                         const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"min_bytes", "From", IPRO_COLUMN_BYTES},
        {"max_bytes", "To", IPRO_COLUMN_BYTES},
        {"count", "Calls", IPRO_COLUMN_COUNT},
        {"name", "Call", IPRO_COLUMN_FUNCTION},
    };
    const struct ipro_profile *profile = selection->profile;
    ipro_id bytes = ipro_profile_find_metric(profile, IPRO_METRIC_MPI_BYTES);
    IPRO_SET(struct size_class) classes;
    IPRO_SET_INIT(classes, function);
    for (size_t id = 1; id < profile->distributions.count; id++) {
        const struct ipro_bucket *bucket = &profile->distributions.items[id];
        if (bucket->metric != bytes)
            continue;
        ipro_id known =
            IPRO_SET_ADD(classes, bucket->low,
                         ipro_stack_function(profile, profile->contexts.items[bucket->context].stack), bucket->high, 0);
        classes.items[known].count += bucket->count;
    }
    ipro_sort(classes.items + 1, classes.count - 1, sizeof *classes.items, by_call_and_size, NULL);
    ipro_table_init(table, "mpi-sizes", columns, IPRO_COUNT_OF(columns));
    for (size_t id = 1; id < classes.count && id <= ipro_row_limit(options, 2 * (size_t)IPRO_USUAL_ROWS); id++)
        ipro_table_add_row(table,
                           (struct ipro_cell[]){ipro_number(classes.items[id].low), ipro_number(classes.items[id].high),
                                                ipro_number(classes.items[id].count),
                                                ipro_text(profile->functions.items[classes.items[id].function].name)});
    if (classes.count == 1)
        ipro_table_note(table, "No MPI call with a payload was measured.");
    ipro_note_rows_left_out(table, classes.count - 1);
    ipro_add_closing_notes(table, selection, 0, 0);
    ipro_set_free(&classes.set);
}

struct route {
    int64_t source;
    int64_t target; /* key */
    double messages;
    double bytes;
};

typedef IPRO_SET(struct route) route_set;

static route_set find_routes(const struct ipro_profile *profile)
{
    ipro_id messages = ipro_profile_find_metric(profile, IPRO_METRIC_MESSAGES),
            bytes = ipro_profile_find_metric(profile, IPRO_METRIC_MPI_BYTES);
    route_set routes;
    IPRO_SET_INIT(routes, target);
    for (const struct ipro_edge *edge = profile->edges.items + 1; edge < profile->edges.items + profile->edges.count;
         edge++) {
        if (edge->metric != messages && edge->metric != bytes)
            continue;
        ipro_id id = IPRO_SET_ADD(routes, .source = profile->locations.items[edge->source].rank,
                                  .target = profile->locations.items[edge->target].rank);
        *(edge->metric == messages ? &routes.items[id].messages : &routes.items[id].bytes) += edge->value;
    }
    return routes;
}

static void add_grid(struct ipro_table *table, const route_set *routes, int ranks)
{
    struct ipro_column columns[1 + MOST_RANKS_IN_A_GRID] = {{NULL, "From", IPRO_COLUMN_ID}};
    char titles[MOST_RANKS_IN_A_GRID][16];
    for (int rank = 0; rank < ranks; rank++) {
        snprintf(titles[rank], sizeof titles[rank], "To %d", rank);
        columns[1 + rank] = (struct ipro_column){NULL, titles[rank], IPRO_COLUMN_BYTES};
    }
    ipro_table_init(table, "mpi-matrix", columns, 1 + (size_t)ranks);
    for (int source = 0; source < ranks; source++) {
        struct ipro_cell cells[IPRO_COUNT_OF(columns)] = {ipro_number(source)};
        for (int target = 0; target < ranks; target++)
            cells[1 + target] =
                ipro_number(routes->items[IPRO_SET_FIND(*routes, .source = source, .target = target)].bytes);
        ipro_table_add_row(table, cells);
    }
}

static int heaviest_first(const void *left_item, const void *right_item, void *context)
{
    const struct route *left = left_item, *right = right_item;
    (void)context;
    if (left->bytes != right->bytes)
        return IPRO_COMPARE(right->bytes, left->bytes);
    return left->source != right->source ? IPRO_COMPARE(left->source, right->source)
                                         : IPRO_COMPARE(left->target, right->target);
}

void ipro_view_mpi_matrix(struct ipro_table *table, const struct ipro_selection *selection,
                          const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"source", "From", IPRO_COLUMN_ID},
        {"target", "To", IPRO_COLUMN_ID},
        {"messages", "Messages", IPRO_COLUMN_COUNT},
        {"bytes", "Bytes", IPRO_COLUMN_BYTES},
    };
    route_set routes = find_routes(selection->profile);
    double ranks = ipro_profile_number(selection->profile, IPRO_KEY_MPI_SIZE);
    if (options->abridged && !options->limit && routes.count > 1 && ranks >= 1 && ranks <= MOST_RANKS_IN_A_GRID) {
        add_grid(table, &routes, (int)ranks);
    } else {
        ipro_table_init(table, "mpi-matrix", columns, IPRO_COUNT_OF(columns));
        ipro_sort(routes.items + 1, routes.count - 1, sizeof *routes.items, heaviest_first, NULL);
        for (size_t id = 1; id < routes.count && id <= ipro_row_limit(options, IPRO_USUAL_ROWS); id++)
            ipro_table_add_row(table, (struct ipro_cell[]){
                                          ipro_number(routes.items[id].source), ipro_number(routes.items[id].target),
                                          ipro_number(routes.items[id].messages), ipro_number(routes.items[id].bytes)});
        ipro_note_rows_left_out(table, routes.count - 1);
    }
    if (routes.count > 1)
        ipro_table_lead(table, "Point-to-point and one-sided MPI traffic, between ranks of MPI_COMM_WORLD");
    else
        ipro_table_note(table, "No point-to-point or one-sided MPI traffic was measured.");
    ipro_add_closing_notes(table, selection, 0, 0);
    ipro_set_free(&routes.set);
}
