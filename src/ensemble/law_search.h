/* SPDX-License-Identifier: MIT */
/* Finding the law that some points follow. */
#ifndef IPRO_ENSEMBLE_LAW_SEARCH_H
#define IPRO_ENSEMBLE_LAW_SEARCH_H

#include "ensemble/law_fit.h"

enum { IPRO_KEPT_LAWS = 24 };

struct ipro_likely_laws {
    struct ipro_fitted_law fits[IPRO_KEPT_LAWS]; /* the best first */
    size_t count;                                /* 0 for fewer than two points */
};

struct ipro_forecast {
    double value;     /* of the best law */
    double low, high; /* hold 19 in 20 runs, allowing for noise, for the coefficients and for the choice of law */
};

/* What ipro_law_point wants for a parameter's value. It is NAN for a factor that makes no sense there. */
void ipro_tabulate_factors(double *factors, double x);

void ipro_find_laws(struct ipro_likely_laws *laws, const struct ipro_law_data *data, size_t parameters);
/* The best law with other terms than the first's, if the points do not rule it out; or NULL. */
const struct ipro_law *ipro_rival_law(const struct ipro_likely_laws *laws);
struct ipro_forecast ipro_forecast_at(const struct ipro_likely_laws *laws, const struct ipro_law_data *data,
                                      const double *at);

#endif
