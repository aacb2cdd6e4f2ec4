/* SPDX-License-Identifier: MIT */
/* A law in the performance-model normal form: a constant, and up to two terms. A term is a coefficient times a factor
 * x^i log2(x)^j for each parameter x. */
#ifndef IPRO_ENSEMBLE_LAW_H
#define IPRO_ENSEMBLE_LAW_H

#include <stdbool.h>
#include <stddef.h>

enum { IPRO_MAX_PARAMETERS = 2, IPRO_MAX_TERMS = 2, IPRO_MAX_COEFFICIENTS = IPRO_MAX_TERMS + 1 };

struct ipro_factor {
    int numerator, denominator; /* of the exponent */
    int log_exponent;
    double rarity; /* the logarithm of the odds against it, before any run is seen */
};

/* The first is 1, and the common ones come before the rest. */
extern const struct ipro_factor ipro_factors[];
enum { IPRO_COMMON_FACTORS = 10, IPRO_FACTORS = 87 };

struct ipro_term {
    unsigned char factors[IPRO_MAX_PARAMETERS]; /* in ipro_factors */
};

struct ipro_law {
    struct ipro_term terms[IPRO_MAX_TERMS];
    size_t term_count;
    bool has_constant;
    double coefficients[IPRO_MAX_COEFFICIENTS]; /* the terms', and then the constant */
};

double ipro_factor_exponent(const struct ipro_factor *factor);
double ipro_factor_at(const struct ipro_factor *factor, double x);
/* `at` has IPRO_MAX_PARAMETERS values, here and below. */
double ipro_term_at(struct ipro_term term, const double *at);
double ipro_law_at(const struct ipro_law *law, const double *at);

/* Of the terms that have the parameter, the one that grows fastest with it; `term_count` if there is none. */
size_t ipro_leading_term(const struct ipro_law *law, size_t parameter);
/* As in "2 + 0.5 * p * log2(p)". The caller frees it. */
char *ipro_law_formula(const struct ipro_law *law, const char *const *names, int digits);

#endif
