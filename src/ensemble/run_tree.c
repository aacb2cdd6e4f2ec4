/* SPDX-License-Identifier: MIT */
#include "ensemble/run_tree.h"

#include "base/forest.h"
#include "profile/call_tree.h"
#include "profile/imported.h"
#include "profile/kernel_results.h"
#include "profile/metric_names.h"

#include <math.h>
#include <string.h>

static const char region_time[] = "region_time", region_self_time[] = "region_self_time";

struct building {
    struct ipro_run_tree *tree;
    const struct ipro_profile *profile;
    bool uses_regions;
    ipro_id *node_of; /* by stack or by region */
    bool *has_children;
};

static ipro_id add_node(struct ipro_run_tree *tree, ipro_id parent, const char *name)
{
    return IPRO_SET_ADD(tree->nodes, parent, tree->nodes.items[parent].depth + 1, name ? name : "");
}

static ipro_id place_of(const struct building *building, const struct ipro_value *value)
{
    const struct ipro_context *context = &building->profile->contexts.items[value->context];
    return building->uses_regions ? context->region : context->stack;
}

static bool lies_only_in_regions(const struct ipro_profile *profile, ipro_id metric)
{
    bool has_region = false;
    for (size_t i = 0; i < profile->values.count && profile->regions.count > 1; i++) {
        const struct ipro_context *context = &profile->contexts.items[profile->values.items[i].context];
        if (profile->values.items[i].metric == metric && context->stack)
            return false;
        has_region |= profile->values.items[i].metric == metric && context->region;
    }
    return has_region;
}

/* A stack is there if it has one of the metrics. A region, also one of an imported tree, is there if it has any. */
static void add_nodes(struct building *building, const ipro_id *metrics)
{
    const struct ipro_profile *profile = building->profile;
    size_t count = building->uses_regions ? profile->regions.count : profile->stacks.count;
    bool *is_there = ipro_alloc(count, sizeof *is_there), *counts = ipro_alloc(profile->metrics.count, sizeof *counts);
    memset(counts, building->uses_regions || ipro_profile_stacks_are(profile, IPRO_STACKS_ARE_REGIONS),
           profile->metrics.count);
    for (size_t i = 0; i < building->tree->metric_count; i++)
        counts[metrics[i]] = true;
    for (size_t i = 0; i < profile->values.count; i++)
        is_there[place_of(building, &profile->values.items[i])] |= counts[profile->values.items[i].metric];
    for (size_t id = count; id-- > 1;)
        is_there[building->uses_regions ? profile->regions.items[id].parent : profile->stacks.items[id].parent] |=
            is_there[id];

    ipro_id *node_of = building->node_of = ipro_alloc(count, sizeof *node_of);
    building->has_children = ipro_alloc(count, sizeof(bool));
    for (ipro_id id = 1; id < count; id++) {
        if (!is_there[id])
            continue;
        ipro_id parent =
            node_of[building->uses_regions ? profile->regions.items[id].parent : profile->stacks.items[id].parent];
        node_of[id] =
            add_node(building->tree, parent,
                     building->uses_regions ? profile->regions.items[id].name
                                            : profile->functions.items[ipro_stack_function(profile, id)].name);
        building->has_children[parent] = true;
    }
    free(counts);
    free(is_there);
}

static void add_up(const struct building *building, ipro_id metric, struct ipro_figure *figures)
{
    const struct ipro_profile *profile = building->profile;
    for (size_t i = 0; i < profile->values.count; i++)
        if (profile->values.items[i].metric == metric)
            figures[building->node_of[place_of(building, &profile->values.items[i])]].self +=
                profile->values.items[i].value;
    for (size_t node = building->tree->nodes.count; node-- > 0;) {
        figures[node].total += figures[node].self;
        if (node > 0)
            figures[building->tree->nodes.items[node].parent].total += figures[node].total;
    }
    /* Caliper also records the time before and after the outermost region. */
    if (building->tree->nodes.count > 1 && ipro_profile_stacks_are(profile, IPRO_STACKS_ARE_REGIONS))
        figures[0] = (struct ipro_figure){0, figures[0].total - figures[0].self};
}

