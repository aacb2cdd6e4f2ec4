/* SPDX-License-Identifier: MIT */
#include "ensemble/views.h"

const struct ipro_ensemble_view ipro_ensemble_views[] = {
    {"stats", "each path over the runs: mean, spread and outliers", ipro_ensemble_stats},
    {"groups", "groups side by side, with speed-ups; the default with --group-by", ipro_ensemble_groups},
    {"runs", "each run, with the metadata that varies", ipro_ensemble_runs},
    {"values", "each path in each run", ipro_ensemble_values},
    {"scaling", "speed-up and POP efficiencies over the ranks and threads", ipro_ensemble_scaling},
    {"losses", "what each path loses as the ranks and threads grow", ipro_ensemble_losses},
    {"model", "each path's law in one or two parameters; the default with --param", ipro_ensemble_model},
    {0},
};
