/* SPDX-License-Identifier: MIT */
/* A call graph in Graphviz's language. It keeps to the dearest functions, since no layout of thousands can be read. */
#include "formats/formats.h"

#include "base/fit.h"
#include "formats/picture.h"
#include "profile/call_tree.h"

#include <math.h>
#include <string.h>

enum { MOST_NODES = 80, MOST_ARCS = 240, LABEL_CHARACTERS = 48, TOOLTIP_CHARACTERS = 400 };
static const double least_node_share = 0.005, least_arc_share = 0.001;

/* Recursion counts once: a call adds nothing while it lies under one that was counted. */
struct tally {
    double total;
    uint32_t counted_until; /* a position in pre-order */
};

struct node {
    struct tally tally;
    double self;
    bool is_shown;
};

struct arc {
    ipro_id caller;
    ipro_id callee;
    uint32_t is_indirect; /* key; through functions that are left out */
    struct tally tally;
};

struct graph {
    const struct ipro_profile *profile;
    ipro_id metric;
    struct ipro_call_tree tree;
    struct node *nodes; /* by function */
    IPRO_SET(struct arc) arcs;
    double whole;
    size_t nodes_left_out;
    size_t arcs_left_out;
};

static void count_call(struct tally *tally, const struct ipro_call_tree *tree, uint32_t position)
{
    ipro_id call = tree->forest.order[position];
    if (position < tally->counted_until)
        return;
    tally->total += tree->calls.items[call].costs.total.value;
    tally->counted_until = position + tree->forest.size[call];
}

/* Its own cost counts too, so that long chains of callers do not crowd out the functions that do the work. */
static int weightiest_first(const void *left_id, const void *right_id, void *context)
{
    const double worth_of_self = 10;
    const struct node *nodes = context, *left = &nodes[*(const ipro_id *)left_id],
                      *right = &nodes[*(const ipro_id *)right_id];
    int order =
        IPRO_COMPARE(right->tally.total + worth_of_self * right->self, left->tally.total + worth_of_self * left->self);
    return order ? order : IPRO_COMPARE(left, right);
}

static void choose_nodes(struct graph *graph)
{
    for (uint32_t position = 1; position < graph->tree.calls.count; position++) {
        const struct ipro_call *call = &graph->tree.calls.items[graph->tree.forest.order[position]];
        count_call(&graph->nodes[call->function].tally, &graph->tree, position);
        graph->nodes[call->function].self += call->costs.self.value;
        graph->whole += call->costs.self.value;
    }
    IPRO_VECTOR(ipro_id) ranked = {0};
    for (ipro_id id = 1; graph->whole > 0 && id < graph->profile->functions.count; id++) {
        graph->nodes_left_out += graph->nodes[id].tally.total > 0;
        if (graph->nodes[id].tally.total >= least_node_share * graph->whole)
            IPRO_PUSH(ranked, id);
    }
    ipro_sort(ranked.items, ranked.count, sizeof *ranked.items, weightiest_first, graph->nodes);
    for (size_t i = 0; i < ranked.count && i < MOST_NODES; i++) {
        graph->nodes[ranked.items[i]].is_shown = true;
        graph->nodes_left_out--;
    }
    free(ranked.items);
}

static int dearest_first(const void *left_item, const void *right_item, void *context)
{
    const struct arc *left = left_item, *right = right_item;
    (void)context;
    int order = IPRO_COMPARE(right->tally.total, left->tally.total);
    return order ? order : IPRO_COMPARE(left->tally.counted_until, right->tally.counted_until);
}

static void find_arcs(struct graph *graph)
{
    const struct ipro_call *calls = graph->tree.calls.items;
    ipro_id *nearest_shown = ipro_alloc(graph->tree.calls.count, sizeof *nearest_shown);
    for (uint32_t position = 1; position < graph->tree.calls.count; position++) {
        ipro_id id = graph->tree.forest.order[position], caller = nearest_shown[calls[id].parent];
        nearest_shown[id] = graph->nodes[calls[id].function].is_shown ? id : caller;
        if (nearest_shown[id] != id || !caller)
            continue;
        ipro_id arc = IPRO_SET_ADD(graph->arcs, .caller = calls[caller].function, .callee = calls[id].function,
                                   .is_indirect = caller != calls[id].parent);
        count_call(&graph->arcs.items[arc].tally, &graph->tree, position);
    }
    ipro_sort(graph->arcs.items + 1, graph->arcs.count - 1, sizeof *graph->arcs.items, dearest_first, NULL);
    free(nearest_shown);
}

