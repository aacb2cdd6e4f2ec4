/* SPDX-License-Identifier: MIT */
/* Statistics of a sample of finite numbers. What a sample is too small or too even for is NAN. */
#ifndef IPRO_BASE_SAMPLE_H
#define IPRO_BASE_SAMPLE_H

#include <stddef.h>

/* Starts zeroed, for ipro_moments_add(). */
struct ipro_moments {
    double count;
    double mean;
    double variance; /* with the divisor count - 1 */
};

struct ipro_moments ipro_moments_of(const double *values, size_t count);
void ipro_moments_add(struct ipro_moments *moments, double value);

void ipro_sort_numbers(double *values, size_t count);
/* From 0 to 100, interpolating linearly. */
double ipro_percentile(const double *sorted, size_t count, double percent);

/* Tukey's: one and a half times the distance between the quartiles, outside each. Beyond them lie the outliers. */
struct ipro_fences {
    double low, high;
};

struct ipro_fences ipro_fences_of(const double *sorted, size_t count);

double ipro_pearson(const double *x, const double *y, size_t count);
double ipro_spearman(const double *x, const double *y, size_t count);
/* Tau-b, which allows for ties. */
double ipro_kendall(const double *x, const double *y, size_t count);

/* The p-value of Shapiro and Wilk's test by Royston's approximation, which holds for 3 to 5,000 values. */
double ipro_shapiro_wilk(const double *sorted, size_t count);

#endif
