/* SPDX-License-Identifier: MIT */
/* Metrics that are computed from others, and from the runs' metadata. */
#ifndef IPRO_ENSEMBLE_DERIVE_H
#define IPRO_ENSEMBLE_DERIVE_H

#include "base/text.h"
#include "ensemble/ensemble.h"
#include "query/expression.h"

struct ipro_derivation {
    struct ipro_expression expression;
    struct ipro_ensemble_metric *metric;
    struct ipro_source {
        const struct ipro_ensemble_metric *metric;
        double *numbers; /* by run, for metadata */
    } * sources;         /* by operand */
};

/* Adds the metric, for which there must be room. An unknown name is an error in the expression, and leaves `error`
 * alone. */
int ipro_ensemble_derive(struct ipro_ensemble *ensemble, struct ipro_derivation *derivation, struct ipro_error *error);
/* Again, after the cells have changed. */
void ipro_derivation_compute(const struct ipro_ensemble *ensemble, struct ipro_derivation *derivation);
void ipro_derivation_free(struct ipro_derivation *derivation);

/* The same as ipro_ensemble_metric_named(), but a derived metric's name too may end in a side. */
const struct ipro_ensemble_metric *ipro_ensemble_metric_with_side(const struct ipro_ensemble *ensemble,
                                                                  const char *typed);
/* Offers the derived metrics, and those of the first and the last run. */
void ipro_guess_ensemble_metric(struct ipro_guess *guess, struct ipro_ensemble *ensemble);

#endif