/* A least, largest or mean value is never added to another, so it is both self and total only at a leaf. */
static void take_as_measured(const struct building *building, ipro_id id, struct ipro_figure *figures)
{
    const struct ipro_profile *profile = building->profile;
    const struct ipro_metric *metric = &profile->metrics.items[id];
    struct ipro_tally *tallies = ipro_alloc(building->tree->nodes.count, sizeof *tallies);
    for (size_t i = 0; i < profile->values.count; i++)
        if (profile->values.items[i].metric == id)
            ipro_tally_add(&tallies[building->node_of[place_of(building, &profile->values.items[i])]], metric,
                           profile->values.items[i].value);
    for (size_t node = 1; node < building->tree->nodes.count; node++) {
        double value = tallies[node].count > 0 ? tallies[node].value : NAN;
        bool is_leaf = !building->has_children[node];
        figures[node] = (struct ipro_figure){metric->inclusive <= 0 || is_leaf ? value : NAN,
                                             metric->inclusive > 0 || is_leaf ? value : NAN};
    }
    figures[0] = (struct ipro_figure){NAN, NAN};
    free(tallies);
}

/* A region's time is measured, and is not the sum of those inside it: they may be on other threads. */
static void take_region_times(const struct building *building, ipro_id metric, struct ipro_figure *figures)
{
    const struct ipro_profile *profile = building->profile;
    ipro_id self = ipro_profile_find_metric(profile, region_self_time);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        struct ipro_figure *figure = &figures[building->node_of[place_of(building, value)]];
        figure->self += value->metric == self ? value->value : 0;
        figure->total += value->metric == metric ? value->value : 0;
    }
    for (size_t node = 1; node < building->tree->nodes.count; node++)
        figures[0].total += building->tree->nodes.items[node].parent ? 0 : figures[node].total;
}

static void add_metric(const struct building *building, ipro_id id, struct ipro_run_metric *added)
{
    if (!id)
        return;
    added->metric = &building->profile->metrics.items[id];
    added->figures = ipro_alloc(building->tree->nodes.count, sizeof *added->figures);
    bool is_region_time = building->uses_regions && strcmp(added->metric->name, region_time) == 0;
    added->adds_up = is_region_time || ipro_metric_adds_up(added->metric);
    (is_region_time ? take_region_times : added->adds_up ? add_up : take_as_measured)(building, id, added->figures);
}

/* Where stacks are only estimated from arcs, the arcs have each function's exact total. */
static void take_totals_from_arcs(const struct ipro_run_tree *functions, const struct ipro_profile *profile,
                                  const struct ipro_run_metric *metric)
{
    for (int pass = 0; metric->figures && pass < 2; pass++) {
        for (size_t id = 1; id < profile->edges.count; id++) {
            const struct ipro_edge *edge = &profile->edges.items[id];
            ipro_id node = IPRO_SET_FIND(functions->nodes, 0, 1, profile->functions.items[edge->caller].name);
            if (node && !edge->callee && &profile->metrics.items[edge->metric] == metric->metric)
                metric->figures[node].total = pass == 0 ? 0 : metric->figures[node].total + edge->value;
        }
    }
}

/* The least or largest of a function's nodes is one of its own, but the mean of their means is nothing. */
static double combine(const struct ipro_run_metric *metric, double known, double more)
{
    const char *how = metric->metric->combine;
    if (metric->adds_up)
        return known + more;
    return isnan(known + more)       ? NAN
           : strcmp(how, "min") == 0 ? fmin(known, more)
           : strcmp(how, "max") == 0 ? fmax(known, more)
                                     : NAN;
}

