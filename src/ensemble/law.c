/* SPDX-License-Identifier: MIT */
#include "ensemble/law.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>

/* Extra-P's exponents and their negatives, with log2(x)/x and x^4. */
/* clang-format off */
#define AND_INVERSE(numerator, denominator, log_exponent, rarity) \
    {numerator, denominator, log_exponent, rarity}, {-(numerator), denominator, -(log_exponent), (rarity) + (log_exponent)}

const struct ipro_factor ipro_factors[] = {
    {0, 1, 0, 0}, {1, 1, 0, 0}, {-1, 1, 0, 0}, {2, 1, 0, 0}, {0, 1, 1, 0.3}, {3, 1, 0, 0.5}, {1, 1, 1, 1}, {1, 2, 0, 1},
    {-1, 2, 0, 2}, {2, 1, 1, 2.5},

    {-2, 1, 0, 3}, {4, 1, 0, 3}, {-1, 1, 1, 4}, {-3, 1, 0, 4}, {0, 1, -1, 6}, {-1, 1, -1, 6}, {-2, 1, -1, 7},
    AND_INVERSE(3, 2, 0, 3), AND_INVERSE(1, 3, 0, 3.5), AND_INVERSE(2, 3, 0, 3.5), AND_INVERSE(4, 3, 0, 5),
    AND_INVERSE(5, 2, 0, 5), AND_INVERSE(1, 4, 0, 5.5), AND_INVERSE(3, 4, 0, 5.5), AND_INVERSE(4, 5, 0, 6),
    AND_INVERSE(5, 4, 0, 6), AND_INVERSE(5, 3, 0, 6), AND_INVERSE(7, 4, 0, 6), AND_INVERSE(9, 4, 0, 6),
    AND_INVERSE(7, 3, 0, 6), AND_INVERSE(8, 3, 0, 6), AND_INVERSE(11, 4, 0, 6),

    AND_INVERSE(3, 1, 1, 4), AND_INVERSE(1, 2, 1, 5.5), AND_INVERSE(3, 2, 1, 6), AND_INVERSE(1, 4, 1, 7),
    AND_INVERSE(1, 3, 1, 7), AND_INVERSE(2, 3, 1, 7), AND_INVERSE(3, 4, 1, 7), AND_INVERSE(5, 4, 1, 7),
    AND_INVERSE(4, 3, 1, 7), AND_INVERSE(5, 2, 1, 7),

    AND_INVERSE(0, 1, 2, 3.5), AND_INVERSE(1, 1, 2, 4.5), AND_INVERSE(2, 1, 2, 6), AND_INVERSE(1, 2, 2, 7),
    AND_INVERSE(3, 2, 2, 7), AND_INVERSE(1, 4, 2, 8), AND_INVERSE(1, 3, 2, 8), AND_INVERSE(2, 3, 2, 8),
    AND_INVERSE(3, 4, 2, 8), AND_INVERSE(5, 2, 2, 8),
};
/* clang-format on */

_Static_assert(IPRO_COUNT_OF(ipro_factors) == IPRO_FACTORS, "law.h gives their number");

double ipro_factor_exponent(const struct ipro_factor *factor)
{
    return (double)factor->numerator / factor->denominator;
}

double ipro_factor_at(const struct ipro_factor *factor, double x)
{
    return pow(x, ipro_factor_exponent(factor)) * (factor->log_exponent ? pow(log2(x), factor->log_exponent) : 1);
}

double ipro_term_at(struct ipro_term term, const double *at)
{
    double value = 1;
    for (size_t parameter = 0; parameter < IPRO_MAX_PARAMETERS; parameter++)
        value *= term.factors[parameter] ? ipro_factor_at(&ipro_factors[term.factors[parameter]], at[parameter]) : 1;
    return value;
}

double ipro_law_at(const struct ipro_law *law, const double *at)
{
    double value = law->has_constant ? law->coefficients[law->term_count] : 0;
    for (size_t term = 0; term < law->term_count; term++)
        value += law->coefficients[term] * ipro_term_at(law->terms[term], at);
    return value;
}

static bool grows_faster(const struct ipro_factor *one, const struct ipro_factor *other)
{
    int order = IPRO_COMPARE(ipro_factor_exponent(one), ipro_factor_exponent(other));
    return order ? order > 0 : one->log_exponent > other->log_exponent;
}

size_t ipro_leading_term(const struct ipro_law *law, size_t parameter)
{
    size_t leading = law->term_count;
    for (size_t term = 0; term < law->term_count; term++)
        if (law->terms[term].factors[parameter] &&
            (leading == law->term_count || grows_faster(&ipro_factors[law->terms[term].factors[parameter]],
                                                        &ipro_factors[law->terms[leading].factors[parameter]])))
            leading = term;
    return leading;
}

static void append_power(char **formula, int numerator, int denominator)
{
    if (denominator > 1)
        ipro_append(formula, "", "^(%d/%d)", abs(numerator), denominator);
    else if (abs(numerator) > 1)
        ipro_append(formula, "", "^%d", abs(numerator));
}

/* Those that multiply if `sign` is 1, and those that divide if it is -1. */
static void append_factors(char **formula, struct ipro_term term, const char *const *names, int sign)
{
    const char *operation = sign > 0 ? " * " : " / ";
    for (size_t parameter = 0; parameter < IPRO_MAX_PARAMETERS; parameter++) {
        const struct ipro_factor *factor = &ipro_factors[term.factors[parameter]];
        if (factor->numerator * sign > 0) {
            ipro_append(formula, operation, "%s", names[parameter]);
            append_power(formula, factor->numerator, factor->denominator);
        }
        if (factor->log_exponent * sign > 0) {
            ipro_append(formula, operation, "log2(%s)", names[parameter]);
            append_power(formula, factor->log_exponent, 1);
        }
    }
}

/* So that 38600 need not be written as 3.86e+04. */
static void append_number(char **formula, const char *separator, double number, int digits)
{
    char rounded[32];
    snprintf(rounded, sizeof rounded, "%.*g", digits, number);
    ipro_append(formula, separator, "%.*g", digits > 6 ? digits : 6, strtod(rounded, NULL));
}

char *ipro_law_formula(const struct ipro_law *law, const char *const *names, int digits)
{
    char *formula = NULL;
    if (law->has_constant)
        append_number(&formula, "", law->coefficients[law->term_count], digits);
    for (size_t term = 0; term < law->term_count; term++) {
        double coefficient = law->coefficients[term];
        append_number(&formula, coefficient < 0 ? " - " : " + ", formula ? fabs(coefficient) : coefficient, digits);
        append_factors(&formula, law->terms[term], names, 1);
        append_factors(&formula, law->terms[term], names, -1);
    }
    return formula;
}
