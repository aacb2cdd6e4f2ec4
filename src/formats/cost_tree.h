/* SPDX-License-Identifier: MIT */
/* What the writers share: one tree in which every value of a profile has a node, so that no total loses a part.
 * A value lies at its stack, or without one at the path of its region, or else at IPRO_MARK_NO_STACK. */
#ifndef IPRO_FORMATS_COST_TREE_H
#define IPRO_FORMATS_COST_TREE_H

#include "base/error.h"
#include "base/forest.h"
#include "profile/imported.h"

#define IPRO_MARK_NO_STACK "[no stack]"

/* What keeps two children of a node apart. */
enum ipro_grain {
    IPRO_GRAIN_FRAME,
    IPRO_GRAIN_FUNCTION,
    IPRO_GRAIN_NAME,
    IPRO_GRAIN_REGION, /* stacks are ignored, and a value outside all regions lies at node 0 */
};

/* A function, a region or a mark. Its texts are printable, and NULL where not known. */
struct ipro_label {
    const char *name;
    ipro_id function;
    uint32_t is_region; /* key */
    const char *module;
    const char *file;
    int64_t line; /* 0 if not known */
};

struct ipro_cost_node {
    ipro_id parent;
    ipro_id label;
    ipro_id frame; /* key; 0 but for IPRO_GRAIN_FRAME */
};

/* Of a metric's finite values. */
struct ipro_metric_survey {
    bool has_values;
    bool has_stacks;
    bool has_regions;
    bool has_fractions;
    double negative;  /* the sum of those below 0 */
    double magnitude; /* the sum of the absolute values */
};

struct ipro_cost_tree {
    const struct ipro_profile *profile;
    struct ipro_strings strings;
    IPRO_SET(struct ipro_label) labels;
    IPRO_SET(struct ipro_cost_node) nodes;
    struct ipro_forest forest;
    ipro_id *node_of_context;
    struct ipro_metric_survey *surveys;    /* by metric */
    IPRO_VECTOR(struct ipro_value) values; /* the finite ones, by metric, then in pre-order, then by location */
    size_t *first_value;                   /* by metric, with one more for the end */
};

void ipro_cost_tree_build(struct ipro_cost_tree *tree, const struct ipro_profile *profile, enum ipro_grain grain);
void ipro_cost_tree_free(struct ipro_cost_tree *tree);

#define IPRO_FOR_EACH_VALUE(value, tree, metric) \
    for (const struct ipro_value *(value) = (tree)->values.items + (tree)->first_value[metric]; \
         (value) < (tree)->values.items + (tree)->first_value[(metric) + 1]; (value)++)

/* A printable copy that lives as long as the tree. NULL gives NULL. */
const char *ipro_cost_tree_text(struct ipro_cost_tree *tree, const char *text);
ipro_id ipro_cost_tree_function_label(struct ipro_cost_tree *tree, ipro_id function);

typedef IPRO_VECTOR(ipro_id) ipro_metric_list;

/* What a format can hold besides sums of exclusive values that are never negative. */
enum { IPRO_HOLDS_NEGATIVES = 1, IPRO_HOLDS_INCLUSIVE = 2, IPRO_HOLDS_EXTREMES = 4, IPRO_HOLDS_MEANS = 8 };

/* The metrics with values that the format holds. `wanted` comes first, unless it is 0; if it cannot be written, that
 * is an error. The caller frees the list. */
int ipro_choose_metrics(ipro_metric_list *chosen, const struct ipro_cost_tree *tree, ipro_id wanted, const char *format,
                        unsigned holds, struct ipro_error *error);
/* A sentence that names the metrics with values that are not in `written`; NULL if there are none. */
const char *ipro_describe_left_out(struct ipro_cost_tree *tree, const ipro_metric_list *written);
/* A printable text or number. */
const char *ipro_describe_fact(struct ipro_cost_tree *tree, const struct ipro_metadata *fact);

/* A short text that reads back as the same number. */
struct ipro_number_text {
    char text[32];
};
struct ipro_number_text ipro_show_exactly(double number);

#endif
