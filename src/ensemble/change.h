/* SPDX-License-Identifier: MIT */
/* How far a mean moved between two sets of runs, and how sure that is. docs/diff.md gives the method. */
#ifndef IPRO_ENSEMBLE_CHANGE_H
#define IPRO_ENSEMBLE_CHANGE_H

#include "base/sample.h"

#include <stdbool.h>

enum { IPRO_BEFORE, IPRO_AFTER, IPRO_SIDES };

struct ipro_evidence {
    struct ipro_moments sides[IPRO_SIDES];
    double sampling_variance[IPRO_SIDES]; /* of one run */
    double grain;                         /* what one sample weighs, or the least step that can be trusted */
    double assumed_noise; /* a share of the mean, which stands for the spread where no side has repeats */
};

struct ipro_change {
    double before, after;
    double margin;    /* NAN if a side has no value */
    double deviation; /* of one run, pooled over the sides */
};

/* The true change lies outside the margin with the chance `risk`. */
struct ipro_change ipro_estimate_change(const struct ipro_evidence *evidence, double risk);
bool ipro_change_is_significant(const struct ipro_change *change);
/* How many runs on each side would find a change of `amount` nine times in ten. */
double ipro_repeats_to_find(double amount, double deviation, double risk);

#endif
