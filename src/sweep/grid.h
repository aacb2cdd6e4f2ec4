/* SPDX-License-Identifier: MIT */
/* The parameters of a sweep, and the points that their values span. The last parameter changes fastest. */
#ifndef IPRO_SWEEP_GRID_H
#define IPRO_SWEEP_GRID_H

#include "base/error.h"
#include "base/set.h"
#include "base/strings.h"

#include <stdbool.h>

enum { IPRO_MAX_SWEEP_RUNS = 100000 };
#define IPRO_REPEAT_KEY "repeat"

struct ipro_parameter {
    const char *key;
    IPRO_SET(const char *) values;
};

/* Starts zeroed, as the one point of no parameters. */
struct ipro_grid {
    IPRO_VECTOR(struct ipro_parameter) parameters;
    struct ipro_strings strings;
};

/* Takes KEY=VALUE,VALUE..., where a value may be a range: 1..4, 100..400+100 or 1..64x2. */
int ipro_grid_add(struct ipro_grid *grid, const char *definition, struct ipro_error *error);
void ipro_grid_free(struct ipro_grid *grid);

size_t ipro_grid_points(const struct ipro_grid *grid);
const char *ipro_grid_value(const struct ipro_grid *grid, size_t point, size_t parameter);

/* A copy of `word` with the point's value for each {KEY}. {{KEY}} gives {KEY}; ${KEY} and all other braces stay.
 * Sets the entries of `is_used`, which may be NULL, for the parameters that it met. */
char *ipro_grid_fill(const struct ipro_grid *grid, size_t point, const char *word, bool *is_used);

/* As in n=100,ranks=1: a file name that no other point has, whatever the values. Empty with no parameters. */
char *ipro_grid_point_name(const struct ipro_grid *grid, size_t point);

#endif
