/* SPDX-License-Identifier: MIT */
/* What the views of memory share: the figures of each call path, and how they are shown. */
#ifndef IPRO_ANALYSIS_HEAP_PATHS_H
#define IPRO_ANALYSIS_HEAP_PATHS_H

#include "analysis/cost_table.h"
#include "profile/heap.h"

/* Stacks that pass through the same functions are one path, whatever their lines. */
struct ipro_heap_row {
    ipro_id stack; /* the one of them with the most of the first figure that ranks */
    struct ipro_heap_figures figures;
};

struct ipro_heap_paths {
    IPRO_VECTOR(struct ipro_heap_row) rows;
    struct ipro_heap_figures totals;
};

/* Rows for the paths that have any of the figures of `ranking`, sorted by those. It ends with IPRO_HEAP_FIGURES. The
 * caller frees the rows. */
void ipro_heap_paths_find(struct ipro_heap_paths *found, const struct ipro_profile *profile,
                          const enum ipro_heap_figure *ranking);

enum { IPRO_PLACE_CELLS = 5, IPRO_BRIEF_ROWS = 5 };
#define IPRO_PLACE_COLUMNS(title) \
    {"path", NULL, IPRO_COLUMN_PATH}, {"file", NULL, IPRO_COLUMN_TEXT}, {"line", NULL, IPRO_COLUMN_ID}, \
        {NULL, title, IPRO_COLUMN_FUNCTION}, \
    { \
        NULL, "Source", IPRO_COLUMN_TEXT \
    }

/* Fills the last IPRO_PLACE_CELLS of a row of the table, and adds it. */
void ipro_add_row_at(struct ipro_table *table, const struct ipro_profile *profile, ipro_id stack,
                     struct ipro_cell *row);
/* The innermost frame outside the C and C++ libraries, which is where a user can change something. */
ipro_id ipro_programs_frame(const struct ipro_profile *profile, ipro_id stack);

bool ipro_heap_is_sampled(const struct ipro_profile *profile);
/* Why there are no figures; NULL if there are. */
const char *ipro_why_no_heap(const struct ipro_profile *profile);
/* The same for the blocks among those figures. */
const char *ipro_why_no_blocks(const struct ipro_profile *profile, const struct ipro_heap_figures *figures);
const char *ipro_why_no_leaks(const struct ipro_profile *profile, const struct ipro_heap_figures *figures);
struct ipro_cell ipro_figure_unless(const char *reason, double value);
/* The rows that were left out, why there are none, and what the profile has to say. */
void ipro_end_memory_table(struct ipro_table *table, const struct ipro_selection *selection,
                           const struct ipro_view_options *options, size_t row_count, const char *reason);

#endif
