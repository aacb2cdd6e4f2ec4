/* SPDX-License-Identifier: MIT */
/* STREAM's three arrays, and the team that works on them. Each member has whole pages of each, and touches them first.
 */
#ifndef IPRO_KERNELS_ARRAYS_H
#define IPRO_KERNELS_ARRAYS_H

#include "kernels/team.h"

enum { IPRO_A, IPRO_B, IPRO_C, IPRO_ARRAYS, IPRO_ANY_NODE = -1 };

struct ipro_arrays_plan {
    const struct ipro_cpu *cpus;
    size_t threads;
    size_t elements; /* of each array */
    bool wants_huge_pages;
    int node;
};

struct ipro_arrays {
    const struct ipro_rig *rig;
    struct ipro_arrays_plan plan; /* `elements` may be lowered afterwards */
    struct ipro_team *team;
    struct ipro_area area;
    size_t part_stride;
    size_t array_stride;
};

/* By STREAM's rule: each array four times the last-level caches, and a million elements at least. */
size_t ipro_elements_by_rule(const struct ipro_rig *rig);

/* Close them in any case. */
int ipro_arrays_open(struct ipro_arrays *arrays, const struct ipro_rig *rig, struct ipro_arrays_plan plan,
                     struct ipro_error *error);
void ipro_arrays_close(struct ipro_arrays *arrays);

void ipro_arrays_fill(struct ipro_arrays *arrays, const double values[IPRO_ARRAYS]);
/* The largest error of any element on any rank, relative to what is expected. */
double ipro_arrays_error(struct ipro_arrays *arrays, const double expected[IPRO_ARRAYS]);

/* Runs a loop on the arrays that STREAM gives that kernel, and gives the seconds for all ranks and one repeat. */
double ipro_arrays_time(struct ipro_arrays *arrays, ipro_stream_loop *loop, int kernel, size_t repeats);
/* The best of a few tries, each long enough for the clock. */
double ipro_arrays_best_bytes_per_s(struct ipro_arrays *arrays, ipro_stream_loop *loop, int kernel, int tries);
/* As STREAM counts them. */
double ipro_bytes_of_an_element(int kernel);

#endif
