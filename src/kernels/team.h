/* SPDX-License-Identifier: MIT */
/* Threads that are pinned to their processors, start a job together, and sleep between jobs. */
#ifndef IPRO_KERNELS_TEAM_H
#define IPRO_KERNELS_TEAM_H

#include "kernels/rig.h"

typedef void ipro_team_job(size_t member, void *context);

/* The caller is none of its members, and keeps its own affinity. Gives NULL and an error if it cannot start. */
struct ipro_team *ipro_team_start(const struct ipro_cpu *cpus, size_t size, struct ipro_error *error);
void ipro_team_end(struct ipro_team *team);

/* Gives the seconds from the first member's start to the last one's end. */
double ipro_team_run(struct ipro_team *team, ipro_team_job *job, void *context);

/* The calling thread. */
bool ipro_pin_to(const struct ipro_cpu *cpu);

#endif
