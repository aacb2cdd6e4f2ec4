/* SPDX-License-Identifier: MIT */
#include "formats/cost_tree.h"

#include "base/text.h"
#include "profile/regions.h"

#include <math.h>
#include <string.h>

/* Self costs that were made from inclusive ones can be this far below 0, and count as 0. */
static const double subtraction_noise = 1e-12;

const char *ipro_cost_tree_text(struct ipro_cost_tree *tree, const char *text)
{
    return text ? ipro_intern_owned(&tree->strings, ipro_text_printable(text)) : NULL;
}

/* Several formats cannot tell a blank name from none. */
static const char *visible_name(struct ipro_cost_tree *tree, const char *name)
{
    return ipro_cost_tree_text(tree, name[strspn(name, " ")] ? name : "[unnamed]");
}

static struct ipro_label function_label(struct ipro_cost_tree *tree, ipro_id id)
{
    const struct ipro_profile *profile = tree->profile;
    const struct ipro_function *function = &profile->functions.items[id];
    const char *module = profile->modules.items[function->module].name;
    bool is_region = module && strcmp(module, IPRO_REGION_MODULE) == 0;
    return (struct ipro_label){.name = visible_name(tree, function->name),
                               .function = is_region ? 0 : id,
                               .is_region = is_region,
                               .module = ipro_cost_tree_text(tree, module),
                               .file = ipro_cost_tree_text(tree, profile->files.items[function->file].name),
                               .line = function->line > 0 ? function->line : 0};
}

ipro_id ipro_cost_tree_function_label(struct ipro_cost_tree *tree, ipro_id function)
{
    struct ipro_label label = function_label(tree, function);
    return ipro_set_add(&tree->labels.set, &label);
}

static ipro_id add_label(struct ipro_cost_tree *tree, enum ipro_grain grain, struct ipro_label label)
{
    if (grain == IPRO_GRAIN_NAME)
        label = (struct ipro_label){.name = label.name};
    return ipro_set_add(&tree->labels.set, &label);
}

/* Each array has an entry other than 0 where a node is needed, and gets that node. */
static void add_stacks(struct ipro_cost_tree *tree, enum ipro_grain grain, ipro_id *node_of)
{
    const struct ipro_profile *profile = tree->profile;
    ipro_id *label_of = ipro_alloc(profile->functions.count, sizeof *label_of);
    for (size_t id = profile->stacks.count; id-- > 1;)
        node_of[profile->stacks.items[id].parent] |= node_of[id];
    node_of[0] = 0;
    for (ipro_id id = 1; id < profile->stacks.count; id++) {
        const struct ipro_stack *stack = &profile->stacks.items[id];
        ipro_id function = ipro_stack_function(profile, id);
        if (!node_of[id])
            continue;
        if (!label_of[function])
            label_of[function] = add_label(tree, grain, function_label(tree, function));
        node_of[id] = IPRO_SET_ADD(tree->nodes, node_of[stack->parent], label_of[function],
                                   grain == IPRO_GRAIN_FRAME ? stack->frame : 0);
    }
    free(label_of);
}

static void add_regions(struct ipro_cost_tree *tree, enum ipro_grain grain, ipro_id *node_of)
{
    const struct ipro_profile *profile = tree->profile;
    for (size_t id = profile->regions.count; id-- > 1;)
        node_of[profile->regions.items[id].parent] |= node_of[id];
    node_of[0] = 0;
    for (ipro_id id = 1; id < profile->regions.count; id++) {
        const struct ipro_region *region = &profile->regions.items[id];
        if (!node_of[id])
            continue;
        struct ipro_label label = {visible_name(tree, region->name), .is_region = true, .module = IPRO_REGION_MODULE};
        node_of[id] = IPRO_SET_ADD(tree->nodes, node_of[region->parent], add_label(tree, grain, label), 0);
    }
}

