/* SPDX-License-Identifier: MIT */
#include "ensemble/ensemble.h"

#include <string.h>

void ipro_ensemble_init(struct ipro_ensemble *ensemble)
{
    *ensemble = (struct ipro_ensemble){0};
    IPRO_SET_INIT(ensemble->nodes, name);
}

void ipro_ensemble_free(struct ipro_ensemble *ensemble)
{
    for (size_t i = 0; i < ensemble->runs.count; i++) {
        free(ensemble->runs.items[i].facts.items);
        free(ensemble->runs.items[i].pop.items);
    }
    for (size_t i = 0; i < ensemble->metric_count; i++)
        free(ensemble->metrics[i].figures.items);
    free(ensemble->runs.items);
    free(ensemble->cells.items);
    free(ensemble->group_keys.items);
    free(ensemble->groups.items);
    free(ensemble->notes.items);
    free(ensemble->warnings.items);
    free(ensemble->files.items);
    free(ensemble->by_node);
    free(ensemble->node_start);
    ipro_set_free(&ensemble->nodes.set);
    ipro_strings_free(&ensemble->strings);
}

void ipro_ensemble_index(struct ipro_ensemble *ensemble)
{
    free(ensemble->by_node);
    free(ensemble->node_start);
    ensemble->by_node = ipro_prefer_large_pages(ipro_alloc(ensemble->cells.count, sizeof *ensemble->by_node));
    size_t *start = ensemble->node_start = ipro_alloc(ensemble->nodes.count + 1, sizeof *start);
    for (size_t cell = 0; cell < ensemble->cells.count; cell++)
        start[ensemble->cells.items[cell].node]++;
    for (size_t node = 1; node <= ensemble->nodes.count; node++)
        start[node] += start[node - 1];
    for (size_t cell = ensemble->cells.count; cell-- > 0;)
        ensemble->by_node[--start[ensemble->cells.items[cell].node]] = (uint32_t)cell;
}

struct ipro_cell_range ipro_cells_at(const struct ipro_ensemble *ensemble, ipro_id node)
{
    const size_t *start = &ensemble->node_start[node];
    return (struct ipro_cell_range){ensemble->by_node + start[0], start[1] - start[0]};
}

const struct ipro_ensemble_metric *ipro_ensemble_metric_named(const struct ipro_ensemble *ensemble, const char *name)
{
    const struct ipro_ensemble_metric *found = NULL;
    for (size_t i = 0; i < ensemble->metric_count; i++) {
        const struct ipro_ensemble_metric *metric = &ensemble->metrics[i];
        bool was_asked_so = metric->asked_as && strcmp(metric->asked_as, name) == 0;
        if (metric->unit && (was_asked_so || strcmp(metric->name, name) == 0) &&
            (!found || metric->is_derived || (was_asked_so && !found->is_derived)))
            found = metric;
    }
    return found;
}

void ipro_ensemble_intersect(struct ipro_ensemble *ensemble)
{
    size_t kept = 0;
    for (size_t cell = 0; cell < ensemble->cells.count; cell++) {
        if (ipro_cells_at(ensemble, ensemble->cells.items[cell].node).count < ensemble->runs.count)
            continue;
        for (size_t i = 0; i < ensemble->metric_count; i++)
            ensemble->metrics[i].figures.items[kept] = ensemble->metrics[i].figures.items[cell];
        ensemble->cells.items[kept++] = ensemble->cells.items[cell];
    }
    ensemble->cells.count = kept;
    for (size_t i = 0; i < ensemble->metric_count; i++)
        ensemble->metrics[i].figures.count = kept;
    ipro_ensemble_index(ensemble);
}
