/* SPDX-License-Identifier: MIT */
/* Puts the heap, and the use of memory and CPU over time, into a profile. */
#ifndef IPRO_COLLECT_MEMORY_H
#define IPRO_COLLECT_MEMORY_H

#include "collect/recording.h"
#include "profile/profile.h"

/* Also gives each entry of the usage its location, and sorts them by that. */
void ipro_add_usage(struct ipro_profile *profile, struct ipro_recording *recording);
/* After that, and once the sites have their stacks. */
void ipro_add_heap(struct ipro_profile *profile, const struct ipro_recording *recording);

#endif
