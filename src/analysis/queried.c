/* SPDX-License-Identifier: MIT */
#include "analysis/queried.h"

#include "analysis/cost_table.h"
#include "base/units.h"
#include "profile/imported.h"
#include "profile/metric_names.h"
#include "profile/squash.h"

#include <math.h>
#include <string.h>

/* A node is a region, or a path of functions and so may have several stacks. */
struct tree {
    const struct ipro_profile *profile;
    bool is_of_regions;
    IPRO_VECTOR(struct ipro_query_node) nodes;
    ipro_id *node_of; /* by stack; in a tree of regions, only where the stacks are those too */
    bool *has_children;
    double **values; /* by attribute and node */
};

static ipro_id node_of_value(const struct tree *tree, const struct ipro_value *value)
{
    const struct ipro_context *context = &tree->profile->contexts.items[value->context];
    return tree->is_of_regions && context->region ? context->region : tree->node_of[context->stack];
}

static void add_regions(struct tree *tree)
{
    const struct ipro_profile *profile = tree->profile;
    bool are_stacks_too = ipro_profile_stacks_are(profile, IPRO_STACKS_ARE_REGIONS);
    for (ipro_id stack = 1; are_stacks_too && stack < profile->stacks.count; stack++)
        tree->node_of[stack] =
            IPRO_SET_FIND(profile->regions, profile->functions.items[ipro_stack_function(profile, stack)].name,
                          tree->node_of[profile->stacks.items[stack].parent]);
    for (ipro_id id = 1; id < profile->regions.count; id++)
        IPRO_PUSH(tree->nodes, {profile->regions.items[id].parent, 0, profile->regions.items[id].name, NULL});
}

static void add_paths(struct tree *tree)
{
    const struct ipro_profile *profile = tree->profile;
    IPRO_SET(struct ipro_call) calls;
    IPRO_SET_INIT(calls, function);
    for (ipro_id stack = 1; stack < profile->stacks.count; stack++) {
        ipro_id parent = tree->node_of[profile->stacks.items[stack].parent];
        ipro_id function = ipro_stack_function(profile, stack);
        if ((tree->node_of[stack] = IPRO_SET_ADD(calls, .parent = parent, .function = function)) == tree->nodes.count)
            IPRO_PUSH(tree->nodes,
                      {parent, 0, profile->functions.items[function].name, ipro_module_name(profile, function)});
    }
    ipro_set_free(&calls.set);
}

static void build_tree(struct tree *tree)
{
    IPRO_PUSH(tree->nodes, {0});
    tree->node_of = ipro_alloc(tree->profile->stacks.count, sizeof *tree->node_of);
    (tree->is_of_regions ? add_regions : add_paths)(tree);
    for (size_t i = 0; i < tree->profile->values.count; i++)
        tree->nodes.items[node_of_value(tree, &tree->profile->values.items[i])].runs = 1;
    tree->has_children = ipro_alloc(tree->nodes.count, sizeof(bool));
    for (size_t id = tree->nodes.count; id-- > 1;) {
        const struct ipro_query_node *node = &tree->nodes.items[id];
        tree->nodes.items[node->parent].runs |= node->runs;
        tree->has_children[node->parent] |= node->runs > 0;
    }
}

/* As the view tree has them. */
static double *values_of(const struct tree *tree, ipro_id id, bool wants_total)
{
    const struct ipro_profile *profile = tree->profile;
    ipro_id region_self = ipro_profile_find_metric(profile, "region_self_time");
    if (!wants_total && region_self && id == ipro_profile_find_metric(profile, "region_time"))
        id = region_self;
    const struct ipro_metric *metric = &profile->metrics.items[id];
    struct ipro_tally *tallies = ipro_alloc(tree->nodes.count, sizeof *tallies);
    double *values = ipro_alloc(tree->nodes.count, sizeof *values);
    for (size_t i = 0; i < profile->values.count; i++)
        if (profile->values.items[i].metric == id)
            ipro_tally_add(&tallies[node_of_value(tree, &profile->values.items[i])], metric,
                           profile->values.items[i].value);
    bool adds_up = ipro_metric_adds_up(metric), is_measured = wants_total == (metric->inclusive > 0);
    for (size_t node = tree->nodes.count; node-- > 1;) {
        bool is_known = adds_up || (tallies[node].count > 0 && (is_measured || !tree->has_children[node]));
        values[node] = is_known ? values[node] + tallies[node].value : NAN;
        values[tree->nodes.items[node].parent] += adds_up && wants_total ? values[node] : 0;
    }
    free(tallies);
    return values;
}

