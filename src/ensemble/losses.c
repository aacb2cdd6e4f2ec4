/* SPDX-License-Identifier: MIT */
/* The view `losses`: what each path costs at the largest count, beyond what perfect scaling would leave of it. */
#include "analysis/cost_table.h"
#include "ensemble/rows.h"
#include "ensemble/scaling_study.h"

#include <math.h>
#include <string.h>

enum { USUAL_LOSSES = 15 };
static const double least_share_for_people = 0.001;

/* A path that a run lacks cost it nothing, and counts in the mean. */
void ipro_own_costs(double *costs, const struct ipro_scaling *study, ipro_id node)
{
    const struct ipro_ensemble *ensemble = study->ensemble;
    struct ipro_cell_range range = ipro_cells_at(ensemble, node);
    memset(costs, 0, (study->count + 1) * sizeof *costs);
    for (const uint32_t *cell = range.cells; cell < range.cells + range.count; cell++) {
        uint32_t run = ensemble->cells.items[*cell].run;
        double cost = ensemble->metrics[0].figures.items[*cell].self;
        costs[study->settings.of_run[run]] += isfinite(cost) ? cost * study->run_weights[run] : 0;
    }
}

static int by_loss(const void *left_loss, const void *right_loss, void *context)
{
    const struct ipro_loss *left = left_loss, *right = right_loss;
    (void)context;
    int order = IPRO_COMPARE(left->configuration, right->configuration);
    order = order ? order : IPRO_COMPARE(right->cost - right->ideal, left->cost - left->ideal);
    return order ? order : IPRO_COMPARE(left->node, right->node);
}

ipro_loss_list ipro_find_losses(const struct ipro_scaling *study)
{
    const struct ipro_ensemble *ensemble = study->ensemble;
    const size_t *starts = study->settings.group_start;
    double *costs = ipro_alloc(study->count + 1, sizeof *costs), *sums = ipro_alloc(study->count, sizeof *sums);
    ipro_loss_list losses = {0};
    for (ipro_id node = 1; node < ensemble->nodes.count && !ipro_shown_is_rate(ensemble); node++) {
        if (!ensemble->metrics[0].adds_up && strcmp(ensemble->nodes.items[node].name, IPRO_GLOBAL_REGION) == 0)
            continue; /* TALP's name for the whole run */
        ipro_own_costs(costs, study, node);
        for (size_t group = 0; group < ensemble->groups.count; group++) {
            size_t first = starts[group], last = starts[group + 1] - 1;
            if (starts[group + 1] < first + 2 || (costs[first] == 0 && costs[last] == 0))
                continue;
            sums[last] += costs[last];
            IPRO_PUSH(losses, {node, last, costs[first], costs[first] / study->configurations[last].ideal_speedup,
                               costs[last], 0});
        }
    }
    for (struct ipro_loss *loss = losses.items; loss && loss < losses.items + losses.count; loss++) {
        double elapsed = study->configurations[loss->configuration].pop.elapsed_time;
        bool is_time = strcmp(ensemble->metrics[0].unit, "s") == 0 && elapsed > 0;
        loss->share = (loss->cost - loss->ideal) / (is_time ? elapsed : sums[loss->configuration]);
    }
    ipro_sort(losses.items, losses.count, sizeof *losses.items, by_loss, NULL);
    free(sums);
    free(costs);
    return losses;
}

char *ipro_loser_name(const struct ipro_ensemble *ensemble, ipro_id node)
{
    const struct ipro_ensemble_node *own = &ensemble->nodes.items[node];
    return own->parent ? ipro_format("%s in %s", own->name, ensemble->nodes.items[own->parent].name)
                       : ipro_format("%s", own->name);
}

static void begin(struct ipro_table *table, const struct ipro_scaling *study)
{
    enum ipro_column_type type = ipro_shown_type(study->ensemble);
    const struct ipro_column columns[] = {
        {"path", NULL, IPRO_COLUMN_PATH},
        {study->ensemble->group_keys.count > 0 ? "group" : NULL, "Group", IPRO_COLUMN_TEXT},
        {"loss", "Loss", type},
        {"share", "Share", IPRO_COLUMN_SHARE},
        {"reference", "At least count", type},
        {"ideal", "Ideal", type},
        {"cost", "At largest", type},
        {"reference_configuration", NULL, IPRO_COLUMN_TEXT},
        {"configuration", NULL, IPRO_COLUMN_TEXT},
        {NULL, ipro_node_title(study->ensemble), IPRO_COLUMN_FUNCTION},
    };
    ipro_table_init(table, "losses", columns, IPRO_COUNT_OF(columns));
    ipro_describe_scaling(table, study);
    ipro_table_lead(table, "Each path's own %s on its busiest thread", study->ensemble->metrics[0].name);
}

int ipro_ensemble_losses(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                         const struct ipro_ensemble_options *options, struct ipro_error *error)
{
    struct ipro_scaling study;
    int result = ipro_scaling_begin(&study, ensemble, options, error);
    if (result != 0)
        return result;
    begin(table, &study);
    ipro_loss_list losses = ipro_find_losses(&study);
    struct ipro_node_rows rows = {.paths = ipro_alloc(ensemble->nodes.count, sizeof *rows.paths)};
    size_t limit = ipro_row_limit(&options->rows, USUAL_LOSSES), place = 0;
    for (const struct ipro_loss *loss = losses.items; loss && loss < losses.items + losses.count; loss++) {
        const struct ipro_configuration *own = &study.configurations[loss->configuration];
        place = loss > losses.items && loss[-1].configuration == loss->configuration ? place + 1 : 0;
        if (place >= limit || (options->rows.abridged && !(loss->share >= least_share_for_people)))
            continue;
        ipro_table_add_row(
            table,
            (struct ipro_cell[]){ipro_node_path(&rows, table, ensemble, loss->node), ipro_text(own->group),
                                 ipro_number(loss->cost - loss->ideal), ipro_number(loss->share),
                                 ipro_number(loss->reference), ipro_number(loss->ideal), ipro_number(loss->cost),
                                 ipro_text(own->reference->label), ipro_text(own->label),
                                 ipro_text(ipro_intern_owned(&table->strings, ipro_loser_name(ensemble, loss->node)))});
    }
    if (ipro_shown_is_rate(ensemble))
        ipro_table_note(table, "A rate has no loss; choose a time or an amount with --metric.");
    ipro_add_scaling_notes(table, &study, losses.count - ipro_table_row_count(table));
    ipro_node_rows_free(&rows);
    free(losses.items);
    ipro_scaling_free(&study);
    return 0;
}
