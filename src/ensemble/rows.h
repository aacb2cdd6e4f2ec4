/* SPDX-License-Identifier: MIT */
/* What the views of an ensemble share: which nodes get a row and in what order, and what every table says. */
#ifndef IPRO_ENSEMBLE_ROWS_H
#define IPRO_ENSEMBLE_ROWS_H

#include "base/sample.h"
#include "base/units.h"
#include "ensemble/views.h"

#define IPRO_WALL_TIME_ROW "[wall time]"

struct ipro_node_rows {
    IPRO_VECTOR(ipro_id) nodes; /* a tree's in pre-order; siblings and functions with the dearest first */
    size_t left_out;
    ipro_id *paths; /* by node, once they are in a table */
};

/* For people, the dearest nodes and those above them. Never node 0. */
struct ipro_node_rows ipro_node_rows(const struct ipro_ensemble *ensemble, const struct ipro_ensemble_options *options);
/* For a table with a row for each node and group. People get a few nodes and no tree, if that would be too long. */
struct ipro_node_rows ipro_node_rows_by_group(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                                              const struct ipro_ensemble_options *options);
/* The first again, by weights for each node, which it frees. One below 0 gets a row only to hold others. */
struct ipro_node_rows ipro_heaviest_rows(const struct ipro_ensemble *ensemble, double *weights, size_t limit);
void ipro_node_rows_free(struct ipro_node_rows *rows);
/* At most `limit` nodes that are worth a plot: those that cost most beyond their children. The caller frees `items`. */
typedef IPRO_VECTOR(ipro_id) ipro_node_list;
ipro_node_list ipro_telling_nodes(const struct ipro_ensemble *ensemble, const struct ipro_ensemble_options *options,
                                  size_t limit);
/* For any node; node 0's path is empty. All must be for one table. */
struct ipro_cell ipro_node_path(struct ipro_node_rows *rows, struct ipro_table *table,
                                const struct ipro_ensemble *ensemble, ipro_id node);

/* Its self or its total, as the options ask. */
double ipro_cell_value(const struct ipro_ensemble *ensemble, const struct ipro_ensemble_options *options,
                       const struct ipro_ensemble_metric *metric, uint32_t cell);
/* The same, of the metric that is shown. */
double ipro_shown_value(const struct ipro_ensemble *ensemble, const struct ipro_ensemble_options *options,
                        uint32_t cell);
enum ipro_column_type ipro_shown_type(const struct ipro_ensemble *ensemble);
struct ipro_quantity ipro_show_shown(const struct ipro_ensemble *ensemble, double value);
/* Then more is better. */
bool ipro_shown_is_rate(const struct ipro_ensemble *ensemble);
/* "Function" or "Path". */
const char *ipro_node_title(const struct ipro_ensemble *ensemble);

/* A node's cells that have a value, group after group. Starts zeroed, and is used again for each node. */
struct ipro_grouped_cells {
    uint32_t *cells;
    double *values;
    size_t *start; /* of each group, with one more for the end */
};

void ipro_group_cells(struct ipro_grouped_cells *grouped, const struct ipro_ensemble *ensemble,
                      const struct ipro_ensemble_options *options, ipro_id node);
struct ipro_moments ipro_group_moments(const struct ipro_grouped_cells *grouped, size_t group);
void ipro_grouped_cells_free(struct ipro_grouped_cells *grouped);

/* How much of each run's file name is a folder that all share. */
size_t ipro_shared_folder_length(const struct ipro_ensemble *ensemble);
/* As in "each function's own CPU time". The text is the table's. */
const char *ipro_name_cost(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                           const struct ipro_ensemble_options *options);
void ipro_add_ensemble_meta(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                            const struct ipro_ensemble_options *options);
/* The runs and the metric, as metadata and as a lead line. */
void ipro_describe_ensemble(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                            const struct ipro_ensemble_options *options);
/* For a view of means. */
void ipro_note_rare_paths(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                          const struct ipro_node_rows *rows);
void ipro_add_ensemble_notes(struct ipro_table *table, const struct ipro_ensemble *ensemble, size_t rows_left_out);

#endif
