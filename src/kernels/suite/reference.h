/* SPDX-License-Identifier: MIT */
/* The linear algebra that the references are written in. */
#ifndef IPRO_KERNELS_SUITE_REFERENCE_H
#define IPRO_KERNELS_SUITE_REFERENCE_H

#include "kernels/suite/problem.h"

#include <math.h>
#include <string.h>

/* to = a x + b y. `to` may be either. */
static inline void ipro_combine(double *to, int64_t count, double a, const double *x, double b, const double *y)
{
    while (count-- > 0)
        to[count] = a * x[count] + b * y[count];
}

static inline void ipro_set_all(double *to, int64_t count, double value)
{
    while (count-- > 0)
        to[count] = value;
}

/* Kahan's, whose error does not grow with the number of terms. Starts zeroed. */
struct ipro_exact_sum {
    double value, lost;
};

static inline void ipro_add_exactly(struct ipro_exact_sum *sum, double term)
{
    double next = sum->value + (term - sum->lost);
    sum->lost = (next - sum->value) - (term - sum->lost);
    sum->value = next;
}

/* With `y` NULL, the sum of x. */
static inline double ipro_exact_dot(const double *x, const double *y, int64_t count)
{
    struct ipro_exact_sum sum = {0};
    while (count-- > 0)
        ipro_add_exactly(&sum, x[count] * (y ? y[count] : 1));
    return sum.value;
}

/* to = start + factor A B, as a sum of rows of B. `to` is n by n. */
static inline void ipro_product(double *to, int64_t n, double start, double factor, const double *a, const double *b,
                                int64_t inner)
{
    ipro_set_all(to, n * n, start);
    for (int64_t row = 0; row < n; row++)
        for (int64_t k = 0; k < inner; k++)
            ipro_combine(to + row * n, n, 1, to + row * n, factor * a[row * inner + k], b + k * n);
}

#endif
