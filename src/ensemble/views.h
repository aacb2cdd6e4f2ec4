/* SPDX-License-Identifier: MIT */
/* The views of an ensemble. Each is one function and one row of ipro_ensemble_views. */
#ifndef IPRO_ENSEMBLE_VIEWS_H
#define IPRO_ENSEMBLE_VIEWS_H

#include "analysis/views.h"
#include "ensemble/ensemble.h"
#include "ensemble/growth.h"

struct ipro_ensemble_options {
    struct ipro_view_options rows;
    bool uses_self;
    bool has_plots;
    struct ipro_growth_options growth;
    const char *baseline;      /* a condition, or a group's label */
    const char *correlated;    /* a metric */
    const double *percentiles; /* from 0 to 100 */
    size_t percentile_count;
};

/* Initialises the table, unless it fails. */
typedef int ipro_ensemble_view_function(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                                        const struct ipro_ensemble_options *options, struct ipro_error *error);

struct ipro_ensemble_view {
    const char *name;
    const char *description;
    ipro_ensemble_view_function *build;
};

/* Ends with a NULL name. */
extern const struct ipro_ensemble_view ipro_ensemble_views[];

ipro_ensemble_view_function ipro_ensemble_stats, ipro_ensemble_groups, ipro_ensemble_runs, ipro_ensemble_values;
ipro_ensemble_view_function ipro_ensemble_model, ipro_ensemble_scaling, ipro_ensemble_losses;

#endif
