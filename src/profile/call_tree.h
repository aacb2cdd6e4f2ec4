/* SPDX-License-Identifier: MIT */
/* One metric laid over the stacks, and the stacks merged into a tree of functions. */
#ifndef IPRO_PROFILE_CALL_TREE_H
#define IPRO_PROFILE_CALL_TREE_H

#include "base/forest.h"
#include "profile/profile.h"

/* An amount of a metric, and the number of samples behind it. */
struct ipro_cost {
    double value;
    double samples;
};

struct ipro_costs {
    struct ipro_cost self;
    struct ipro_cost total;
};

static inline void ipro_cost_add(struct ipro_cost *sum, struct ipro_cost cost)
{
    sum->value += cost.value;
    sum->samples += cost.samples;
}

/* Indexed by stack, summed over locations and regions. Entry 0's total is the whole. A metric that does not add up
 * gives zeros. The caller frees it. */
struct ipro_costs *ipro_stack_costs(const struct ipro_profile *profile, ipro_id metric);
/* Whether each stack, or one below it, costs anything; for the metric 0, whether it has any value at all. */
bool *ipro_stacks_with_values(const struct ipro_profile *profile, ipro_id metric);

struct ipro_call {
    ipro_id parent;
    ipro_id function; /* key */
    struct ipro_costs costs;
};

struct ipro_call_tree {
    IPRO_SET(struct ipro_call) calls;
    struct ipro_forest forest; /* the dearest child first */
};

/* Only stacks that cost something are in it, unless they are an imported tree of regions. */
void ipro_call_tree_build(struct ipro_call_tree *tree, const struct ipro_profile *profile, ipro_id metric);
void ipro_call_tree_free(struct ipro_call_tree *tree);

#endif
