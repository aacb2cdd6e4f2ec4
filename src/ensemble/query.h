/* SPDX-License-Identifier: MIT */
/* Matching a query to an ensemble that has loaded the query's metrics. */
#ifndef IPRO_ENSEMBLE_QUERY_H
#define IPRO_ENSEMBLE_QUERY_H

#include "ensemble/ensemble.h"
#include "query/query.h"

/* By node, whether it is kept; the caller frees it. NULL after an error, which is in the query. */
bool *ipro_ensemble_match(struct ipro_ensemble *ensemble, struct ipro_query *query, bool takes_any_run);

#endif
