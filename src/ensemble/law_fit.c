/* SPDX-License-Identifier: MIT */
#include "ensemble/law_fit.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

/* Rarities, as those of the factors. They were chosen with benchmarks/laws.py. */
static const double rarity_of_term = 3.5, rarity_of_second_term = 2.5, rarity_of_added_constant = 1,
                    rarity_of_negative = 5;
static const double rounding_variance = 1e-20, usual_noise = 0.03, large_noise = 0.1, least_reached = 0.02,
                    most_repeat_freedom = 4;

double ipro_dot(const double *left, const double *right, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += left[i] * right[i];
    return sum;
}

double ipro_project_out(double *vector, const double *unit, size_t count)
{
    double along = ipro_dot(vector, unit, count);
    for (size_t i = 0; i < count; i++)
        vector[i] -= along * unit[i];
    return along;
}

double ipro_normalise(double *vector, size_t count)
{
    double length = sqrt(ipro_dot(vector, vector, count)), scale = 1 / length;
    for (size_t i = 0; i < count; i++)
        vector[i] *= scale;
    return length;
}

static double size_of(const struct ipro_law_data *data, double value)
{
    return hypot(fmax(fabs(value), data->least_size), data->resolution / usual_noise);
}

void ipro_law_data_init(struct ipro_law_data *data, const struct ipro_law_point *points, size_t count,
                        double resolution)
{
    double *memory = ipro_alloc((3 + IPRO_MAX_COEFFICIENTS) * count, sizeof *memory), least = INFINITY;
    for (size_t i = 0; i < count; i++) { /* a mean near 0 must not pass for a precise one */
        double size = fmax(fabs(points[i].runs.mean), sqrt(points[i].runs.variance));
        least = size > 0 ? fmin(least, size) : least;
    }
    *data = (struct ipro_law_data){.points = points,
                                   .count = count,
                                   .least_size = isinf(least) ? 1 : least,
                                   .resolution = resolution,
                                   .weights = memory,
                                   .targets = memory + count,
                                   .residuals = memory + 2 * count};
    for (size_t column = 0; column < IPRO_MAX_COEFFICIENTS; column++)
        data->columns[column] = memory + (3 + column) * count;
    for (size_t i = 0; i < count; i++) {
        const struct ipro_moments *runs = &points[i].runs;
        double size = size_of(data, runs->mean);
        data->weights[i] = sqrt(runs->count) / size;
        data->targets[i] = runs->mean * data->weights[i];
        data->repeat_variance += runs->count > 1 ? (runs->count - 1) * runs->variance / size / size : 0;
        data->repeat_freedom += runs->count - 1;
    }
    data->repeat_variance /= fmax(data->repeat_freedom, 1);
}

void ipro_law_data_free(struct ipro_law_data *data)
{
    free(data->weights);
}

/* The negative log-likelihood. Repeats show the least that the noise can be, so a closer fit than that earns little.
 * They count for only a few points, because they share whatever sets their point apart from any law. */
static double surprise(const struct ipro_law_data *data, double squares)
{
    double repeats = fmin(data->repeat_freedom, most_repeat_freedom);
    double freedom = (double)data->count - 1 + repeats;
    double variance = (squares + repeats * data->repeat_variance + rounding_variance) / freedom;
    return freedom / 2 * log(variance) + log1p(variance / (large_noise * large_noise)); /* which is rare */
}

double ipro_term_rarity(struct ipro_term term)
{
    double rarity = 0;
    for (size_t parameter = 0; parameter < IPRO_MAX_PARAMETERS; parameter++)
        rarity += term.factors[parameter] ? rarity_of_term + ipro_factors[term.factors[parameter]].rarity : 0;
    return rarity;
}

static double rarity_of_form(const struct ipro_law *law)
{
    double rarity = (law->term_count > 1 ? rarity_of_second_term : 0) +
                    (law->term_count > 0 && law->has_constant ? rarity_of_added_constant : 0);
    for (size_t term = 0; term < law->term_count; term++)
        rarity += ipro_term_rarity(law->terms[term]);
    return rarity;
}

/* A point's residual is 1 - leverage times what it would be had the fit not seen the point, so no fit is repeated. */
static double unseen_share(double leverage)
{
    return leverage < 1 - 1e-12 ? 1 - leverage : 1e-12;
}

/* Each point's forecast from the others is judged by that forecast's own variance. A plain sum of errors would be
 * ruled by the first and last points, which are extrapolated. */
static double cross_validate(const struct ipro_law_data *data, size_t columns)
{
    double squares = 0, sharpness = 1;
    for (size_t i = 0; i < data->count; i++) {
        double leverage = 0;
        for (size_t column = 0; column < columns; column++)
            leverage += data->columns[column][i] * data->columns[column][i];
        /* Too low by half is as bad as twice too high; otherwise no miss would count for more than 100%. */
        double reached = 1 - data->residuals[i] * data->targets[i] / data->points[i].runs.count;
        reached = reached > 1 ? 1 : reached < least_reached ? least_reached : reached;
        squares += data->residuals[i] * data->residuals[i] / (unseen_share(leverage) * reached);
        sharpness *= unseen_share(leverage);
    }
    return surprise(data, squares) - log(sharpness) / 2;
}

