/* SPDX-License-Identifier: MIT */
#include "formats/rounding.h"

#include <math.h>
#include <string.h>

static const double least_total = 100, most_total = 4e18;

struct ipro_rounder ipro_rounder_for(const struct ipro_cost_tree *tree, ipro_id metric)
{
    const struct ipro_metric_survey *survey = &tree->surveys[metric];
    const char *unit = tree->profile->metrics.items[metric].unit;
    int exponent = strcmp(unit, "s") == 0 || (survey->has_fractions && survey->magnitude < least_total) ? IPRO_NANO : 0;
    while (survey->magnitude * pow(10, -exponent) > most_total && exponent < 300)
        exponent += 3;
    return (struct ipro_rounder){.exponent = exponent, .scale = pow(10, -exponent)};
}

int64_t ipro_round_next(struct ipro_rounder *rounder, double value)
{
    double scaled = fmax(fmin(value * rounder->scale, most_total), -most_total), whole = trunc(scaled);
    rounder->carried += scaled - whole;
    double step = scaled > 0 && rounder->carried >= 0.5 ? 1 : scaled < 0 && rounder->carried <= -0.5 ? -1 : 0;
    rounder->carried -= step;
    return (int64_t)whole + (int64_t)step;
}
