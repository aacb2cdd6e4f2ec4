/* SPDX-License-Identifier: MIT */
#include "base/statistics.h"

#include <math.h>

double ipro_share_margin(double share, double hits, double all_samples)
{
    const double z = 1.959964;
    share = fmin(fmax(share, 0), 1);
    double trials = hits > 0 && share > 0 ? hits / share : all_samples;
    double centre = (share + z * z / (2 * trials)) / (1 + z * z / trials);
    double half_width = z * sqrt(share * (1 - share) / trials + z * z / (4 * trials * trials)) / (1 + z * z / trials);
    return half_width + fabs(centre - share);
}

double ipro_normal_tail(double z)
{
    return erfc(z / M_SQRT2) / 2;
}

/* Newton's method on the tail's logarithm, which is concave, and so is approached from above without overshoot. */
double ipro_normal_point(double tail)
{
    double smaller = fmin(tail, 1 - tail), z = sqrt(-2 * log(2 * smaller)), step = 1;
    while (fabs(step) > 1e-7) { /* the next would be about its square */
        double found = ipro_normal_tail(z);
        step = log(found / smaller) * found * sqrt(2 * M_PI) / exp(-z * z / 2);
        z += step;
    }
    return tail > 0.5 ? -z : z;
}

/* The regularised incomplete beta function by its continued fraction, which converges for x < (a + 1) / (a + b + 2). */
static double incomplete_beta(double x, double a, double b)
{
    double c = INFINITY, d = 1, fraction = 1;
    for (int term = 1; term < 2000; term++) {
        double m = floor(term / 2.0);
        double numerator = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                    : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        d = 1 / (1 + numerator * d);
        c = 1 + numerator / c;
        fraction *= c * d;
        if (fabs(c * d - 1) < 1e-13)
            break;
    }
    return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / a * fraction;
}

double ipro_student_tail(double t, double freedom)
{
    if (freedom > 1e6 || isinf(t) || t == 0)
        return ipro_normal_tail(t);
    double x = freedom / (freedom + t * t), a = freedom / 2;
    return (x < (a + 1) / (a + 2.5) ? incomplete_beta(x, a, 0.5) : 1 - incomplete_beta(1 - x, 0.5, a)) / 2;
}

/* Newton's method on the logarithms of both, in which a heavy tail is nearly a straight line. */
double ipro_student_point(double tail, double freedom)
{
    double t = ipro_normal_point(tail), step = 1;
    if (freedom > 1e6 || !(t > 0))
        return t;
    double log_peak = lgamma((freedom + 1) / 2) - lgamma(freedom / 2) - log(freedom * M_PI) / 2;
    for (int turn = 0; turn < 100 && fabs(step) > 1e-9; turn++) {
        double found = ipro_student_tail(t, freedom);
        step = log(found / tail) * found / (t * exp(log_peak - (freedom + 1) / 2 * log1p(t * t / freedom)));
        t *= exp(step);
    }
    return t;
}
