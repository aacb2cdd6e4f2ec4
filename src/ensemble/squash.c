/* SPDX-License-Identifier: MIT */
#include "ensemble/squash.h"

#include "base/forest.h"

#include <math.h>

enum fate {
    STAYS,
    STAYS_INSIDE, /* within another node that comes to the same place, and whose total has its own */
    GOES,
};

struct move {
    ipro_id node; /* the new one; for one that goes, the nearest above it */
    enum fate fate;
};

static double add_known(double sum, double more)
{
    return isnan(sum) ? more : isnan(more) ? sum : sum + more;
}

static void move_figures(struct ipro_ensemble_metric *metric, const struct ipro_ensemble *ensemble,
                         const struct move *moves, const uint32_t *new_cells, size_t count)
{
    struct ipro_figure *sums = ipro_alloc(count, sizeof *sums);
    for (size_t cell = 0; cell < count; cell++)
        sums[cell] = (struct ipro_figure){NAN, NAN};
    for (size_t cell = 0; cell < ensemble->cells.count; cell++) {
        struct ipro_figure *sum = &sums[new_cells[cell]], more = metric->figures.items[cell];
        enum fate fate = moves[ensemble->cells.items[cell].node].fate;
        if (fate != GOES || (metric->adds_up && metric->is_inclusive))
            sum->self = add_known(sum->self, more.self);
        if (fate == STAYS)
            sum->total = add_known(sum->total, more.total);
    }
    free(metric->figures.items);
    metric->figures = (__typeof__(metric->figures)){sums, count, count};
}

/* A run's cells are together, each after its parent's, and stay so. */
static bool move_cells(struct ipro_ensemble *ensemble, const struct move *moves)
{
    uint32_t *new_cells = ipro_alloc(ensemble->cells.count, sizeof *new_cells);
    uint32_t *latest = ipro_alloc(ensemble->nodes.count, sizeof *latest); /* by new node, its cell plus 1 */
    __typeof__(ensemble->cells) cells = {0};
    bool has_added = false;
    for (size_t cell = 0; cell < ensemble->cells.count; cell++) {
        struct move move = moves[ensemble->cells.items[cell].node];
        uint32_t run = ensemble->cells.items[cell].run;
        if (!cells.items || !latest[move.node] || cells.items[latest[move.node] - 1].run != run) {
            IPRO_PUSH(cells, {move.node, run});
            latest[move.node] = (uint32_t)cells.count;
        } else {
            has_added |= move.fate != GOES;
        }
        new_cells[cell] = latest[move.node] - 1;
    }
    for (size_t i = 0; i < ensemble->metric_count; i++)
        move_figures(&ensemble->metrics[i], ensemble, moves, new_cells, cells.count);
    free(ensemble->cells.items);
    ensemble->cells = cells;
    free(latest);
    free(new_cells);
    return has_added;
}

/* By cell. That of node 0 is itself. */
static uint32_t *find_parent_cells(const struct ipro_ensemble *ensemble)
{
    uint32_t *parents = ipro_alloc(ensemble->cells.count, sizeof *parents);
    uint32_t *latest = ipro_alloc(ensemble->nodes.count, sizeof *latest);
    for (uint32_t cell = 0; cell < ensemble->cells.count; cell++) {
        ipro_id node = ensemble->cells.items[cell].node;
        latest[node] = cell;
        parents[cell] = latest[ensemble->nodes.items[node].parent];
    }
    free(latest);
    return parents;
}

static void complete_figures(struct ipro_ensemble_metric *metric, const uint32_t *parents)
{
    double *below = ipro_alloc(metric->figures.count, sizeof *below);
    bool *has_children = ipro_alloc(metric->figures.count, sizeof *has_children);
    for (size_t cell = metric->figures.count; cell-- > 0;) {
        struct ipro_figure *figure = &metric->figures.items[cell];
        if (parents[cell] == cell)
            *figure = isnan(figure->total) ? *figure : (struct ipro_figure){0, below[cell]};
        else if (!metric->adds_up && metric->is_inclusive)
            figure->self = has_children[cell] ? NAN : figure->total;
        else if (!metric->adds_up)
            figure->total = has_children[cell] ? NAN : figure->self;
        else if (!metric->is_inclusive)
            figure->total = figure->self + below[cell];
        below[parents[cell]] += figure->total;
        has_children[parents[cell]] = true;
    }
    free(has_children);
    free(below);
}

bool ipro_ensemble_squash(struct ipro_ensemble *ensemble, const bool *is_kept)
{
    __typeof__(ensemble->nodes) old = ensemble->nodes;
    struct move *moves = ipro_alloc(old.count, sizeof *moves);
    IPRO_SET_INIT(ensemble->nodes, name);
    for (size_t id = 1; id < old.count; id++) {
        ipro_id above = moves[old.items[id].parent].node;
        moves[id] = (struct move){above, GOES};
        if (is_kept[id])
            moves[id] = (struct move){
                IPRO_SET_ADD(ensemble->nodes, above, ensemble->nodes.items[above].depth + 1, old.items[id].name),
                STAYS};
    }
    bool has_added = move_cells(ensemble, moves);
    uint32_t *parents = find_parent_cells(ensemble);
    for (size_t i = 0; i < ensemble->metric_count; i++)
        complete_figures(&ensemble->metrics[i], parents);
    ipro_ensemble_index(ensemble);
    free(parents);
    free(moves);
    ipro_set_free(&old.set);
    return has_added;
}

bool ipro_ensemble_merge_into_functions(struct ipro_ensemble *ensemble)
{
    __typeof__(ensemble->nodes) old = ensemble->nodes;
    struct ipro_forest forest = ipro_forest_arrange(&old.set, NULL, NULL);
    struct move *moves = ipro_alloc(old.count, sizeof *moves);
    uint32_t *counted_until = ipro_alloc(old.count, sizeof *counted_until);
    IPRO_SET_INIT(ensemble->nodes, name);
    for (uint32_t position = 1; position < old.count; position++) {
        ipro_id path = forest.order[position], node = IPRO_SET_ADD(ensemble->nodes, 0, 1, old.items[path].name);
        moves[path] = (struct move){node, position < counted_until[node] ? STAYS_INSIDE : STAYS};
        counted_until[node] = moves[path].fate == STAYS ? position + forest.size[path] : counted_until[node];
    }
    bool has_added = move_cells(ensemble, moves);
    ensemble->is_of_functions = true;
    ipro_ensemble_index(ensemble);
    free(counted_until);
    free(moves);
    ipro_forest_free(&forest);
    ipro_set_free(&old.set);
    return has_added;
}
