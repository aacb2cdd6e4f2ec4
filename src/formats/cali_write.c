/* SPDX-License-Identifier: MIT */
/* Caliper's .cali, for Thicket and Hatchet: one record for each path, with the columns of Caliper's recipe spot.
 * Hatchet tells paths apart by their names alone, and wants every one to have a record, parents first. */
#include "formats/formats.h"

#include "base/text.h"
#include "formats/cali_lines.h"
#include "formats/cost_tree.h"

#include <math.h>
#include <string.h>

struct column {
    size_t attribute;
    double *values; /* by node; NAN where there is none */
};

struct writer {
    struct ipro_cali_lines lines;
    struct ipro_cost_tree tree;
    ipro_metric_list metrics;
    bool is_by_region;
    IPRO_VECTOR(struct column) columns;
};

#define TEXT(writer, ...) ipro_intern_format(&(writer)->tree.strings, __VA_ARGS__)

static double *unknown_values(const struct writer *writer)
{
    double *values = ipro_alloc(writer->tree.nodes.count, sizeof *values);
    for (size_t node = 0; node < writer->tree.nodes.count; node++)
        values[node] = NAN;
    return values;
}

/* Takes `values` over. False if the profile has a metric of that name already. */
static bool add_column(struct writer *writer, const char *name, const char *alias, const char *unit, double *values)
{
    size_t attribute = ipro_cali_attribute(&writer->lines, name, IPRO_CALI_DOUBLE, IPRO_CALI_METRIC, alias,
                                           strcmp(unit, "s") == 0 ? "sec" : unit);
    if (attribute)
        IPRO_PUSH(writer->columns, {attribute, values});
    else
        free(values);
    return attribute != 0;
}

/* An import turns such a metric of Caliper's into self costs and keeps its name, which readers go by. */
static bool is_named_inclusive(const char *name)
{
    return strstr(name, "inclusive") || strstr(name, "(inc)") || strcmp(name, "Total time") == 0;
}

/* A sum is 0 at a node without values, unless no node has any. */
static double *values_by_node(const struct writer *writer, ipro_id id)
{
    const struct ipro_cost_tree *tree = &writer->tree;
    const struct ipro_metric *metric = &tree->profile->metrics.items[id];
    bool fills = ipro_metric_adds_up(metric) && (!writer->is_by_region || tree->surveys[id].has_regions);
    double *values = ipro_alloc(tree->nodes.count, sizeof *values);
    struct ipro_tally *tallies = ipro_alloc(tree->nodes.count, sizeof *tallies);
    IPRO_FOR_EACH_VALUE (value, tree, id)
        ipro_tally_add(&tallies[tree->node_of_context[value->context]], metric, value->value);
    for (size_t node = 0; node < tree->nodes.count; node++)
        values[node] = tallies[node].count > 0 || (fills && node > 0) ? tallies[node].value : NAN;
    bool accumulates = fills && ipro_profile_is_imported(tree->profile) && is_named_inclusive(metric->name);
    for (size_t node = tree->nodes.count; accumulates && node-- > 1;)
        if (tree->nodes.items[node].parent)
            values[tree->nodes.items[node].parent] += values[node];
    free(tallies);
    return values;
}

/* In Caliper's files it is the name that says how a metric combines. The alias is ours. */
static void add_metric(struct writer *writer, ipro_id id)
{
    const struct ipro_metric *metric = &writer->tree.profile->metrics.items[id];
    const char *operation = strcmp(metric->combine, "mean") == 0 ? "avg" : metric->combine;
    bool is_marked = metric->inclusive > 0 && !strstr(metric->name, "inclusive#");
    const char *name = is_marked ? TEXT(writer, "inclusive#%s", metric->name) : metric->name;
    if (strcmp(operation, "sum") != 0 && !ipro_starts_with(name, TEXT(writer, "%s#", operation)))
        name = TEXT(writer, "%s#%s", operation, name);
    const char *alias = name == metric->name ? NULL : metric->name;
    while (!add_column(writer, name, alias, metric->unit, values_by_node(writer, id))) {
        name = TEXT(writer, "%s_", name);
        alias = alias ? TEXT(writer, "%s_", alias) : NULL;
    }
}

static int by_process(const void *left, const void *right, void *context)
{
    return IPRO_COMPARE(ipro_location_process(context, ((const struct ipro_value *)left)->location),
                        ipro_location_process(context, ((const struct ipro_value *)right)->location));
}

/* By node, over the processes that have a value there. */
struct spread {
    double *min, *max, *mean, *sum;
};

