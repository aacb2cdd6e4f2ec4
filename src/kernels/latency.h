/* SPDX-License-Identifier: MIT */
/* The time of a load whose address comes from the one before, in an order that no prefetcher can guess. */
#ifndef IPRO_KERNELS_LATENCY_H
#define IPRO_KERNELS_LATENCY_H

#include "kernels/team.h"

/* Over the first `bytes` of the area, by the only member of the team. */
double ipro_seconds_of_a_load(struct ipro_team *team, const struct ipro_area *area, size_t bytes);

#endif
