/* SPDX-License-Identifier: MIT */
/* Callgrind's file, for KCachegrind and callgrind_annotate: each function's cost by line, and its arcs. */
#include "formats/formats.h"

#include "formats/rounding.h"
#include "profile/calls.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define UNKNOWN_NAME "???"

/* A line of the file's body. It has a cost for each metric. */
struct entry {
    int64_t line;
    ipro_id label;
    ipro_id callee; /* key; 0 for the function's own cost */
    double calls;
};

/* Where the calls of a pair were counted, it has one entry, since a count cannot be split among lines. */
struct counted_arc {
    ipro_id label;
    ipro_id callee; /* key */
    double calls;
    ipro_id entry;
};

struct name {
    const char *text; /* key */
};

typedef IPRO_SET(struct name) name_table;

struct writer {
    struct ipro_cost_tree tree;
    ipro_metric_list metrics;
    IPRO_SET(struct entry) entries;
    IPRO_SET(struct counted_arc) counted_arcs;
    int64_t *costs; /* by entry, then by metric */
    size_t cost_capacity;
    int64_t *totals;
    name_table objects, files;
    bool is_estimated; /* the tree was made from arcs */
};

static void add_cost(struct writer *writer, ipro_id entry, size_t column, int64_t cost)
{
    size_t width = writer->metrics.count;
    writer->costs = ipro_grow(writer->costs, &writer->cost_capacity, writer->entries.count * width, sizeof(int64_t));
    writer->costs[entry * width + column] += cost;
}

static ipro_id arc_entry(struct writer *writer, ipro_id label, ipro_id callee, int64_t line)
{
    struct counted_arc *arc = &writer->counted_arcs.items[IPRO_SET_FIND(writer->counted_arcs, label, callee, 0, 0)];
    if (arc->calls > 0 && !arc->entry)
        arc->entry = IPRO_SET_ADD(writer->entries, line, label, callee, arc->calls);
    return arc->entry ? arc->entry : IPRO_SET_ADD(writer->entries, line, label, callee, 0);
}

static void find_counted_arcs(struct writer *writer)
{
    ipro_arcs arcs = ipro_call_figures_load(writer->tree.profile, true);
    for (const struct ipro_arc *arc = arcs.items + 1; arc < arcs.items + arcs.count; arc++) {
        if (!arc->caller || !(arc->figures.calls > 0))
            continue;
        ipro_id caller = ipro_cost_tree_function_label(&writer->tree, arc->caller);
        ipro_id id = IPRO_SET_ADD(writer->counted_arcs, .label = caller,
                                  .callee = ipro_cost_tree_function_label(&writer->tree, arc->callee));
        writer->counted_arcs.items[id].calls += arc->figures.calls;
    }
    ipro_set_free(&arcs.set);
}

/* callgrind_annotate makes two functions of one whose lines lie in two files. So each keeps to one file, and its
 * lines elsewhere become line 0. */
static int64_t *find_lines(struct ipro_cost_tree *tree)
{
    int64_t *lines = ipro_alloc(tree->nodes.count, sizeof *lines);
    for (size_t id = 1; id < tree->nodes.count; id++) {
        const struct ipro_frame *frame = &tree->profile->frames.items[tree->nodes.items[id].frame];
        struct ipro_label *label = &tree->labels.items[tree->nodes.items[id].label];
        const char *file = ipro_cost_tree_text(tree, tree->profile->files.items[frame->file].name);
        label->file = label->file ? label->file : file;
        lines[id] = frame->line > 0 && (!file || file == label->file) ? frame->line : 0;
    }
    return lines;
}

/* A node's cost is already in the arc that first led to its function, if that is further up the stack. */
static bool *find_recursion(const struct ipro_cost_tree *tree)
{
    bool *is_recursive = ipro_alloc(tree->nodes.count, sizeof *is_recursive);
    size_t *open_until = ipro_alloc(tree->labels.count, sizeof *open_until);
    for (size_t i = 1; i < tree->nodes.count; i++) {
        ipro_id id = tree->forest.order[i], label = tree->nodes.items[id].label;
        is_recursive[id] = i < open_until[label];
        if (!is_recursive[id])
            open_until[label] = i + tree->forest.size[id];
    }
    free(open_until);
    return is_recursive;
}

