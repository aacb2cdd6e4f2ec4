/* SPDX-License-Identifier: MIT */
/* The regions of a selection, each summed over its threads, for the views that show them. */
#ifndef IPRO_ANALYSIS_REGION_TREE_H
#define IPRO_ANALYSIS_REGION_TREE_H

#include "analysis/views.h"
#include "profile/regions.h"

/* Of a region's total time, over the threads or processes that have any. */
struct ipro_spread {
    double count;
    double min;
    double max;
};

enum { IPRO_WORK_BYTES, IPRO_WORK_FLOPS, IPRO_WORK_ITEMS, IPRO_WORK_KINDS };

struct ipro_region_row {
    bool is_shown; /* it has figures, and passes the filters */
    struct ipro_region_figures figures;
    struct ipro_spread threads;
    struct ipro_spread processes;
    double work[IPRO_WORK_KINDS]; /* these two include the regions inside */
    struct ipro_cost sampled;
    ipro_id top_function; /* of its own samples */
};

/* Indexed by region. The self time of one that a filter hides goes to the nearest shown one around it. */
struct ipro_region_row *ipro_region_rows(const struct ipro_selection *selection);

typedef void ipro_region_describer(struct ipro_cell *cells, const struct ipro_region_row *row, const void *context);

/* Adds a row for each shown region, outer before inner, and then the closing notes. `describe` fills all cells but the
 * path's. People also get an empty row for a hidden region around a shown one. */
void ipro_add_region_rows(struct ipro_table *table, const struct ipro_selection *selection,
                          const struct ipro_view_options *options, const struct ipro_region_row *rows,
                          ipro_region_describer *describe, const void *context);

/* The table's path for each region. The caller frees it. */
ipro_id *ipro_region_paths(struct ipro_table *table, const struct ipro_profile *profile);
/* "outer / inner", for people, where rows are no tree. */
const char *ipro_region_label(struct ipro_table *table, const struct ipro_profile *profile, ipro_id region);

#endif
