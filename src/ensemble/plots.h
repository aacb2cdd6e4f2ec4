/* SPDX-License-Identifier: MIT */
/* The plots of the views `stats` and `groups`. Each is of the paths that cost most. */
#ifndef IPRO_ENSEMBLE_PLOTS_H
#define IPRO_ENSEMBLE_PLOTS_H

#include "ensemble/views.h"

typedef void ipro_plotting(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                           const struct ipro_ensemble_options *options);

/* The curves are drawn only if the runs are grouped by one key, whose values are numbers. */
ipro_plotting ipro_plot_spread, ipro_plot_heat_map, ipro_plot_group_curves;

#endif