/* False if the profile has no arcs of that metric. */
static bool add_exact_arcs(struct writer *writer, size_t column)
{
    const struct ipro_profile *profile = writer->tree.profile;
    struct ipro_rounder rounder = ipro_rounder_for(&writer->tree, writer->metrics.items[column]);
    bool has_arcs = false;
    for (const struct ipro_edge *edge = profile->edges.items + 1; edge < profile->edges.items + profile->edges.count;
         edge++) {
        if (edge->metric != writer->metrics.items[column] || !edge->caller)
            continue;
        has_arcs = true;
        if (!edge->callee || !(edge->value >= 0))
            continue;
        ipro_id caller = ipro_cost_tree_function_label(&writer->tree, edge->caller);
        ipro_id entry = arc_entry(writer, caller, ipro_cost_tree_function_label(&writer->tree, edge->callee), 0);
        add_cost(writer, entry, column, ipro_round_next(&rounder, edge->value));
    }
    return has_arcs;
}

/* Readers take the total of a function that has callers from its arcs alone. So where it is also the root of a stack,
 * it needs a caller there too. */
static ipro_id *find_callers(struct writer *writer)
{
    struct ipro_cost_tree *tree = &writer->tree;
    bool *is_called = ipro_alloc(tree->labels.count, sizeof *is_called);
    for (size_t id = 1; id < tree->nodes.count; id++)
        is_called[tree->nodes.items[id].label] |= tree->nodes.items[id].parent != 0;
    for (size_t id = 1; id < writer->counted_arcs.count; id++)
        is_called[writer->counted_arcs.items[id].callee] = true;
    ipro_id *callers = ipro_alloc(tree->nodes.count, sizeof *callers);
    for (size_t id = 1; id < tree->nodes.count; id++) {
        const struct ipro_cost_node *node = &tree->nodes.items[id];
        callers[id] = tree->nodes.items[node->parent].label;
        if (!node->parent && is_called[node->label])
            callers[id] = IPRO_SET_ADD(tree->labels, .name = "[unknown caller]", .module = IPRO_NO_MODULE);
    }
    free(is_called);
    return callers;
}

static void add_entries(struct writer *writer)
{
    struct ipro_cost_tree *tree = &writer->tree;
    find_counted_arcs(writer);
    int64_t *lines = find_lines(tree), *costs = ipro_alloc(tree->nodes.count, sizeof *costs);
    bool *is_recursive = find_recursion(tree);
    ipro_id *callers = find_callers(writer);
    for (size_t column = 0; column < writer->metrics.count; column++) {
        struct ipro_rounder rounder = ipro_rounder_for(tree, writer->metrics.items[column]);
        memset(costs, 0, tree->nodes.count * sizeof *costs);
        IPRO_FOR_EACH_VALUE (value, tree, writer->metrics.items[column]) {
            ipro_id node = tree->node_of_context[value->context];
            int64_t cost = ipro_round_next(&rounder, fmax(value->value, 0));
            costs[node] += cost;
            add_cost(writer, IPRO_SET_ADD(writer->entries, lines[node], tree->nodes.items[node].label, 0, 0), column,
                     cost);
        }
        bool has_arcs = writer->is_estimated && add_exact_arcs(writer, column);
        for (size_t id = tree->nodes.count; id-- > 1;) {
            const struct ipro_cost_node *node = &tree->nodes.items[id];
            costs[node->parent] += costs[id];
            if (!has_arcs && callers[id] && costs[id] > 0)
                add_cost(writer, arc_entry(writer, callers[id], node->label, lines[node->parent]), column,
                         is_recursive[id] ? 0 : costs[id]);
        }
        writer->totals[column] = costs[0];
    }
    for (size_t id = 1; id < writer->counted_arcs.count; id++)
        add_cost(writer,
                 arc_entry(writer, writer->counted_arcs.items[id].label, writer->counted_arcs.items[id].callee, 0), 0,
                 0);
    /* Only a function with lines of its own gets its object. */
    for (size_t id = 1, count = writer->entries.count; id < count; id++) {
        ipro_id callee = writer->entries.items[id].callee;
        if (callee)
            add_cost(writer, IPRO_SET_ADD(writer->entries, tree->labels.items[callee].line, callee, 0, 0), 0, 0);
    }
    free(callers);
    free(is_recursive);
    free(costs);
    free(lines);
}

