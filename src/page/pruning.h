/* SPDX-License-Identifier: MIT */
/* Cuts a tree down to its heaviest nodes. What is cut below a node becomes one child of it, so no total changes. */
#ifndef IPRO_PAGE_PRUNING_H
#define IPRO_PAGE_PRUNING_H

#include "base/set.h"

enum { IPRO_PRUNED_ITEM = 0 };

struct ipro_branch {
    ipro_id parent;
    ipro_id item; /* key */
};

/* Node 0 is the root, and is always kept. */
typedef IPRO_SET(struct ipro_branch) ipro_branches;

struct ipro_ranked_tree {
    ipro_branches nodes;
    uint32_t *ranks; /* from 1, for the heaviest; UINT32_MAX for a node that weighs nothing */
    size_t weighty_count;
};

/* No node may weigh more than its parent. */
void ipro_rank_nodes(struct ipro_ranked_tree *tree, const double *weights);
/* Adds the `limit` heaviest nodes to `pruned`, which may hold the result of another limit. Gives for each node of
 * `tree` the one that now holds its cost; the caller frees that. */
ipro_id *ipro_prune(const struct ipro_ranked_tree *tree, size_t limit, ipro_branches *pruned);
void ipro_ranked_tree_free(struct ipro_ranked_tree *tree);

#endif
