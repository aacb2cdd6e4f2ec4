/* SPDX-License-Identifier: MIT */
/* A query over call paths in Hatchet's string syntax, which docs/query.md describes, and matching it to any tree. */
#ifndef IPRO_QUERY_QUERY_H
#define IPRO_QUERY_QUERY_H

#include "base/set.h"
#include "base/text.h"
#include "query/pattern.h"
#include "query/scanner.h"

enum ipro_attribute_kind { IPRO_NAME_ATTRIBUTE, IPRO_DEPTH_ATTRIBUTE, IPRO_MODULE_ATTRIBUTE, IPRO_METRIC_ATTRIBUTE };

struct ipro_attribute {
    const char *name;
    const char *at; /* where it is first named */
    enum ipro_attribute_kind kind;
    bool is_missing;
};

enum ipro_test {
    IPRO_IS_LEAF,
    IPRO_IS_NONE,
    IPRO_TEXT_IS, /* the first for texts */
    IPRO_TEXT_STARTS,
    IPRO_TEXT_ENDS,
    IPRO_TEXT_CONTAINS,
    IPRO_TEXT_MATCHES,
    IPRO_IS_EQUAL, /* the first for numbers */
    IPRO_IS_BELOW,
    IPRO_IS_AT_MOST,
    IPRO_IS_ABOVE,
    IPRO_IS_AT_LEAST,
    IPRO_IS_NAN,
    IPRO_IS_INF,
};

struct ipro_query_condition {
    size_t step;
    size_t attribute; /* none with IPRO_IS_LEAF */
    enum ipro_test test;
    const char *at; /* of the test */
    const char *text;
    struct ipro_pattern *pattern;
    double number;
    bool follows_or;  /* AND binds more tightly */
    bool is_opposite; /* IS NOT, which is said of each run */
    bool is_negated;  /* NOT, which is said of the answer for all runs */
};

struct ipro_query_step {
    const char *variable; /* may be NULL */
    size_t least;         /* nodes */
    bool takes_more;
};

enum ipro_set_operation { IPRO_UNION, IPRO_INTERSECTION, IPRO_EITHER_BUT_NOT_BOTH };

struct ipro_path_query {
    enum ipro_set_operation operation; /* with the nodes of those before it */
    IPRO_VECTOR(struct ipro_query_step) steps;
    IPRO_VECTOR(struct ipro_query_condition) conditions;
};

struct ipro_query {
    struct ipro_scanner scanner; /* has the errors and warnings; its text is NULL while there is no query */
    IPRO_VECTOR(struct ipro_attribute) attributes;
    IPRO_VECTOR(struct ipro_path_query) paths;
};

/* `text` must outlive it. Free it even after a failure. */
bool ipro_query_parse(struct ipro_query *query, const char *text);
void ipro_query_free(struct ipro_query *query);

/* Warns, and makes its conditions false. `guess` has been offered the metrics; `owner` is as in "no run has". */
void ipro_query_miss(struct ipro_query *query, size_t attribute, struct ipro_guess *guess, const char *owner);
/* Once it is known what is missing: fails if a text is tested as a number, or a number as a text. */
bool ipro_query_check_types(struct ipro_query *query);

struct ipro_query_node {
    ipro_id parent; /* below its own id */
    size_t runs;    /* that have it; with none, it and those below it are not in the tree */
    const char *name;
    const char *module; /* may be NULL */
};

struct ipro_query_tree {
    const struct ipro_query_node *nodes; /* node 0 is above the roots */
    size_t node_count;
    size_t run_count;
    bool takes_any_run;
    /* A metric in one of the node's runs, or NAN. */
    double (*value)(const void *context, size_t attribute, ipro_id node, size_t nth_run);
    const void *context;
};

/* By node, whether it lies on a matching path. Warns if none does. The caller frees it. */
bool *ipro_query_match(struct ipro_query *query, const struct ipro_query_tree *tree);

#endif