static void add_nodes(struct ipro_cost_tree *tree, enum ipro_grain grain)
{
    const struct ipro_profile *profile = tree->profile;
    ipro_id *of_stack = ipro_alloc(profile->stacks.count, sizeof *of_stack);
    ipro_id *of_region = ipro_alloc(profile->regions.count, sizeof *of_region);
    for (size_t i = 0; i < tree->values.count; i++) {
        struct ipro_context context = profile->contexts.items[tree->values.items[i].context];
        *(context.stack && grain != IPRO_GRAIN_REGION ? &of_stack[context.stack] : &of_region[context.region]) = 1;
    }
    bool has_strays = of_region[0] && grain != IPRO_GRAIN_REGION;
    add_stacks(tree, grain, of_stack);
    add_regions(tree, grain, of_region);
    if (has_strays) {
        struct ipro_label label = {visible_name(tree, IPRO_MARK_NO_STACK), .module = IPRO_NO_MODULE};
        of_region[0] = IPRO_SET_ADD(tree->nodes, 0, add_label(tree, grain, label), 0);
    }
    for (size_t id = 0; id < profile->contexts.count; id++) {
        struct ipro_context context = profile->contexts.items[id];
        tree->node_of_context[id] =
            context.stack && grain != IPRO_GRAIN_REGION ? of_stack[context.stack] : of_region[context.region];
    }
    free(of_region);
    free(of_stack);
}

static void take_values(struct ipro_cost_tree *tree)
{
    const struct ipro_profile *profile = tree->profile;
    tree->values.items = ipro_alloc(profile->values.count + 1, sizeof *tree->values.items);
    for (size_t i = 0; i < profile->values.count; i++) {
        struct ipro_value value = profile->values.items[i];
        struct ipro_metric_survey *survey = &tree->surveys[value.metric];
        if (!isfinite(value.value))
            continue;
        survey->has_values = true;
        survey->has_stacks |= profile->contexts.items[value.context].stack != 0;
        survey->has_regions |= profile->contexts.items[value.context].region != 0;
        survey->negative += fmin(value.value, 0);
        survey->has_fractions |= value.value != floor(value.value);
        survey->magnitude += fabs(value.value);
        tree->values.items[tree->values.count++] = value;
        tree->first_value[value.metric + 1]++;
    }
    for (size_t metric = 0; metric < profile->metrics.count; metric++)
        tree->first_value[metric + 1] += tree->first_value[metric];
}

static int by_metric_node_and_location(const void *left_value, const void *right_value, void *context)
{
    const struct ipro_value *left = left_value, *right = right_value;
    const struct ipro_cost_tree *tree = context;
    const uint32_t *position = tree->forest.position;
    if (left->metric != right->metric)
        return IPRO_COMPARE(left->metric, right->metric);
    int order =
        IPRO_COMPARE(position[tree->node_of_context[left->context]], position[tree->node_of_context[right->context]]);
    return order ? order : IPRO_COMPARE(left->location, right->location);
}

void ipro_cost_tree_build(struct ipro_cost_tree *tree, const struct ipro_profile *profile, enum ipro_grain grain)
{
    *tree = (struct ipro_cost_tree){.profile = profile,
                                    .node_of_context = ipro_alloc(profile->contexts.count, sizeof(ipro_id)),
                                    .surveys = ipro_alloc(profile->metrics.count, sizeof *tree->surveys),
                                    .first_value = ipro_alloc(profile->metrics.count + 1, sizeof(size_t))};
    IPRO_SET_INIT(tree->labels, is_region);
    IPRO_SET_INIT(tree->nodes, frame);
    take_values(tree);
    add_nodes(tree, grain);
    tree->forest = ipro_forest_arrange(&tree->nodes.set, NULL, NULL);
    ipro_sort(tree->values.items, tree->values.count, sizeof *tree->values.items, by_metric_node_and_location, tree);
}

void ipro_cost_tree_free(struct ipro_cost_tree *tree)
{
    ipro_strings_free(&tree->strings);
    ipro_set_free(&tree->labels.set);
    ipro_set_free(&tree->nodes.set);
    ipro_forest_free(&tree->forest);
    free(tree->node_of_context);
    free(tree->surveys);
    free(tree->values.items);
    free(tree->first_value);
}

static bool is_in_other_tables(const struct ipro_profile *profile, ipro_id metric)
{
    bool is_found = false;
    for (size_t id = 1; id < profile->edges.count; id++)
        is_found |= profile->edges.items[id].metric == metric;
    for (size_t id = 1; id < profile->spans.count; id++)
        is_found |= profile->spans.items[id].metric == metric;
    for (size_t id = 1; id < profile->series.count; id++)
        is_found |= profile->series.items[id].metric == metric;
    return is_found;
}

