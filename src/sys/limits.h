/* SPDX-License-Identifier: MIT */
/* The limits that are really in force on this process: the tightest of its cgroup and of all above it. */
#ifndef IPRO_SYS_LIMITS_H
#define IPRO_SYS_LIMITS_H

#include <stddef.h>

/* How many processors' time the cgroup allows; INFINITY without a quota. */
double ipro_cpu_quota(void);

/* INFINITY where there is no limit, and NAN where the cgroup or its file cannot be read. */
struct ipro_cgroup_limits {
    int version; /* of the memory controller; 0 if it is not known */
    double cpus;
    double memory_bytes;
    double memory_left_bytes; /* page cache that the kernel can drop counts as left */
    double tasks;             /* processes and threads */
};

struct ipro_cgroup_limits ipro_cgroup_limits(void);

struct ipro_memory_room {
    double bytes;        /* INFINITY if nothing is known */
    const char *because; /* what sets it, to follow "only 2 GB", as in "are free" */
};

/* What each of so many processes can still allocate and touch: the least that free memory and the cgroup leave for all
 * of them, and ulimit for one. */
struct ipro_memory_room ipro_memory_room(size_t processes);

#endif