static void merge_into_functions(struct ipro_run_tree *tree, const struct ipro_profile *profile)
{
    struct ipro_run_tree paths = *tree;
    struct ipro_forest forest = ipro_forest_arrange(&paths.nodes.set, NULL, NULL);
    uint32_t *counted_until = ipro_alloc(paths.nodes.count, sizeof *counted_until); /* so recursion counts once */
    IPRO_SET_INIT(tree->nodes, name);
    for (size_t i = 0; i < tree->metric_count; i++)
        tree->metrics[i].figures =
            tree->metrics[i].metric ? ipro_alloc(paths.nodes.count, sizeof(struct ipro_figure)) : NULL;
    for (uint32_t position = 0; position < paths.nodes.count; position++) {
        ipro_id path = forest.order[position], node = path ? add_node(tree, 0, paths.nodes.items[path].name) : 0;
        bool is_new = counted_until[node] == 0, is_outermost = position >= counted_until[node];
        for (size_t i = 0; i < tree->metric_count; i++) {
            if (!tree->metrics[i].figures)
                continue;
            struct ipro_figure *sum = &tree->metrics[i].figures[node], more = paths.metrics[i].figures[path];
            sum->self = is_new ? more.self : combine(&tree->metrics[i], sum->self, more.self);
            if (is_outermost)
                sum->total = is_new ? more.total : combine(&tree->metrics[i], sum->total, more.total);
        }
        counted_until[node] = is_outermost ? position + forest.size[path] : counted_until[node];
    }
    for (size_t i = 0; i < tree->metric_count && ipro_profile_stacks_are(profile, IPRO_STACKS_ARE_ESTIMATED); i++)
        take_totals_from_arcs(tree, profile, &tree->metrics[i]);
    tree->is_of_functions = true;
    free(counted_until);
    ipro_forest_free(&forest);
    ipro_run_tree_free(&paths);
}

void ipro_run_tree_build(struct ipro_run_tree *tree, const struct ipro_profile *profile, enum ipro_node_kind kind,
                         const char *const *metric_names, size_t count)
{
    ipro_id metrics[IPRO_MAX_ENSEMBLE_METRICS] = {0};
    bool wants_regions = kind == IPRO_BY_REGION;
    for (size_t i = 1; i < count && !metric_names[0]; i++)
        wants_regions |= lies_only_in_regions(profile, ipro_metric_called_with_side(profile, metric_names[i], 0));
    wants_regions &= !ipro_profile_stacks_are(profile, IPRO_STACKS_ARE_REGIONS);
    for (size_t i = 0; i < count; i++)
        metrics[i] = i > 0 ? ipro_metric_called_with_side(profile, metric_names[i], metrics[0])
                     : metric_names[i]
                         ? ipro_metric_called(profile, metric_names[i],
                                              wants_regions ? ipro_profile_find_metric(profile, region_time) : 0)
                     : wants_regions || ipro_profile_text(profile, IPRO_KEY_RECORDED_BY)
                         ? ipro_profile_find_metric(profile, region_time)
                         : profile->metrics.count > 1;
    struct building building = {tree, profile, wants_regions || lies_only_in_regions(profile, metrics[0]), NULL, NULL};
    *tree = (struct ipro_run_tree){.metric_count = count};
    IPRO_SET_INIT(tree->nodes, name);
    add_nodes(&building, metrics);
    for (size_t i = 0; i < count; i++)
        add_metric(&building, metrics[i], &tree->metrics[i]);
    bool is_summed = tree->metrics[0].adds_up && !ipro_profile_is_of_kernels(profile); /* variants stay apart */
    if (kind == IPRO_BY_FUNCTION || (kind == IPRO_BY_FUNCTION_IF_SUMMED && is_summed))
        merge_into_functions(tree, profile);
    free(building.node_of);
    free(building.has_children);
}

void ipro_run_tree_free(struct ipro_run_tree *tree)
{
    for (size_t i = 0; i < tree->metric_count; i++)
        free(tree->metrics[i].figures);
    ipro_set_free(&tree->nodes.set);
}
