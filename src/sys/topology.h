/* SPDX-License-Identifier: MIT */
/* The processors, caches and memory nodes that this process may use, from hwloc. */
#ifndef IPRO_SYS_TOPOLOGY_H
#define IPRO_SYS_TOPOLOGY_H

#include "base/error.h"

#include <stdbool.h>

enum { IPRO_MOST_CACHE_LEVELS = 5 };

/* A hardware thread. */
struct ipro_cpu {
    int number; /* the kernel's */
    int core;   /* the same for the threads of one core */
    int node;   /* the kernel's number of the nearest memory */
    struct {
        int instance;                 /* the same for all that share it */
        double bytes;                 /* 0 if there is no such level, or its size is not known */
    } caches[IPRO_MOST_CACHE_LEVELS]; /* for data; L1 comes first */
};

struct ipro_topology {
    /* Those of the affinity mask, in the order in which to give them threads: one of each core before any second one,
     * taking memory nodes in turn, and within those the last-level caches. */
    IPRO_VECTOR(struct ipro_cpu) cpus;
    size_t cores;           /* among them */
    IPRO_VECTOR(int) nodes; /* that have memory for this process, with or without processors */
    size_t cache_levels;
    double last_cache_bytes;      /* all last-level caches of the machine together; 0 if they are not known */
    struct hwloc_topology *hwloc; /* the whole machine, with what this process may not use */
};

/* `environ` is another array meanwhile, so no other thread may use the environment. After a failure there is nothing
 * to free, and freeing does no harm. */
int ipro_topology_load(struct ipro_topology *topology, struct ipro_error *error);
void ipro_topology_free(struct ipro_topology *topology);

/* What these processors have together at a level, 0 being L1. A shared cache counts once. */
double ipro_cache_bytes_of(const struct ipro_cpu *cpus, size_t count, size_t level);

/* Pages of the area that are touched from now on come from that node. */
int ipro_topology_bind_memory(const struct ipro_topology *topology, void *area, size_t bytes, int node,
                              struct ipro_error *error);

#endif
