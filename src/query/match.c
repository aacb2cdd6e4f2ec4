/* SPDX-License-Identifier: MIT */
/* A path's steps become states that each take one node, or any number. One pass down the tree finds the states that
 * can take each node, and one pass up keeps those from which the path can be finished. */
#include "query/query.h"

#include <math.h>
#include <string.h>

struct state {
    size_t step;
    bool repeats;
};

struct matcher {
    const struct ipro_query *query;
    const struct ipro_query_tree *tree;
    uint32_t *depths; /* 1 at a root */
    bool *has_children;
    const struct ipro_path_query *path;
    IPRO_VECTOR(struct state) states;
    size_t *first_condition, *next_condition; /* each step's, as a chain of places plus 1 */
    size_t row_bytes;
    uint8_t *takes, *finishes_below; /* a row of bits for each node, with one for each state */
};

static bool has_bit(const uint8_t *row, size_t state)
{
    return row[state / 8] >> state % 8 & 1;
}

static void set_bit(uint8_t *row, size_t state)
{
    row[state / 8] |= (uint8_t)(1U << state % 8);
}

static bool number_passes(const struct ipro_query_condition *condition, double value)
{
    switch (condition->test) {
    case IPRO_IS_EQUAL:
        return value == condition->number;
    case IPRO_IS_BELOW:
        return value < condition->number;
    case IPRO_IS_AT_MOST:
        return value <= condition->number;
    case IPRO_IS_ABOVE:
        return value > condition->number;
    case IPRO_IS_AT_LEAST:
        return value >= condition->number;
    case IPRO_IS_INF:
        return !isinf(value) == condition->is_opposite;
    default:
        return !isnan(value) == condition->is_opposite;
    }
}

static bool text_passes(const struct ipro_query_condition *condition, const char *text)
{
    switch (condition->test) {
    case IPRO_TEXT_IS:
        return strcmp(text, condition->text) == 0;
    case IPRO_TEXT_STARTS:
        return ipro_starts_with(text, condition->text);
    case IPRO_TEXT_ENDS:
        return ipro_ends_with(text, condition->text);
    case IPRO_TEXT_CONTAINS:
        return strstr(text, condition->text);
    default:
        return ipro_pattern_matches(condition->pattern, text);
    }
}

/* In a run that lacks the node, a metric is NAN and the name is none. */
static bool runs_pass(const struct ipro_query_tree *tree, const struct ipro_query_condition *condition, ipro_id node,
                      bool is_metric)
{
    size_t runs = tree->nodes[node].runs;
    if (runs < tree->run_count && number_passes(condition, NAN) == tree->takes_any_run)
        return tree->takes_any_run;
    for (size_t run = 0; run < runs; run++)
        if (number_passes(condition, is_metric ? tree->value(tree->context, condition->attribute, node, run) : 0) ==
            tree->takes_any_run)
            return tree->takes_any_run;
    return !tree->takes_any_run;
}

static bool passes(const struct matcher *matcher, const struct ipro_query_condition *condition, ipro_id node)
{
    if (condition->test == IPRO_IS_LEAF)
        return matcher->has_children[node] == condition->is_opposite;
    const struct ipro_attribute *attribute = &matcher->query->attributes.items[condition->attribute];
    if (attribute->is_missing)
        return false;
    if (attribute->kind == IPRO_DEPTH_ATTRIBUTE)
        return condition->test == IPRO_IS_EQUAL && condition->number == -1
                   ? !matcher->has_children[node]
                   : number_passes(condition, matcher->depths[node] - 1);
    if (attribute->kind == IPRO_METRIC_ATTRIBUTE)
        return runs_pass(matcher->tree, condition, node, true);
    const char *text =
        attribute->kind == IPRO_NAME_ATTRIBUTE ? matcher->tree->nodes[node].name : matcher->tree->nodes[node].module;
    if (condition->test == IPRO_IS_NONE)
        return text ? runs_pass(matcher->tree, condition, node, false) : !condition->is_opposite;
    return text && text_passes(condition, text);
}

static bool step_fits(const struct matcher *matcher, size_t step, ipro_id node)
{
    bool holds = true;
    for (size_t place = matcher->first_condition[step]; place; place = matcher->next_condition[place - 1]) {
        const struct ipro_query_condition *condition = &matcher->path->conditions.items[place - 1];
        if (condition->follows_or && holds)
            break;
        holds = (holds || condition->follows_or) && passes(matcher, condition, node) != condition->is_negated;
    }
    return holds;
}

