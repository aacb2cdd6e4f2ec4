/* SPDX-License-Identifier: MIT */
#include "ensemble/change.h"

#include "base/statistics.h"

#include <math.h>

/* The spread of this many repeats holds the sampling error, and shows that a timer's is often below the binomial one.
 */
static const double freedom_to_trust_spread = 4, least_samples_of_variance = 4;
static const double rounding = 1e-9, wanted_power = 0.9, most_repeats = 1e6;

static double square(double x)
{
    return x * x;
}

static double variance_of_run(const struct ipro_evidence *evidence, int side, double freedom)
{
    const struct ipro_moments *own = &evidence->sides[side], *other = &evidence->sides[!side];
    double sampling = evidence->sampling_variance[side], least = square(evidence->grain) + square(rounding * own->mean);
    if (freedom == 0)
        return fmax(sampling, least) + square(evidence->assumed_noise * own->mean);
    double spread =
        own->count > 1 ? own->variance : other->variance * (other->mean != 0 ? square(own->mean / other->mean) : 1);
    if (own->count > 1 && freedom >= freedom_to_trust_spread && evidence->grain > 0)
        sampling = fmin(sampling, least_samples_of_variance * square(evidence->grain));
    return fmax(spread, fmax(sampling, least));
}

struct ipro_change ipro_estimate_change(const struct ipro_evidence *evidence, double risk)
{
    const struct ipro_moments *before = &evidence->sides[IPRO_BEFORE], *after = &evidence->sides[IPRO_AFTER];
    struct ipro_change change = {before->mean, after->mean, NAN, NAN};
    if (before->count == 0 || after->count == 0)
        return change;
    double freedom = before->count + after->count - 2;
    double first = variance_of_run(evidence, IPRO_BEFORE, freedom) / before->count,
           second = variance_of_run(evidence, IPRO_AFTER, freedom) / after->count;
    /* Student's test hardly minds unequal spreads when the counts are equal. Otherwise it takes Welch's freedom. */
    if (before->count != after->count && before->count > 1 && after->count > 1 && first + second > 0)
        freedom = square(first + second) / (square(first) / (before->count - 1) + square(second) / (after->count - 1));
    change.margin = ipro_student_point(risk / 2, freedom > 0 ? freedom : INFINITY) * sqrt(first + second);
    change.deviation = sqrt((first * before->count + second * after->count) / 2);
    return change;
}

bool ipro_change_is_significant(const struct ipro_change *change)
{
    return fabs(change->after - change->before) > change->margin;
}

double ipro_repeats_to_find(double amount, double deviation, double risk)
{
    double repeats = 2;
    while (repeats < most_repeats &&
           (ipro_student_point(risk / 2, 2 * repeats - 2) + ipro_student_point(1 - wanted_power, 2 * repeats - 2)) *
                   deviation * sqrt(2 / repeats) >
               amount)
        repeats = ceil(repeats * (repeats < 20 ? 1.01 : 1.05));
    return repeats < most_repeats ? repeats : NAN;
}
