/* SPDX-License-Identifier: MIT */
#include "ensemble/query.h"

#include "base/units.h"
#include "ensemble/derive.h"
#include "profile/metric_names.h"

struct column {
    const struct ipro_figure *figures;
    bool is_total;
};

struct lookup {
    const struct ipro_ensemble *ensemble;
    struct column *columns; /* by attribute */
};

static double value_at(const void *context, size_t attribute, ipro_id node, size_t nth_run)
{
    const struct lookup *lookup = context;
    struct column column = lookup->columns[attribute];
    struct ipro_figure figure = column.figures[ipro_cells_at(lookup->ensemble, node).cells[nth_run]];
    return column.is_total ? figure.total : figure.self;
}

static struct column *find_columns(struct ipro_ensemble *ensemble, struct ipro_query *query)
{
    struct column *columns = ipro_alloc(query->attributes.count, sizeof *columns);
    for (size_t i = 0; i < query->attributes.count; i++) {
        const struct ipro_attribute *attribute = &query->attributes.items[i];
        if (attribute->kind == IPRO_NAME_ATTRIBUTE || attribute->kind == IPRO_DEPTH_ATTRIBUTE)
            continue;
        const struct ipro_ensemble_metric *metric =
            attribute->kind == IPRO_METRIC_ATTRIBUTE ? ipro_ensemble_metric_with_side(ensemble, attribute->name) : NULL;
        if (metric) {
            columns[i] =
                (struct column){metric->figures.items, ipro_name_means_total(attribute->name, metric->is_inclusive)};
            continue;
        }
        struct ipro_guess guess = {.typed = attribute->name};
        ipro_guess_ensemble_metric(&guess, ensemble);
        ipro_query_miss(query, i, &guess,
                        attribute->kind == IPRO_MODULE_ATTRIBUTE ? "only ipro report has the" : "no run has the");
    }
    return columns;
}

static void note_matches(struct ipro_ensemble *ensemble, const bool *is_kept)
{
    size_t kept = 0, all = 0;
    for (ipro_id node = 1; node < ensemble->nodes.count; node++) {
        kept += is_kept[node];
        all += ipro_cells_at(ensemble, node).count > 0;
    }
    bool has_new_totals = kept > 0 && ensemble->metrics[0].adds_up && !ensemble->metrics[0].is_inclusive;
    ipro_ensemble_note(ensemble, "The query keeps %s of %s%s.", ipro_show_count((double)kept).text,
                       ipro_show_counted((double)all, "path", "paths").text,
                       has_new_totals ? ", and totals count only those" : "");
}

bool *ipro_ensemble_match(struct ipro_ensemble *ensemble, struct ipro_query *query, bool takes_any_run)
{
    struct lookup lookup = {ensemble, find_columns(ensemble, query)};
    struct ipro_query_node *nodes = ipro_alloc(ensemble->nodes.count, sizeof *nodes);
    for (ipro_id id = 1; id < ensemble->nodes.count; id++)
        nodes[id] = (struct ipro_query_node){ensemble->nodes.items[id].parent, ipro_cells_at(ensemble, id).count,
                                             ensemble->nodes.items[id].name, NULL};
    struct ipro_query_tree tree = {nodes,  ensemble->nodes.count, ensemble->runs.count, takes_any_run, value_at,
                                   &lookup};
    bool *is_kept = ipro_query_check_types(query) ? ipro_query_match(query, &tree) : NULL;
    if (is_kept)
        note_matches(ensemble, is_kept);
    free(nodes);
    free(lookup.columns);
    return is_kept;
}
