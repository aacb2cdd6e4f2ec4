/* SPDX-License-Identifier: MIT */
/* The views of counted calls: `calls`, `arcs` and `score`. */
#include "profile/calls.h"
#include "analysis/cost_table.h"
#include "base/units.h"
#include "profile/imported.h"

#include <math.h>

enum { BRIEF_ROWS = 10 };

static const char no_samples[] = "it was not timed, and too short for a sample";

struct function_row {
    struct ipro_arc sums;
    const char *timing;
    double self; /* NAN when not known */
    double total;
    double overhead;
};

typedef IPRO_VECTOR(struct function_row) function_rows;

static bool is_exact(const struct ipro_call_figures *figures)
{
    return figures->timed_calls == figures->calls && figures->unfinished_calls == 0;
}

/* By function. Code that was inlined and not counted is part of the function that holds it, as its calls would be. */
static struct ipro_costs *sampled_costs(const struct ipro_selection *selection, const ipro_arcs *functions)
{
    const struct ipro_profile *profile = selection->profile;
    struct ipro_selection of_cpu_time = *selection;
    of_cpu_time.metric = ipro_profile_find_metric(profile, IPRO_METRIC_CPU_TIME);
    struct ipro_costs *costs = ipro_alloc(profile->functions.count, sizeof *costs);
    ipro_groups groups = ipro_group_stacks(&of_cpu_time, ipro_by_function);
    if (ipro_has_exact_arcs(selection))
        ipro_take_totals_from_arcs(&groups, &of_cpu_time);
    for (size_t i = 0; i < groups.count; i++)
        costs[groups.items[i].key.first].total = groups.items[i].costs.total;
    free(groups.items);

    struct ipro_costs *of_stack = ipro_stack_costs(profile, of_cpu_time.metric);
    for (ipro_id stack = 1; stack < profile->stacks.count; stack++) {
        ipro_id owner = stack;
        while (profile->frames.items[profile->stacks.items[owner].frame].inlined > 0 &&
               !IPRO_SET_FIND(*functions, .callee = ipro_stack_function(profile, owner)))
            owner = profile->stacks.items[owner].parent;
        ipro_cost_add(&costs[ipro_stack_function(profile, owner)].self, of_stack[stack].self);
    }
    free(of_stack);
    return costs;
}

static double or_zero(double number)
{
    return isnan(number) ? 0 : number;
}

static int dearest_first(const void *left_item, const void *right_item, void *context)
{
    const struct function_row *left = left_item, *right = right_item;
    bool by_overhead = *(const bool *)context;
    int order = by_overhead ? IPRO_COMPARE(or_zero(right->overhead), or_zero(left->overhead))
                            : IPRO_COMPARE(or_zero(right->self), or_zero(left->self));
    order = order ? order : IPRO_COMPARE(right->sums.figures.calls, left->sums.figures.calls);
    return order ? order : IPRO_COMPARE(left->sums.callee, right->sums.callee);
}

static function_rows list_functions(const struct ipro_selection *selection, const ipro_arcs *functions,
                                    bool by_overhead)
{
    double timed_cost = ipro_profile_number(selection->profile, IPRO_KEY_TIMED_CALL_COST);
    double counted_cost = ipro_profile_number(selection->profile, IPRO_KEY_COUNTED_CALL_COST);
    struct ipro_costs *costs = sampled_costs(selection, functions);
    function_rows rows = {0};
    for (const struct ipro_arc *sums = functions->items + 1; sums < functions->items + functions->count; sums++) {
        const struct ipro_call_figures *figures = &sums->figures;
        const struct ipro_costs *sampled = &costs[sums->callee];
        struct function_row row = {*sums, "exact", figures->self, figures->total,
                                   figures->timed_calls * timed_cost +
                                       (figures->calls - figures->timed_calls) * counted_cost};
        if (!is_exact(figures)) {
            row.timing = figures->throttled_calls > 0                        ? "throttled"
                         : selection->is_imported && !selection->has_samples ? NULL
                                                                             : "sampled";
            row.self = sampled->total.samples > 0 ? sampled->self.value : NAN;
            row.total = sampled->total.samples > 0 ? sampled->total.value : NAN;
        }
        if (selection->function_matches[sums->callee])
            IPRO_PUSH(rows, row);
    }
    free(costs);
    ipro_sort(rows.items, rows.count, sizeof *rows.items, dearest_first, &by_overhead);
    return rows;
}