static void finish(const struct ipro_law_data *data, const double *projections, double limit,
                   struct ipro_fitted_law *fit)
{
    struct ipro_law *law = &fit->law;
    size_t columns = law->term_count + law->has_constant;
    if (columns == 0 || data->count < columns + (law->term_count > 1 ? 2 : 1))
        return;
    double squares = ipro_dot(data->residuals, data->residuals, data->count), rarity = rarity_of_form(law);
    if (!(surprise(data, squares) + rarity < limit))
        return;
    for (size_t row = columns; row-- > 0;) {
        double rest = projections[row];
        for (size_t column = row + 1; column < columns; column++)
            rest -= fit->triangle[row][column] * law->coefficients[column];
        law->coefficients[row] = rest / fit->triangle[row][row];
        rarity += law->coefficients[row] < 0 && law->term_count > 0 ? rarity_of_negative : 0;
    }
    fit->score = cross_validate(data, columns) + rarity;
    double own_freedom = (double)(data->count - columns), repeats = fmin(data->repeat_freedom, most_repeat_freedom);
    fit->freedom = own_freedom + repeats;
    fit->variance = fmax((squares + repeats * data->repeat_variance) / fit->freedom, data->repeat_variance);
}

/* Gram and Schmidt's method. False for a column that is not finite, or is a sum of those before it. */
static bool add_column(const struct ipro_law_data *data, struct ipro_term term, size_t index,
                       struct ipro_fitted_law *fit)
{
    double *column = data->columns[index], explained = 0;
    for (size_t i = 0; i < data->count; i++)
        column[i] = data->weights[i] * ipro_term_at_point(term, &data->points[i]);
    for (size_t before = 0; before < index; before++) {
        fit->triangle[before][index] = ipro_project_out(column, data->columns[before], data->count);
        explained += fabs(fit->triangle[before][index]);
    }
    fit->triangle[index][index] = ipro_normalise(column, data->count);
    return isfinite(fit->triangle[index][index]) && fit->triangle[index][index] > 1e-7 * explained;
}

void ipro_fit_law(const struct ipro_law_data *data, const struct ipro_law *form, double limit,
                  struct ipro_fitted_law *fits)
{
    double projections[IPRO_MAX_COEFFICIENTS] = {0};
    size_t terms = form->term_count;
    fits[0] = (struct ipro_fitted_law){.law = *form, .score = INFINITY};
    fits[0].law.has_constant = false;
    fits[1].score = INFINITY;
    memcpy(data->residuals, data->targets, data->count * sizeof *data->residuals);
    for (size_t term = 0; term < terms; term++) {
        if (!add_column(data, form->terms[term], term, &fits[0]))
            return;
        projections[term] = ipro_project_out(data->residuals, data->columns[term], data->count);
    }
    fits[1] = fits[0];
    fits[1].law.has_constant = true;
    finish(data, projections, limit, &fits[0]);
    if (!add_column(data, (struct ipro_term){0}, terms, &fits[1]))
        return;
    projections[terms] = ipro_project_out(data->residuals, data->columns[terms], data->count);
    finish(data, projections, limit, &fits[1]);
}

/* The variance of the law's value where its terms have these values, in units of the fit's variance. */
static double spread_of(const struct ipro_fitted_law *fit, double *values)
{
    size_t columns = fit->law.term_count + fit->law.has_constant;
    values[fit->law.term_count] = 1;
    for (size_t column = 0; column < columns; column++) {
        for (size_t before = 0; before < column; before++)
            values[column] -= fit->triangle[before][column] * values[before];
        values[column] /= fit->triangle[column][column];
    }
    return ipro_dot(values, values, columns);
}

double ipro_left_out_error(const struct ipro_law_data *data, const struct ipro_fitted_law *fit)
{
    const struct ipro_law *law = &fit->law;
    double sum = 0;
    for (size_t i = 0; i < data->count; i++) {
        double values[IPRO_MAX_COEFFICIENTS] = {0}, measured = data->points[i].runs.mean;
        for (size_t term = 0; term < law->term_count; term++)
            values[term] = ipro_term_at_point(law->terms[term], &data->points[i]);
        values[law->term_count] = 1;
        double miss = ipro_dot(values, law->coefficients, law->term_count + law->has_constant) - measured;
        miss /= unseen_share(spread_of(fit, values) * data->weights[i] * data->weights[i]);
        double size = fmax((fabs(measured) + fabs(measured + miss)) / 2, measured == 0 ? data->least_size : 0);
        sum += fabs(miss) > 1e-10 * size ? fabs(miss) / size : 0;
    }
    return sum / (double)data->count;
}

double ipro_forecast_deviation(const struct ipro_law_data *data, const struct ipro_fitted_law *fit, const double *at)
{
    double values[IPRO_MAX_COEFFICIENTS] = {0},
           size = hypot(ipro_law_at(&fit->law, at), data->resolution / usual_noise);
    for (size_t term = 0; term < fit->law.term_count; term++)
        values[term] = ipro_term_at(fit->law.terms[term], at);
    return sqrt(fit->variance * (spread_of(fit, values) + size * size));
}
