/* SPDX-License-Identifier: MIT */
#include "ensemble/views.h"

const struct ipro_ensemble_view ipro_ensemble_views[] = {
    {"stats", "each path over the runs: mean, spread and outliers", ipro_ensemble_stats},
    {"groups", "groups side by side, with speed-ups; the default with --group-by", ipro_ensemble_groups},
    {"runs", "each run, with the metadata that varies", ipro_ensemble_runs},
    {"values", "each path in each run", ipro_ensemble_values},
    {0},
};
