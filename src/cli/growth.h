/* SPDX-License-Identifier: MIT */
/* The options of ipro ensemble for laws and for scaling. */
#ifndef IPRO_CLI_GROWTH_H
#define IPRO_CLI_GROWTH_H

#include "cli/many_runs.h"
#include "ensemble/views.h"

extern const struct ipro_option ipro_option_param, ipro_option_predict, ipro_option_scaling;

#define IPRO_GROWTH_OPTIONS &ipro_option_param, &ipro_option_predict, &ipro_option_scaling, &ipro_option_model

/* NULL if they imply none. */
ipro_ensemble_view_function *ipro_view_implied_by_growth(const struct ipro_arguments *arguments);
/* For the view that will be shown. Gives an exit status. */
int ipro_growth_of(const struct ipro_arguments *arguments, ipro_ensemble_view_function *view,
                   struct ipro_strings *strings, struct ipro_growth_options *growth, struct ipro_loading *loading);

#endif
