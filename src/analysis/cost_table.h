/* SPDX-License-Identifier: MIT */
/* What the views share: their columns of costs, their metadata, and leaving rows out. */
#ifndef IPRO_ANALYSIS_COST_TABLE_H
#define IPRO_ANALYSIS_COST_TABLE_H

#include "analysis/groups.h"
#include "analysis/views.h"

enum { IPRO_USUAL_ROWS = 30 };

enum ipro_emphasis { IPRO_SELF_FIRST, IPRO_TOTAL_FIRST };

struct ipro_cost_table {
    struct ipro_table *table;
    const struct ipro_selection *selection;
    enum ipro_emphasis emphasis;
    size_t row_limit;
    size_t rows_left_out;
    double self_left_out;
};

/* A table with the columns of costs, and then these. */
struct ipro_cost_table ipro_cost_table_begin(struct ipro_table *table, const char *view,
                                             const struct ipro_selection *selection, enum ipro_emphasis emphasis,
                                             const struct ipro_column *columns, size_t count, size_t row_limit);
/* `cells` are for the view's own columns. A row past the limit is only counted. */
void ipro_cost_table_add(struct ipro_cost_table *rows, const struct ipro_costs *costs, const struct ipro_cell *cells);
void ipro_cost_table_leave_out(struct ipro_cost_table *rows, const struct ipro_costs *costs);
void ipro_cost_table_end(const struct ipro_cost_table *rows);

size_t ipro_row_limit(const struct ipro_view_options *options, size_t usual_rows);
/* The metric, the sample count and the share of complete stacks, as metadata and as a lead line. */
void ipro_describe_selection(struct ipro_table *table, const struct ipro_selection *selection);
/* What was left out, and what the profile itself has to say. */
void ipro_add_closing_notes(struct ipro_table *table, const struct ipro_selection *selection, size_t rows_left_out,
                            double self_left_out);

/* Where rows have no share of the whole. `count` is how many there were. */
void ipro_note_rows_left_out(struct ipro_table *table, size_t count);

/* What `reason` says of a run is not known of an imported one. */
const char *ipro_why_absent(const struct ipro_selection *selection, const char *reason);

enum ipro_column_type ipro_amount_type(const struct ipro_metric *metric);
struct ipro_cell ipro_share_cell(const struct ipro_selection *selection, double value);
struct ipro_cell ipro_known_integer(int64_t value, const char *reason);
/* "file:line" for people, or null. */
struct ipro_cell ipro_source_cell(struct ipro_table *table, const char *file, int64_t line);
const char *ipro_module_name(const struct ipro_profile *profile, ipro_id function);

/* For a metric that does not add up, makes the table of `tree`, or else one by function. False for any other. */
bool ipro_add_unsummed_rows(struct ipro_table *table, const char *view, const struct ipro_selection *selection,
                            size_t row_limit);

/* The rows of `flat`. With `only_with_self`, those that the time of the selected stacks is spent in. */
void ipro_add_function_rows(struct ipro_table *table, const char *view, const struct ipro_selection *selection,
                            size_t row_limit, bool only_with_self);

#endif
