/* SPDX-License-Identifier: MIT */
/* The view `metrics`, and `tree` and `flat` for a least, largest or mean value, which is never added to another. */
#include "analysis/cost_table.h"

#include "profile/imported.h"

#include <math.h>
#include <string.h>

enum { USUAL_ROWS = 100 };

struct node {
    ipro_id parent;
    ipro_id function; /* key */
    bool has_children;
};

struct tree {
    IPRO_SET(struct node) nodes;
    ipro_id *node_of; /* by stack */
};

static void build_tree(struct tree *tree, const struct ipro_profile *profile)
{
    bool *is_kept = ipro_stacks_with_values(profile, 0);
    IPRO_SET_INIT(tree->nodes, function);
    tree->node_of = ipro_alloc(profile->stacks.count, sizeof *tree->node_of);
    for (ipro_id stack = 1; stack < profile->stacks.count; stack++) {
        ipro_id parent = tree->node_of[profile->stacks.items[stack].parent];
        if (is_kept[stack])
            tree->node_of[stack] = IPRO_SET_ADD(tree->nodes, parent, ipro_stack_function(profile, stack), false);
        tree->nodes.items[parent].has_children |= is_kept[stack];
    }
    free(is_kept);
}

static void free_tree(struct tree *tree)
{
    ipro_set_free(&tree->nodes.set);
    free(tree->node_of);
}

/* By node, over locations. A sum takes in those below it. */
static struct ipro_tally *tally_nodes(const struct tree *tree, const struct ipro_profile *profile, ipro_id id)
{
    const struct ipro_metric *metric = &profile->metrics.items[id];
    struct ipro_tally *tallies = ipro_alloc(tree->nodes.count, sizeof *tallies);
    for (const struct ipro_value *value = profile->values.items;
         value && value < profile->values.items + profile->values.count; value++)
        if (value->metric == id)
            ipro_tally_add(&tallies[tree->node_of[profile->contexts.items[value->context].stack]], metric,
                           value->value);
    for (size_t node = tree->nodes.count; ipro_metric_adds_up(metric) && node-- > 1;)
        if (tallies[node].count > 0)
            ipro_tally_add(&tallies[tree->nodes.items[node].parent], metric, tallies[node].value);
    return tallies;
}

/* `cells` has a row for each node, with room for its path at `path_column`. */
static void add_tree_rows(struct ipro_table *table, const struct ipro_selection *selection, const struct tree *tree,
                          struct ipro_cell *cells, size_t path_column, size_t row_limit)
{
    struct ipro_forest forest = ipro_forest_arrange(&tree->nodes.set, NULL, NULL);
    ipro_id *paths = ipro_alloc(tree->nodes.count, sizeof *paths);
    for (size_t i = 1; i < tree->nodes.count && i <= row_limit; i++) {
        ipro_id id = forest.order[i];
        const struct node *node = &tree->nodes.items[id];
        paths[id] =
            ipro_table_add_path(table, paths[node->parent], selection->profile->functions.items[node->function].name);
        cells[id * table->column_count + path_column] = ipro_path(paths[id]);
        ipro_table_add_row(table, &cells[id * table->column_count]);
    }
    ipro_note_rows_left_out(table, tree->nodes.count - 1);
    ipro_add_closing_notes(table, selection, 0, 0);
    free(paths);
    ipro_forest_free(&forest);
}

void ipro_view_metrics(struct ipro_table *table, const struct ipro_selection *selection,
                       const struct ipro_view_options *options)
{
    const struct ipro_profile *profile = selection->profile;
    struct tree tree;
    IPRO_VECTOR(struct ipro_column) columns = {0};
    struct ipro_tally **tallies = ipro_alloc(profile->metrics.count + 1, sizeof(void *)); /* by column */
    build_tree(&tree, profile);
    IPRO_PUSH(columns, {"path", "Name", IPRO_COLUMN_PATH});

    for (ipro_id id = 1; id < profile->metrics.count; id++) {
        const struct ipro_metric *metric = &profile->metrics.items[id];
        struct ipro_tally *own = tally_nodes(&tree, profile, id);
        size_t node = 1;
        while (node < tree.nodes.count && own[node].count == 0)
            node++;
        if (node == tree.nodes.count || strcmp(metric->name, "path") == 0 ||
            (selection->filter.metric && id != selection->metric)) {
            free(own);
            continue;
        }
        IPRO_PUSH(columns, {metric->name, metric->name, ipro_amount_type(metric)});
        tallies[columns.count - 1] = own;
    }
    ipro_table_init(table, "metrics", columns.items, columns.count);
    table->indent = 2;
    ipro_add_run_meta(table, profile);
    struct ipro_cell *cells = ipro_alloc(tree.nodes.count * columns.count, sizeof *cells);
    for (size_t column = 1; column < columns.count; column++) {
        for (size_t node = 1; node < tree.nodes.count; node++)
            cells[node * columns.count + column] =
                ipro_number(tallies[column][node].count > 0 ? tallies[column][node].value : NAN);
        free(tallies[column]);
    }
    add_tree_rows(table, selection, &tree, cells, 0, ipro_row_limit(options, USUAL_ROWS));
    free(cells);
    free(tallies);
    free(columns.items);
    free_tree(&tree);
}

