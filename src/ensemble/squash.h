/* SPDX-License-Identifier: MIT */
/* Giving an ensemble another tree. Cells of one run that come to one node are added. */
#ifndef IPRO_ENSEMBLE_SQUASH_H
#define IPRO_ENSEMBLE_SQUASH_H

#include "ensemble/ensemble.h"

/* Kept nodes hang from the nearest kept one above them. Totals are summed anew, but a metric that came as totals keeps
 * them. Both give whether any cells were added. */
bool ipro_ensemble_squash(struct ipro_ensemble *ensemble, const bool *is_kept);
/* One node for each name, in whose total recursion counts once. */
bool ipro_ensemble_merge_into_functions(struct ipro_ensemble *ensemble);

#endif
