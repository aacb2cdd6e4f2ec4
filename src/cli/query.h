/* SPDX-License-Identifier: MIT */
/* --query and --derive. Each function prints what there is to say, and gives an exit status. */
#ifndef IPRO_CLI_QUERY_H
#define IPRO_CLI_QUERY_H

#include "cli/command.h"
#include "ensemble/refine.h"

extern const struct ipro_option ipro_option_query, ipro_option_query_runs, ipro_option_derive;

/* Free the query even after a failure. */
int ipro_query_of(const struct ipro_arguments *arguments, struct ipro_query *query);
int ipro_apply_query(const struct ipro_arguments *arguments, struct ipro_query *query, struct ipro_selection *selection,
                     struct ipro_profile *profile);

/* Once `loading` is complete. */
int ipro_refinement_of(const struct ipro_arguments *arguments, struct ipro_refinement *refinement,
                       struct ipro_loading *loading);
int ipro_refine(struct ipro_refinement *refinement, struct ipro_ensemble *ensemble);

#endif