static struct ipro_cell figure_cell(struct ipro_tally tally, bool is_known)
{
    return ipro_number_or(is_known && tally.count > 0 ? tally.value : NAN,
                          "the file has none, and it cannot be had by adding");
}

struct function_row {
    ipro_id function;
    struct ipro_tally tally;
    bool has_children;
};

static int largest_first(const void *left, const void *right, void *context)
{
    (void)context;
    return IPRO_COMPARE(((const struct function_row *)right)->tally.value,
                        ((const struct function_row *)left)->tally.value);
}

/* The least or largest of a function's nodes is one of its own, but the mean of their means is nothing. */
static void add_function_rows(struct ipro_table *table, const struct ipro_selection *selection, const struct tree *tree,
                              const struct ipro_tally *tallies, size_t row_limit)
{
    const struct ipro_profile *profile = selection->profile;
    const struct ipro_metric *metric = &profile->metrics.items[selection->metric];
    struct function_row *rows = ipro_alloc(profile->functions.count, sizeof *rows);
    for (size_t node = 1; node < tree->nodes.count; node++) {
        struct function_row *row = &rows[tree->nodes.items[node].function];
        row->function = tree->nodes.items[node].function;
        row->has_children |= tree->nodes.items[node].has_children;
        if (tallies[node].count > 0 && selection->function_matches[row->function])
            ipro_tally_add(&row->tally, metric, tallies[node].value);
    }
    ipro_sort(rows, profile->functions.count, sizeof *rows, largest_first, NULL);
    size_t count = 0;
    for (const struct function_row *row = rows; row < rows + profile->functions.count; row++) {
        bool is_known = row->tally.count == 1 || strcmp(metric->combine, "mean") != 0;
        if (row->tally.count > 0 && count++ < row_limit)
            ipro_table_add_row(table,
                               (struct ipro_cell[]){
                                   figure_cell(row->tally, is_known && (metric->inclusive > 0 || !row->has_children)),
                                   figure_cell(row->tally, is_known && (metric->inclusive <= 0 || !row->has_children)),
                                   ipro_text(profile->functions.items[row->function].name),
                                   ipro_text(ipro_module_name(profile, row->function))});
    }
    ipro_note_rows_left_out(table, count);
    ipro_add_closing_notes(table, selection, 0, 0);
    free(rows);
}

bool ipro_add_unsummed_rows(struct ipro_table *table, const char *view, const struct ipro_selection *selection,
                            size_t row_limit)
{
    const struct ipro_profile *profile = selection->profile;
    const struct ipro_metric *metric = &profile->metrics.items[selection->metric];
    bool is_tree = strcmp(view, "tree") == 0;
    if (ipro_metric_adds_up(metric))
        return false;
    const struct ipro_column columns[] = {
        {"total", "Total", ipro_amount_type(metric)},
        {"self", "Self", ipro_amount_type(metric)},
        {is_tree ? "path" : "name", "Name", is_tree ? IPRO_COLUMN_PATH : IPRO_COLUMN_FUNCTION},
        {"module", "Module", IPRO_COLUMN_TEXT},
    };
    struct tree tree;
    build_tree(&tree, profile);
    struct ipro_tally *tallies = tally_nodes(&tree, profile, selection->metric);
    struct ipro_cell *cells = ipro_alloc(tree.nodes.count * IPRO_COUNT_OF(columns), sizeof *cells);
    ipro_table_init(table, view, columns, IPRO_COUNT_OF(columns));
    ipro_describe_selection(table, selection);
    for (size_t node = 1; node < tree.nodes.count; node++) {
        struct ipro_cell *row = &cells[node * IPRO_COUNT_OF(columns)];
        row[0] = figure_cell(tallies[node], metric->inclusive > 0 || !tree.nodes.items[node].has_children);
        row[1] = figure_cell(tallies[node], metric->inclusive <= 0 || !tree.nodes.items[node].has_children);
        row[3] = ipro_text(ipro_module_name(profile, tree.nodes.items[node].function));
    }
    if (is_tree)
        add_tree_rows(table, selection, &tree, cells, 2, row_limit);
    else
        add_function_rows(table, selection, &tree, tallies, row_limit);
    free(cells);
    free(tallies);
    free_tree(&tree);
    return true;
}