/* A word of letters, digits and underscores, with the unit where that is not the metric's own. */
static const char *event_name(struct ipro_cost_tree *tree, ipro_id id, name_table *taken)
{
    const struct ipro_metric *metric = &tree->profile->metrics.items[id];
    int exponent = ipro_rounder_for(tree, id).exponent;
    char *name = ipro_format("%s%s", isalpha((unsigned char)metric->name[0]) ? "" : "m", metric->name);
    if (exponent == IPRO_NANO)
        ipro_append(&name, "_", "%s", strcmp(metric->unit, "s") == 0 ? "ns" : "nano");
    else if (exponent)
        ipro_append(&name, "_", "e%d", exponent);
    for (char *letter = name; *letter; letter++)
        *letter = isalnum((unsigned char)*letter) ? *letter : '_';
    while (IPRO_SET_FIND(*taken, ipro_intern(&tree->strings, name)))
        ipro_append(&name, NULL, "_");
    const char *kept = ipro_intern_owned(&tree->strings, name);
    IPRO_SET_ADD(*taken, kept);
    return kept;
}

static void write_numbers(FILE *stream, const int64_t *numbers, size_t count)
{
    while (count > 1 && numbers[count - 1] == 0)
        count--;
    for (size_t i = 0; i < count; i++)
        fprintf(stream, " %jd", (intmax_t)numbers[i]);
    fputc('\n', stream);
}

static void write_header(FILE *stream, struct writer *writer)
{
    struct ipro_cost_tree *tree = &writer->tree;
    const struct ipro_profile *profile = tree->profile;
    const char *command = ipro_cost_tree_text(tree, ipro_profile_text(profile, "command"));
    const char *left_out = ipro_describe_left_out(tree, &writer->metrics);
    fputs("# callgrind format\nversion: 1\ncreator: ipro " IPRO_VERSION "\n", stream);
    if (command)
        fprintf(stream, "cmd: %s\n", command);
    fputs("desc: Calls: 1 where they were not counted, since readers need a number\n", stream);
    for (size_t id = 1; id < profile->notes.count; id++)
        fprintf(stream, "desc: Note: %s\n", ipro_cost_tree_text(tree, profile->notes.items[id].text));
    if (left_out)
        fprintf(stream, "desc: Note: %s\n", left_out);
    fputs("positions: line\n", stream);

    name_table events;
    IPRO_SET_INIT(events, text);
    for (size_t i = 0; i < writer->metrics.count; i++) {
        const struct ipro_metric *metric = &profile->metrics.items[writer->metrics.items[i]];
        int exponent = ipro_rounder_for(tree, writer->metrics.items[i]).exponent;
        fprintf(stream, "event: %s : %s (", event_name(tree, writer->metrics.items[i], &events),
                ipro_cost_tree_text(tree, metric->name));
        if (exponent)
            fprintf(stream, "1e%d ", exponent);
        fprintf(stream, "%s)\n", ipro_cost_tree_text(tree, metric->unit));
    }
    fputs("events:", stream);
    for (size_t id = 1; id < events.count; id++)
        fprintf(stream, " %s", events.items[id].text);
    fputs("\nsummary:", stream);
    write_numbers(stream, writer->totals, writer->metrics.count);
    ipro_set_free(&events.set);
}

static void write_name(FILE *stream, const char *key, name_table *table, const char *text)
{
    size_t known = table->count;
    text = text && text[strspn(text, " ")] ? text : UNKNOWN_NAME;
    ipro_id id = IPRO_SET_ADD(*table, text);
    fprintf(stream, id < known ? "%s=(%u)\n" : "%s=(%u) %s\n", key, id, text);
}