static void go_down(const struct matcher *matcher, ipro_id node)
{
    const uint8_t *above = matcher->takes + matcher->tree->nodes[node].parent * matcher->row_bytes;
    size_t tested_step = SIZE_MAX;
    bool is_next = true, fits = false; /* a path may start anywhere */
    for (size_t i = 0; i < matcher->states.count; i++) {
        struct state state = matcher->states.items[i];
        if (is_next || (state.repeats && has_bit(above, i))) {
            fits = state.step == tested_step ? fits : step_fits(matcher, state.step, node);
            tested_step = state.step;
            if (fits)
                set_bit(matcher->takes + node * matcher->row_bytes, i);
        }
        is_next = has_bit(above, i) || (is_next && state.repeats);
    }
}

static bool go_up(const struct matcher *matcher, ipro_id node)
{
    const uint8_t *below = matcher->finishes_below + node * matcher->row_bytes;
    bool rest_finishes = true, is_on_path = false; /* the rest are the states after this one */
    for (size_t i = matcher->states.count; i-- > 0;) {
        bool repeats = matcher->states.items[i].repeats;
        if (has_bit(matcher->takes + node * matcher->row_bytes, i) &&
            (rest_finishes || (repeats && has_bit(below, i)))) {
            set_bit(matcher->finishes_below + matcher->tree->nodes[node].parent * matcher->row_bytes, i);
            is_on_path = true;
        }
        rest_finishes = has_bit(below, i) || (rest_finishes && repeats);
    }
    return is_on_path;
}

static void begin_path(struct matcher *matcher, const struct ipro_path_query *path)
{
    matcher->path = path;
    for (size_t step = 0; step < path->steps.count; step++)
        for (size_t i = 0; i < path->steps.items[step].least + path->steps.items[step].takes_more; i++)
            IPRO_PUSH(matcher->states, {step, i == path->steps.items[step].least});
    matcher->first_condition = ipro_alloc(path->steps.count, sizeof(size_t));
    matcher->next_condition = ipro_alloc(path->conditions.count, sizeof(size_t));
    for (size_t i = path->conditions.count; i-- > 0;) {
        matcher->next_condition[i] = matcher->first_condition[path->conditions.items[i].step];
        matcher->first_condition[path->conditions.items[i].step] = i + 1;
    }
    matcher->row_bytes = matcher->states.count / 8 + 1;
    matcher->takes = ipro_alloc(matcher->tree->node_count, matcher->row_bytes);
    matcher->finishes_below = ipro_alloc(matcher->tree->node_count, matcher->row_bytes);
}

static void match_path(struct matcher matcher, const struct ipro_path_query *path, bool *is_kept)
{
    begin_path(&matcher, path);
    for (ipro_id node = 1; node < matcher.tree->node_count; node++)
        if (matcher.tree->nodes[node].runs > 0)
            go_down(&matcher, node);
    for (ipro_id node = (ipro_id)matcher.tree->node_count; node-- > 1;) {
        bool is_on_path = go_up(&matcher, node);
        is_kept[node] = path->operation == IPRO_UNION          ? is_kept[node] || is_on_path
                        : path->operation == IPRO_INTERSECTION ? is_kept[node] && is_on_path
                                                               : is_kept[node] != is_on_path;
    }
    free(matcher.states.items);
    free(matcher.first_condition);
    free(matcher.next_condition);
    free(matcher.takes);
    free(matcher.finishes_below);
}

bool *ipro_query_match(struct ipro_query *query, const struct ipro_query_tree *tree)
{
    struct matcher matcher = {.query = query,
                              .tree = tree,
                              .depths = ipro_alloc(tree->node_count, sizeof(uint32_t)),
                              .has_children = ipro_alloc(tree->node_count, sizeof(bool))};
    bool *is_kept = ipro_alloc(tree->node_count, sizeof *is_kept);
    for (ipro_id node = 1; node < tree->node_count; node++) {
        matcher.depths[node] = matcher.depths[tree->nodes[node].parent] + 1;
        matcher.has_children[tree->nodes[node].parent] |= tree->nodes[node].runs > 0;
    }
    for (size_t i = 0; i < query->paths.count; i++)
        match_path(matcher, &query->paths.items[i], is_kept);
    if (!memchr(is_kept, true, tree->node_count))
        ipro_scanner_warn(&query->scanner, NULL,
                          tree->run_count > 1 && !tree->takes_any_run
                              ? "a condition must hold in all runs; --query-runs any asks for one"
                              : NULL,
                          "the query matches no path");
    free(matcher.depths);
    free(matcher.has_children);
    return is_kept;
}
