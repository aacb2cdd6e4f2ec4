/* SPDX-License-Identifier: MIT */
/* What a profile says of the ranks and threads that it ran on, for a run that has no POP metrics. */
#ifndef IPRO_ENSEMBLE_RESOURCES_H
#define IPRO_ENSEMBLE_RESOURCES_H

#include "profile/profile.h"

struct ipro_resources {
    double ranks;   /* 1 without MPI */
    double threads; /* of all ranks */
    double elapsed; /* seconds, or NAN; and so is the next */
    double useful;
    bool is_summed; /* the file has only sums over its ranks or threads */
};

/* Before any filter. */
struct ipro_resources ipro_resources_of(const struct ipro_profile *profile);
/* Once the profile holds only some regions. */
void ipro_time_regions(struct ipro_resources *resources, const struct ipro_profile *profile);

/* Leaves each function only the values of the thread that has the most in it, which is what it adds to the time on
 * the clock. A sum over threads would hide serial code and imbalance, since neither makes it grow. */
void ipro_keep_busiest_threads(struct ipro_profile *profile);

#endif
