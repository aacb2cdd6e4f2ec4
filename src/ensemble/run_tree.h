/* SPDX-License-Identifier: MIT */
/* One profile, cut down to what an ensemble keeps of it. Its texts are the profile's. */
#ifndef IPRO_ENSEMBLE_RUN_TREE_H
#define IPRO_ENSEMBLE_RUN_TREE_H

#include "ensemble/ensemble.h"

enum ipro_node_kind {
    IPRO_BY_PATH,
    IPRO_BY_FUNCTION,
    IPRO_BY_REGION,
    IPRO_BY_FUNCTION_IF_SUMMED, /* and by path for a metric that does not add up */
};

struct ipro_run_tree {
    IPRO_SET(struct ipro_ensemble_node) nodes;
    struct ipro_run_metric {
        const struct ipro_metric *metric; /* NULL if the profile lacks it */
        bool adds_up;
        struct ipro_figure *figures; /* by node */
    } metrics[IPRO_MAX_ENSEMBLE_METRICS];
    size_t metric_count;
    bool is_of_functions;
};

/* The first name may be NULL, for the main metric. Paths are those of regions if that metric has no stacks. */
void ipro_run_tree_build(struct ipro_run_tree *tree, const struct ipro_profile *profile, enum ipro_node_kind kind,
                         const char *const *metric_names, size_t count);
void ipro_run_tree_free(struct ipro_run_tree *tree);

#endif