/* Reorders that metric's values. With `accumulates`, a node includes those below it. */
static struct spread spread_of(struct writer *writer, ipro_id metric, bool accumulates)
{
    struct ipro_cost_tree *tree = &writer->tree;
    size_t nodes = tree->nodes.count, count = tree->first_value[metric + 1] - tree->first_value[metric];
    struct ipro_value *values = tree->values.items + tree->first_value[metric];
    ipro_sort(values, count, sizeof *values, by_process, (void *)tree->profile);
    struct spread spread = {unknown_values(writer), unknown_values(writer), ipro_alloc(nodes, sizeof(double)),
                            ipro_alloc(nodes, sizeof(double))};
    double *own = unknown_values(writer), *processes = ipro_alloc(nodes, sizeof *processes);
    for (size_t i = 0; i < count; i++) {
        ipro_id at = tree->node_of_context[values[i].context];
        own[at] = values[i].value + (isnan(own[at]) ? 0 : own[at]);
        if (i + 1 < count && by_process(&values[i], &values[i + 1], (void *)tree->profile) == 0)
            continue;
        for (size_t node = nodes; node-- > 1;) {
            double *above = &own[tree->nodes.items[node].parent];
            if (isnan(own[node]))
                continue;
            if (accumulates)
                *above = own[node] + (isnan(*above) ? 0 : *above);
            spread.min[node] = fmin(spread.min[node], own[node]);
            spread.max[node] = fmax(spread.max[node], own[node]);
            spread.sum[node] += own[node];
            processes[node]++;
            own[node] = NAN;
        }
    }
    for (size_t node = 1; node < nodes; node++) {
        spread.mean[node] = processes[node] > 0 ? spread.sum[node] / processes[node] : 0;
        if (processes[node] == 0)
            spread.min[node] = spread.max[node] = 0;
    }
    spread.mean[0] = spread.sum[0] = NAN;
    free(processes);
    free(own);
    return spread;
}

static double *copy_of(const struct writer *writer, const double *values)
{
    size_t count = writer->tree.nodes.count;
    return memcpy(ipro_alloc(count, sizeof *values), values, count * sizeof *values);
}

/* A file of another tool may hold only sums over its ranks. */
static bool knows_processes(const struct ipro_profile *profile)
{
    bool has_ranks = false;
    for (size_t id = 1; id < profile->locations.count; id++)
        has_ranks |= profile->locations.items[id].rank >= 0;
    return has_ranks || !ipro_profile_is_imported(profile);
}

static void add_spread(struct writer *writer, ipro_id id, bool is_inclusive)
{
    const struct ipro_metric *metric = &writer->tree.profile->metrics.items[id];
    bool is_time = strcmp(metric->unit, "s") == 0;
    const char *word = is_time ? "time" : metric->name, *suffix = is_inclusive ? "" : " (exc)";
    const char *name = TEXT(writer, "%ssum#%s", is_inclusive ? "inclusive#" : "", is_time ? "time.duration" : word);
    struct spread spread = spread_of(writer, id, is_inclusive && metric->inclusive <= 0);
    if (is_time || is_inclusive)
        add_column(writer, name, is_time ? NULL : TEXT(writer, "%s (inc)", word), metric->unit,
                   copy_of(writer, spread.sum));
    if (!knows_processes(writer->tree.profile)) {
        free(spread.min);
        free(spread.max);
        free(spread.mean);
        free(spread.sum);
        return;
    }
    add_column(writer, TEXT(writer, "min#%s", name), TEXT(writer, "Min %s/rank%s", word, suffix), metric->unit,
               spread.min);
    add_column(writer, TEXT(writer, "max#%s", name), TEXT(writer, "Max %s/rank%s", word, suffix), metric->unit,
               spread.max);
    add_column(writer, TEXT(writer, "avg#%s", name), TEXT(writer, "Avg %s/rank%s", word, suffix), metric->unit,
               spread.mean);
    add_column(writer, TEXT(writer, "sum#%s", name), TEXT(writer, "Total %s%s", word, suffix), metric->unit,
               spread.sum);
}

/* An inclusive value of a stack holds those of its callees, which lie in the same region. */
static void drop_inclusive_stack_metrics(struct writer *writer)
{
    size_t kept = 0;
    for (size_t i = 0; i < writer->metrics.count; i++) {
        ipro_id id = writer->metrics.items[i];
        if (writer->tree.profile->metrics.items[id].inclusive <= 0 || !writer->tree.surveys[id].has_stacks)
            writer->metrics.items[kept++] = id;
    }
    writer->metrics.count = kept;
}

static ipro_id metric_with_values(const struct writer *writer, const char *name)
{
    ipro_id id = ipro_profile_find_metric(writer->tree.profile, name);
    return writer->tree.surveys[id].has_values ? id : 0;
}