/* Frees `printable`. Graphviz reads entities in a label, and escapes such as \N; in a tooltip it reads escapes twice.
 */
static void write_escaped(FILE *stream, char *printable, bool is_tooltip)
{
    for (const char *at = printable; *at; at++) {
        if (*at == '&')
            fputs("&amp;", stream);
        else if (*at == '\\')
            fputs(is_tooltip ? "\\\\\\\\" : "\\\\", stream);
        else
            fprintf(stream, *at == '"' ? "\\%c" : "%c", *at);
    }
    free(printable);
}

static void write_node(FILE *stream, const struct graph *graph, ipro_id id)
{
    const struct ipro_profile *profile = graph->profile;
    const struct ipro_function *function = &profile->functions.items[id];
    const char *module = profile->modules.items[function->module].name;
    const struct node *node = &graph->nodes[id];
    double heat = sqrt(fmin(fmax(node->self / graph->whole, 0), 1));
    fprintf(stream, "  f%u [label=\"", id);
    write_escaped(stream, ipro_function_label(function->name, LABEL_CHARACTERS), false);
    if (module && strcmp(module, IPRO_NO_MODULE) != 0) {
        fputs("\\n", stream);
        write_escaped(stream, ipro_function_label(module, LABEL_CHARACTERS), false);
    }
    fprintf(stream, "\\n%s total, %s self\", tooltip=\"", ipro_show_share(node->tally.total / graph->whole).text,
            ipro_show_share(node->self / graph->whole).text);
    write_escaped(stream, ipro_function_label(function->name, TOOLTIP_CHARACTERS), true);
    fprintf(stream, "\", fontsize=%.0f, fillcolor=\"#f7%02x%02x\"];\n", 10 + 10 * heat, (unsigned)(0xf7 - 0x70 * heat),
            (unsigned)(0xf7 - 0xd0 * heat));
}

static void write_arc(FILE *stream, const struct graph *graph, const struct arc *arc)
{
    double share = fmin(arc->tally.total / graph->whole, 1);
    fprintf(stream, "  f%u -> f%u [label=\" %s\", penwidth=%.1f, weight=%.0f%s];\n", arc->caller, arc->callee,
            ipro_show_metric(graph->profile, graph->metric, arc->tally.total).text, 0.7 + 4 * share, 1 + 99 * share,
            arc->is_indirect ? ", style=dashed" : "");
}

int ipro_dot_write(const struct ipro_profile *profile, ipro_id metric, FILE *stream, struct ipro_error *error)
{
    (void)error;
    struct graph graph = {
        .profile = profile, .metric = metric, .nodes = ipro_alloc(profile->functions.count, sizeof *graph.nodes)};
    IPRO_SET_INIT(graph.arcs, is_indirect);
    ipro_call_tree_build(&graph.tree, profile, metric);
    choose_nodes(&graph);
    find_arcs(&graph);

    fputs("digraph calls {\n"
          "  graph [fontname=Helvetica, labelloc=t, ranksep=0.25];\n"
          "  node [fontname=Helvetica, shape=box, style=\"filled,rounded\", color=\"#777777\"];\n"
          "  edge [fontname=Helvetica, fontsize=10, color=\"#777777\"];\n",
          stream);
    for (ipro_id id = 1; id < profile->functions.count; id++)
        if (graph.nodes[id].is_shown)
            write_node(stream, &graph, id);
    for (size_t id = 1; id < graph.arcs.count; id++) {
        if (id <= MOST_ARCS && graph.arcs.items[id].tally.total >= least_arc_share * graph.whole)
            write_arc(stream, &graph, &graph.arcs.items[id]);
        else
            graph.arcs_left_out++;
    }
    fputs("  label=\"", stream);
    write_escaped(stream, ipro_picture_title(profile, metric, graph.whole), false);
    if (graph.nodes_left_out + graph.arcs_left_out > 0)
        fprintf(stream, "\\nLeft out as cheap: %s and %s. A dashed arrow passes through such functions.",
                ipro_show_counted((double)graph.nodes_left_out, "function", "functions").text,
                ipro_show_counted((double)graph.arcs_left_out, "arrow", "arrows").text);
    fputs("\";\n}\n", stream);
    free(graph.nodes);
    ipro_set_free(&graph.arcs.set);
    ipro_call_tree_free(&graph.tree);
    return 0;
}
