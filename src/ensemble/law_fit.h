/* SPDX-License-Identifier: MIT */
/* The coefficients of one law, by weighted least squares, and how well it foretells each point from the others. */
#ifndef IPRO_ENSEMBLE_LAW_FIT_H
#define IPRO_ENSEMBLE_LAW_FIT_H

#include "base/sample.h"
#include "ensemble/law.h"

/* The runs at one setting of the parameters. */
struct ipro_law_point {
    double at[IPRO_MAX_PARAMETERS];
    const double *factors[IPRO_MAX_PARAMETERS]; /* the value there of each of ipro_factors */
    struct ipro_moments runs;
};

/* Each point is divided by its size, since noise grows with what is measured. */
struct ipro_law_data {
    const struct ipro_law_point *points;
    size_t count;
    double least_size;
    double resolution;
    double repeat_variance; /* of one run, relative to its size; 0 without repeats */
    double repeat_freedom;
    double *weights, *targets, *residuals, *columns[IPRO_MAX_COEFFICIENTS];
};

struct ipro_fitted_law {
    struct ipro_law law;
    double score; /* lower is better, by the logarithm of the odds; INFINITY if the points cannot settle the law */
    double variance, freedom;                                      /* of a run about the law, relative to its size */
    double triangle[IPRO_MAX_COEFFICIENTS][IPRO_MAX_COEFFICIENTS]; /* R of the weighted columns' QR */
};

/* `resolution` is the least difference that was measurable, or 0. The points must outlive it. */
void ipro_law_data_init(struct ipro_law_data *data, const struct ipro_law_point *points, size_t count,
                        double resolution);
void ipro_law_data_free(struct ipro_law_data *data);

/* Fits the terms of `form`, without a constant and with one, into `fits[0]` and `fits[1]`. A law that is sure to score
 * above `limit` is given up. */
void ipro_fit_law(const struct ipro_law_data *data, const struct ipro_law *form, double limit,
                  struct ipro_fitted_law *fits);
/* The mean error at a point that the fit did not see, relative to the mean of the forecast and the measurement. */
double ipro_left_out_error(const struct ipro_law_data *data, const struct ipro_fitted_law *fit);
/* The standard deviation of a new run about the law's value. */
double ipro_forecast_deviation(const struct ipro_law_data *data, const struct ipro_fitted_law *fit, const double *at);

double ipro_term_rarity(struct ipro_term term);

static inline double ipro_term_at_point(struct ipro_term term, const struct ipro_law_point *point)
{
    return point->factors[0][term.factors[0]] * point->factors[1][term.factors[1]];
}

double ipro_dot(const double *left, const double *right, size_t count);
/* Takes the part along a vector of length 1 out of `vector`, and gives its size. */
double ipro_project_out(double *vector, const double *unit, size_t count);
/* Gives the length that it had. */
double ipro_normalise(double *vector, size_t count);

#endif