static void describe_calls(struct ipro_table *table, const struct ipro_profile *profile, const ipro_arcs *arcs)
{
    double calls = 0;
    for (size_t id = 1; id < arcs->count; id++)
        calls += arcs->items[id].figures.calls;
    ipro_table_add_meta(table, "calls", ipro_number_or(arcs->count > 1 ? calls : NAN, "none were counted"));
    if (arcs->count > 1)
        ipro_table_lead(table, "%s counted", ipro_show_counted(calls, "call", "calls").text);
    else if (ipro_profile_is_imported(profile))
        ipro_table_note(table, "The imported file has no counts of calls between functions.");
    else if (!ipro_profile_text(profile, IPRO_KEY_CALLS))
        ipro_table_note(table, "No calls were counted. Build the program with -finstrument-functions or -pg, and use "
                               "ipro run --calls.");
}

void ipro_view_calls(struct ipro_table *table, const struct ipro_selection *selection,
                     const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"count", "Calls", IPRO_COLUMN_COUNT},      {"self", "Self", IPRO_COLUMN_SECONDS},
        {"total", "Total", IPRO_COLUMN_SECONDS},    {"timing", "Timing", IPRO_COLUMN_TEXT},
        {"name", "Function", IPRO_COLUMN_FUNCTION}, {"module", "Module", IPRO_COLUMN_TEXT},
    };
    const struct ipro_profile *profile = selection->profile;
    ipro_arcs functions = ipro_call_figures_load(profile, false);
    function_rows rows = list_functions(selection, &functions, false);
    ipro_table_init(table, "calls", columns, IPRO_COUNT_OF(columns));
    describe_calls(table, profile, &functions);
    const char *untimed = selection->is_imported && !selection->has_samples
                              ? "the file has no times; --view flat has its costs"
                              : no_samples;
    bool has_throttled = false;
    for (size_t i = 0; i < rows.count && i < ipro_row_limit(options, options->brief ? BRIEF_ROWS : IPRO_USUAL_ROWS);
         i++) {
        const struct function_row *row = &rows.items[i];
        ipro_table_add_row(table, (struct ipro_cell[]){ipro_number(row->sums.figures.calls),
                                                       ipro_number_or(row->self, untimed),
                                                       ipro_number_or(row->total, untimed), ipro_text(row->timing),
                                                       ipro_text(profile->functions.items[row->sums.callee].name),
                                                       ipro_text(ipro_module_name(profile, row->sums.callee))});
    }
    for (size_t i = 0; i < rows.count; i++)
        has_throttled |= rows.items[i].sums.figures.throttled_calls > 0;
    if (has_throttled)
        ipro_table_note(table,
                        "A throttled function is still counted, but no longer timed: its times are from samples, "
                        "and also in its caller's self time. --view score says how to leave it out.");
    ipro_note_rows_left_out(table, rows.count);
    if (!options->brief)
        ipro_add_closing_notes(table, selection, 0, 0);
    free(rows.items);
    ipro_set_free(&functions.set);
}

static int most_calls_first(const void *left_item, const void *right_item, void *context)
{
    const struct ipro_arc *left = left_item, *right = right_item;
    (void)context;
    if (left->figures.calls != right->figures.calls)
        return IPRO_COMPARE(right->figures.calls, left->figures.calls);
    return left->callee != right->callee ? IPRO_COMPARE(left->callee, right->callee)
                                         : IPRO_COMPARE(left->caller, right->caller);
}

void ipro_view_arcs(struct ipro_table *table, const struct ipro_selection *selection,
                    const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"count", "Calls", IPRO_COLUMN_COUNT},     {"self", "Self", IPRO_COLUMN_SECONDS},
        {"total", "Total", IPRO_COLUMN_SECONDS},   {"caller", "Caller", IPRO_COLUMN_FUNCTION},
        {"caller_module", NULL, IPRO_COLUMN_TEXT}, {"callee", "Callee", IPRO_COLUMN_FUNCTION},
        {"callee_module", NULL, IPRO_COLUMN_TEXT},
    };
    const struct ipro_profile *profile = selection->profile;
    ipro_arcs arcs = ipro_call_figures_load(profile, true);
    ipro_table_init(table, "arcs", columns, IPRO_COUNT_OF(columns));
    describe_calls(table, profile, &arcs);
    ipro_sort(arcs.items + 1, arcs.count - 1, sizeof *arcs.items, most_calls_first, NULL);
    size_t matches = 0;
    for (const struct ipro_arc *arc = arcs.items + 1; arc < arcs.items + arcs.count; arc++) {
        if (!(selection->function_matches[arc->callee] || selection->function_matches[arc->caller]) ||
            matches++ >= ipro_row_limit(options, IPRO_USUAL_ROWS))
            continue;
        const char *reason = selection->is_imported ? "--view callers has the costs of an imported file"
                                                    : "not all of these calls were timed";
        bool is_timed = is_exact(&arc->figures);
        ipro_table_add_row(table,
                           (struct ipro_cell[]){ipro_number(arc->figures.calls),
                                                ipro_number_or(is_timed ? arc->figures.self : NAN, reason),
                                                is_timed && arc->figures.total < arc->figures.self * 0.999
                                                    ? ipro_null(NULL) /* recursive */
                                                    : ipro_number_or(is_timed ? arc->figures.total : NAN, reason),
                                                ipro_text(profile->functions.items[arc->caller].name),
                                                ipro_text(ipro_module_name(profile, arc->caller)),
                                                ipro_text(profile->functions.items[arc->callee].name),
                                                ipro_text(ipro_module_name(profile, arc->callee))});
    }
    ipro_note_rows_left_out(table, matches);
    ipro_add_closing_notes(table, selection, 0, 0);
    ipro_set_free(&arcs.set);
}