static void write_function(FILE *stream, const char *key, const struct writer *writer, ipro_id label, bool *is_named)
{
    fprintf(stream, is_named[label] ? "%s=(%u)\n" : "%s=(%u) %s\n", key, label, writer->tree.labels.items[label].name);
    is_named[label] = true;
}

static int by_function_and_line(const void *left_id, const void *right_id, void *context)
{
    const struct entry *entries = context;
    const struct entry *left = &entries[*(const ipro_id *)left_id], *right = &entries[*(const ipro_id *)right_id];
    return left->label != right->label ? IPRO_COMPARE(left->label, right->label)
           : left->line != right->line ? IPRO_COMPARE(left->line, right->line)
                                       : IPRO_COMPARE(left->callee, right->callee);
}

static void write_body(FILE *stream, struct writer *writer)
{
    const struct ipro_label *labels = writer->tree.labels.items;
    bool *is_named = ipro_alloc(writer->tree.labels.count, sizeof *is_named);
    ipro_id *order = ipro_alloc(writer->entries.count, sizeof *order);
    for (ipro_id id = 0; id < writer->entries.count; id++)
        order[id] = id;
    ipro_sort(order + 1, writer->entries.count - 1, sizeof *order, by_function_and_line, writer->entries.items);
    for (size_t i = 1; i < writer->entries.count; i++) {
        const struct entry *entry = &writer->entries.items[order[i]];
        const struct ipro_label *label = &labels[entry->label], *callee = &labels[entry->callee];
        if (entry->label != writer->entries.items[order[i - 1]].label) {
            fputc('\n', stream);
            write_name(stream, "ob", &writer->objects, label->module);
            write_name(stream, "fl", &writer->files, label->file);
            write_function(stream, "fn", writer, entry->label, is_named);
        }
        if (entry->callee) {
            if (callee->module != label->module)
                write_name(stream, "cob", &writer->objects, callee->module);
            if (callee->file != label->file)
                write_name(stream, "cfi", &writer->files, callee->file);
            write_function(stream, "cfn", writer, entry->callee, is_named);
            /* callgrind_annotate would take the cost of 0 calls for the caller's own. */
            fprintf(stream, "calls=%.0f %jd\n", fmax(entry->calls, 1), (intmax_t)callee->line);
        }
        fprintf(stream, "%jd", (intmax_t)entry->line);
        write_numbers(stream, writer->costs + order[i] * writer->metrics.count, writer->metrics.count);
    }
    fputs("\ntotals:", stream);
    write_numbers(stream, writer->totals, writer->metrics.count);
    free(order);
    free(is_named);
}

int ipro_callgrind_write(const struct ipro_profile *profile, ipro_id metric, FILE *stream, struct ipro_error *error)
{
    struct writer writer = {.is_estimated = ipro_profile_stacks_are(profile, IPRO_STACKS_ARE_ESTIMATED),
                            .totals = ipro_alloc(profile->metrics.count, sizeof *writer.totals)};
    ipro_cost_tree_build(&writer.tree, profile, IPRO_GRAIN_FRAME);
    IPRO_SET_INIT(writer.entries, callee);
    IPRO_SET_INIT(writer.counted_arcs, callee);
    IPRO_SET_INIT(writer.objects, text);
    IPRO_SET_INIT(writer.files, text);
    int result = ipro_choose_metrics(&writer.metrics, &writer.tree, metric, "Callgrind's file", 0, error);
    if (result == 0) {
        add_entries(&writer);
        write_header(stream, &writer);
        write_body(stream, &writer);
    }
    ipro_set_free(&writer.files.set);
    ipro_set_free(&writer.objects.set);
    ipro_set_free(&writer.counted_arcs.set);
    ipro_set_free(&writer.entries.set);
    free(writer.costs);
    free(writer.totals);
    free(writer.metrics.items);
    ipro_cost_tree_free(&writer.tree);
    return result;
}