/* NULL if there is none. A filter may have left the metric no values, which is an empty file and no error. */
static const char *obstacle_to(const struct ipro_cost_tree *tree, ipro_id metric, unsigned holds)
{
    const struct ipro_metric *declared = &tree->profile->metrics.items[metric];
    bool is_extreme = strcmp(declared->combine, "min") == 0 || strcmp(declared->combine, "max") == 0;
    unsigned needs = is_extreme                               ? IPRO_HOLDS_EXTREMES
                     : strcmp(declared->combine, "mean") == 0 ? IPRO_HOLDS_MEANS
                     : strcmp(declared->combine, "sum") != 0  ? ~0U
                     : declared->inclusive > 0                ? IPRO_HOLDS_INCLUSIVE
                                                              : 0;
    if (needs & ~holds)
        return "cannot be added up along a stack";
    if (-tree->surveys[metric].negative > subtraction_noise * tree->surveys[metric].magnitude &&
        !(holds & IPRO_HOLDS_NEGATIVES))
        return "has negative values";
    return !tree->surveys[metric].has_values && is_in_other_tables(tree->profile, metric)
               ? "belongs to no stack or region"
               : NULL;
}

int ipro_choose_metrics(ipro_metric_list *chosen, const struct ipro_cost_tree *tree, ipro_id wanted, const char *format,
                        unsigned holds, struct ipro_error *error)
{
    const struct ipro_profile *profile = tree->profile;
    *chosen = (ipro_metric_list){0};
    /* Others may stand in for the main metric only if it is no sum, and lies in the tree as they do. */
    if (!wanted && profile->metrics.count > 1 &&
        (tree->surveys[1].has_values ? ipro_metric_adds_up(&profile->metrics.items[1])
                                     : is_in_other_tables(profile, 1)))
        wanted = 1;
    if (wanted && !obstacle_to(tree, wanted, holds))
        IPRO_PUSH(*chosen, wanted);
    for (ipro_id id = 1; id < profile->metrics.count && (chosen->count > 0 || !wanted); id++)
        if (id != wanted && (tree->surveys[id].has_values || id == 1) && !obstacle_to(tree, id, holds))
            IPRO_PUSH(*chosen, id);
    if (chosen->count > 0)
        return 0;
    if (profile->metrics.count == 1)
        return ipro_refuse(error, "repeat the run", "the profile has no metric");
    ipro_id culprit = wanted ? wanted : 1;
    return ipro_refuse(error, "name another with --metric, or use ipro report --format csv",
                       "the metric '%s' %s, so %s cannot hold it", profile->metrics.items[culprit].name,
                       obstacle_to(tree, culprit, holds), format);
}

const char *ipro_describe_left_out(struct ipro_cost_tree *tree, const ipro_metric_list *written)
{
    bool *is_written = ipro_alloc(tree->profile->metrics.count, sizeof *is_written);
    for (size_t i = 0; i < written->count; i++)
        is_written[written->items[i]] = true;
    char *names = NULL;
    for (size_t id = 1; id < tree->profile->metrics.count; id++)
        if (tree->surveys[id].has_values && !is_written[id])
            ipro_append(&names, ", ", "%s", ipro_cost_tree_text(tree, tree->profile->metrics.items[id].name));
    const char *sentence =
        names ? ipro_intern_format(&tree->strings, "This file cannot hold these metrics: %s.", names) : NULL;
    free(names);
    free(is_written);
    return sentence;
}

const char *ipro_describe_fact(struct ipro_cost_tree *tree, const struct ipro_metadata *fact)
{
    return ipro_cost_tree_text(tree, fact->text ? fact->text : ipro_show_exactly(fact->number).text);
}

struct ipro_number_text ipro_show_exactly(double number)
{
    struct ipro_number_text shown;
    snprintf(shown.text, sizeof shown.text, "%.15g", number);
    if (strtod(shown.text, NULL) != number)
        snprintf(shown.text, sizeof shown.text, "%.17g", number);
    return shown;
}
