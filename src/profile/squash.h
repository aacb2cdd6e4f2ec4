/* SPDX-License-Identifier: MIT */
/* Taking frames out of a profile's stacks, so that those that stay hang from the nearest that stays above them. */
#ifndef IPRO_PROFILE_SQUASH_H
#define IPRO_PROFILE_SQUASH_H

#include "profile/profile.h"

/* There once the stacks are squashed. A value of 0 then stands for a path that is to be shown. */
#define IPRO_KEY_SQUASHED "squashed"

#define IPRO_NOTE_OF_ADDED_PATHS \
    "Some paths became one, and their values are added: a sum of least or largest values is only a bound."

/* `is_kept` is by stack. The values of the others go, but a metric that came as totals keeps its totals. A kept stack
 * that had some of the metric `shown` below it stays in sight. */
void ipro_profile_squash(struct ipro_profile *profile, const bool *is_kept, ipro_id shown);

#endif
