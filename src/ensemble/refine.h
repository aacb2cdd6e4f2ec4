/* SPDX-License-Identifier: MIT */
/* The derived metrics and the query of an ensemble: what they need loaded, and applying them in order. */
#ifndef IPRO_ENSEMBLE_REFINE_H
#define IPRO_ENSEMBLE_REFINE_H

#include "ensemble/derive.h"
#include "ensemble/load.h"
#include "query/query.h"

/* Starts zeroed. */
struct ipro_refinement {
    struct ipro_query query;
    bool takes_any_run;
    IPRO_VECTOR(struct ipro_derivation) derivations;
    /* The rest is the plan's. */
    IPRO_VECTOR(const char *) metrics;
    const struct ipro_derivation *shown; /* may be NULL */
    bool ends_in_functions;
};

/* Has `loading` load what is needed. It then refers to the refinement. */
int ipro_refinement_plan(struct ipro_refinement *refinement, struct ipro_loading *loading, struct ipro_error *error);
/* An error in the query or in an expression is there, and leaves `error` alone. */
int ipro_refinement_apply(struct ipro_refinement *refinement, struct ipro_ensemble *ensemble, struct ipro_error *error);
void ipro_refinement_free(struct ipro_refinement *refinement);

#endif