static void find_attributes(struct tree *tree, struct ipro_query *query, ipro_id shown)
{
    const struct ipro_profile *profile = tree->profile;
    tree->values = ipro_alloc(query->attributes.count, sizeof *tree->values);
    for (size_t i = 0; i < query->attributes.count; i++) {
        const char *name = query->attributes.items[i].name;
        if (query->attributes.items[i].kind != IPRO_METRIC_ATTRIBUTE)
            continue;
        ipro_id id = ipro_metric_called_with_side(profile, name, shown);
        if (id) {
            bool is_inclusive = ipro_metric_came_inclusive(&profile->metrics.items[id]);
            tree->values[i] = values_of(tree, id, ipro_name_means_total(name, is_inclusive));
            continue;
        }
        struct ipro_guess guess = {.typed = name};
        ipro_guess_metric(&guess, profile);
        ipro_guess_consider(&guess, "module");
        ipro_query_miss(query, i, &guess, "the profile has no");
    }
}

static double value_at(const void *context, size_t attribute, ipro_id node, size_t nth_run)
{
    (void)nth_run;
    return ((const struct tree *)context)->values[attribute][node];
}

static void keep_matches(struct ipro_selection *selection, struct ipro_profile *profile, const struct tree *tree,
                         const bool *is_kept)
{
    size_t kept = 0, all = 0;
    for (size_t node = 1; node < tree->nodes.count; node++) {
        kept += is_kept[node];
        all += tree->nodes.items[node].runs;
    }
    const struct ipro_metric *shown = &profile->metrics.items[selection->metric];
    bool has_new_totals = kept > 0 && ipro_metric_adds_up(shown) && !ipro_metric_came_inclusive(shown);
    ipro_profile_note(profile, "query", "The query keeps %s of %s%s.", ipro_show_count((double)kept).text,
                      ipro_show_counted((double)all, "path", "paths").text,
                      tree->is_of_regions ? " of regions"
                      : all == 0          ? "; --by-region turns regions into paths"
                      : has_new_totals    ? ", and totals count only those"
                                          : "");
    if (tree->is_of_regions) {
        for (size_t region = 1; region < tree->nodes.count; region++)
            selection->region_is_shown[region] &= is_kept[region];
        return;
    }
    bool *stack_is_kept = ipro_alloc(profile->stacks.count, sizeof *stack_is_kept);
    for (size_t stack = 1; stack < profile->stacks.count; stack++)
        stack_is_kept[stack] = is_kept[tree->node_of[stack]];
    ipro_profile_squash(profile, stack_is_kept, selection->metric);
    free(stack_is_kept);
}

bool ipro_select_by_query(struct ipro_selection *selection, struct ipro_profile *profile, struct ipro_query *query,
                          bool takes_regions)
{
    struct tree tree = {.profile = profile, .is_of_regions = takes_regions};
    build_tree(&tree);
    find_attributes(&tree, query, takes_regions ? ipro_profile_find_metric(profile, "region_time") : selection->metric);
    if (ipro_query_check_types(query)) {
        bool *is_kept = ipro_query_match(
            query, &(struct ipro_query_tree){tree.nodes.items, tree.nodes.count, 1, false, value_at, &tree});
        keep_matches(selection, profile, &tree, is_kept);
        free(is_kept);
    }
    for (size_t i = 0; i < query->attributes.count; i++)
        free(tree.values[i]);
    free(tree.values);
    free(tree.has_children);
    free(tree.node_of);
    free(tree.nodes.items);
    return !query->scanner.has_failed;
}
