/* SPDX-License-Identifier: MIT */
/* Narrowing a selection of one profile by a query. Shares stay shares of the whole. */
#ifndef IPRO_ANALYSIS_QUERIED_H
#define IPRO_ANALYSIS_QUERIED_H

#include "analysis/selection.h"
#include "query/query.h"

/* Squashes the stacks of `profile`, which is the selection's. With `takes_regions` it matches the tree of regions
 * instead, and hides the others. False after an error, which is in the query. */
bool ipro_select_by_query(struct ipro_selection *selection, struct ipro_profile *profile, struct ipro_query *query,
                          bool takes_regions);

#endif