/* Each metric under its own name, and then Caliper's usual columns for the leading one. */
static void add_columns(struct writer *writer)
{
    ipro_id self = writer->metrics.items[0], total = self;
    if (writer->is_by_region) {
        drop_inclusive_stack_metrics(writer);
        if (metric_with_values(writer, "region_time")) {
            self = metric_with_values(writer, "region_self_time");
            total = metric_with_values(writer, "region_time");
        }
    }
    for (size_t i = 0; i < writer->metrics.count; i++)
        add_metric(writer, writer->metrics.items[i]);
    if (self && ipro_metric_adds_up(&writer->tree.profile->metrics.items[self])) {
        add_spread(writer, self, false);
        add_spread(writer, total, true);
    }
    ipro_id visits = metric_with_values(writer, "region_visits");
    if (visits && (writer->is_by_region || ipro_profile_stacks_are(writer->tree.profile, IPRO_STACKS_ARE_REGIONS)))
        add_column(writer, "sum#count", "Calls", "count", values_by_node(writer, visits));
}

static void write_record(struct writer *writer, ipro_id node, size_t reference)
{
    const struct column *columns = writer->columns.items, *end = columns + writer->columns.count;
    FILE *stream = writer->lines.stream;
    bool known = false;
    for (const struct column *column = columns; column < end; column++)
        known |= !isnan(column->values[node]);
    if (!known && !reference)
        return;
    fprintf(stream, reference ? "__rec=ctx,ref=%zu" : "__rec=ctx", reference);
    fputs(known ? ",attr" : "", stream);
    for (const struct column *column = columns; column < end; column++)
        if (!isnan(column->values[node]))
            fprintf(stream, "=%zu", column->attribute);
    fputs(known ? ",data" : "", stream);
    for (const struct column *column = columns; column < end; column++)
        if (!isnan(column->values[node]))
            fprintf(stream, "=%s", ipro_show_exactly(column->values[node]).text);
    fputc('\n', stream);
}

/* As in Caliper's own files, what lies outside all regions is a record without a path. */
static void write_tree(struct writer *writer, size_t path_attribute)
{
    const struct ipro_cost_tree *tree = &writer->tree;
    size_t *references = ipro_alloc(tree->nodes.count, sizeof *references);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        ipro_id id = tree->forest.order[i];
        const struct ipro_cost_node *node = &tree->nodes.items[id];
        if (id)
            references[id] = ipro_cali_node(&writer->lines, path_attribute, tree->labels.items[node->label].name,
                                            references[node->parent]);
        write_record(writer, id, references[id]);
    }
    free(references);
}

static bool shows_regions(const struct ipro_profile *profile, ipro_id metric)
{
    bool has_regions = false;
    if (ipro_profile_stacks_are(profile, IPRO_STACKS_ARE_REGIONS)) /* the same tree, with all the metrics */
        return false;
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_context *context = &profile->contexts.items[profile->values.items[i].context];
        if (context->stack && profile->values.items[i].metric == metric)
            return false;
        has_regions |= context->region && !context->stack;
    }
    return has_regions;
}

static void write_file(struct writer *writer, FILE *stream)
{
    ipro_cali_begin(&writer->lines, stream);
    size_t path_attribute = ipro_cali_attribute(&writer->lines, writer->is_by_region ? "region" : "function",
                                                IPRO_CALI_STRING, IPRO_CALI_PATH, NULL, NULL);
    add_columns(writer);
    write_tree(writer, path_attribute);
    ipro_cali_global(&writer->lines, "ipro.left_out", ipro_describe_left_out(&writer->tree, &writer->metrics));
    ipro_cali_end(&writer->lines, writer->tree.profile);
}

int ipro_cali_write(const struct ipro_profile *profile, ipro_id metric, FILE *stream, struct ipro_error *error)
{
    struct writer writer = {.is_by_region = shows_regions(profile, metric)};
    ipro_cost_tree_build(&writer.tree, profile, writer.is_by_region ? IPRO_GRAIN_REGION : IPRO_GRAIN_NAME);
    int result = ipro_choose_metrics(
        &writer.metrics, &writer.tree, metric, "Caliper's file",
        IPRO_HOLDS_NEGATIVES | IPRO_HOLDS_INCLUSIVE | IPRO_HOLDS_EXTREMES | IPRO_HOLDS_MEANS, error);
    if (result == 0)
        write_file(&writer, stream);
    for (size_t i = 0; i < writer.columns.count; i++)
        free(writer.columns.items[i].values);
    free(writer.columns.items);
    free(writer.metrics.items);
    ipro_cost_tree_free(&writer.tree);
    return result;
}