enum advice { KEEP, FILTER, MARK };

static enum advice *advise(const struct ipro_profile *profile, const ipro_arcs *functions, const function_rows *rows)
{
    enum advice *advice = ipro_alloc(profile->functions.count, sizeof *advice);
    for (size_t i = 0; i < rows->count; i++)
        if (ipro_calls_are_tiny(&rows->items[i].sums.figures, or_zero(rows->items[i].total)))
            advice[rows->items[i].sums.callee] = MARK;
    ipro_call_filter filter = ipro_call_filter_propose(profile, functions);
    for (size_t i = 0; i < filter.count; i++)
        if (filter.items[i].pattern)
            advice[filter.items[i].function] = FILTER;
    ipro_call_filter_free(&filter);
    return advice;
}

void ipro_view_score(struct ipro_table *table, const struct ipro_selection *selection,
                     const struct ipro_view_options *options)
{
    static const struct ipro_column columns[] = {
        {"overhead", "Overhead", IPRO_COLUMN_SECONDS},    {"count", "Calls", IPRO_COLUMN_COUNT},
        {"time_per_call", "A call", IPRO_COLUMN_SECONDS}, {"advice", "Advice", IPRO_COLUMN_TEXT},
        {"name", "Function", IPRO_COLUMN_FUNCTION},       {"module", "Module", IPRO_COLUMN_TEXT},
    };
    static const char *const advice_names[] = {[KEEP] = "keep", [FILTER] = "filter", [MARK] = "mark"};
    const struct ipro_profile *profile = selection->profile;
    ipro_arcs functions = ipro_call_figures_load(profile, false);
    function_rows rows = selection->is_imported ? (function_rows){0} : list_functions(selection, &functions, true);
    enum advice *advice = advise(profile, &functions, &rows);
    ipro_table_init(table, "score", columns, IPRO_COUNT_OF(columns));
    describe_calls(table, profile, &functions);
    if (selection->is_imported)
        ipro_table_note(table, "What counting cost is known only for ipro run --calls.");
    double overheads[IPRO_COUNT_OF(advice_names)] = {0};
    for (size_t i = 0; i < rows.count; i++) {
        const struct function_row *row = &rows.items[i];
        overheads[advice[row->sums.callee]] += row->overhead;
        if (i < ipro_row_limit(options, IPRO_USUAL_ROWS))
            ipro_table_add_row(table,
                               (struct ipro_cell[]){ipro_number(row->overhead), ipro_number(row->sums.figures.calls),
                                                    ipro_number_or(row->total / row->sums.figures.calls, no_samples),
                                                    ipro_text(advice_names[advice[row->sums.callee]]),
                                                    ipro_text(profile->functions.items[row->sums.callee].name),
                                                    ipro_text(ipro_module_name(profile, row->sums.callee))});
    }
    double overhead = rows.count > 0 ? overheads[KEEP] + overheads[FILTER] + overheads[MARK] : NAN;
    ipro_table_add_meta(table, "overhead", ipro_number_or(overhead, "no calls were counted"));
    ipro_table_add_meta(table, "saved_by_filter",
                        ipro_number_or(isnan(overhead) ? NAN : overheads[FILTER], "no calls were counted"));
    if (overhead > 0)
        ipro_table_lead(table, "Counting them took about %s, and the filter would save %s of that",
                        ipro_show_seconds(overhead).text, ipro_show_seconds(overheads[FILTER]).text);
    ipro_note_rows_left_out(table, rows.count);
    if (overheads[FILTER] > 0)
        ipro_table_note(table, "filter: write the file with ipro export FILE --to filter -o calls.filter, and add "
                               "@calls.filter to GCC's flags.");
    if (overheads[MARK] > 0)
        ipro_table_note(table,
                        "mark: give it __attribute__((no_instrument_function)), which would save %s more. A filter "
                        "cannot name it alone, or it was built with -pg.",
                        ipro_show_seconds(overheads[MARK]).text);
    ipro_add_closing_notes(table, selection, 0, 0);
    free(advice);
    free(rows.items);
    ipro_set_free(&functions.set);
}
