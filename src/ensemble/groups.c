/* SPDX-License-Identifier: MIT */
/* The view `groups`. Scripts get a row for each path and group; people get the groups side by side. */
#include "base/sample.h"
#include "ensemble/change.h"
#include "ensemble/facts.h"
#include "ensemble/plots.h"
#include "ensemble/rows.h"

#include <math.h>
#include <string.h>

enum { MOST_GROUPS_SIDE_BY_SIDE = 6, NO_GROUP = -1 };
static const double risk_of_speedup = 0.05;

struct comparison {
    struct ipro_table *table;
    const struct ipro_ensemble *ensemble;
    const struct ipro_ensemble_options *options;
    ptrdiff_t *baselines;         /* by group */
    struct ipro_moments *moments; /* by group, for one row */
    struct ipro_cell *cells;
    bool is_side_by_side;
};

static const struct ipro_run *first_run_of(const struct ipro_ensemble *ensemble, size_t group)
{
    return &ensemble->runs.items[ensemble->groups.items[group].first_run];
}

static bool differ_only_in(const struct ipro_ensemble *ensemble, size_t one, size_t other, const char *key)
{
    for (size_t i = 0; i < ensemble->group_keys.count; i++) {
        const char *own = ensemble->group_keys.items[i];
        if (strcmp(own, key) != 0 &&
            ipro_runs_differ_in(first_run_of(ensemble, one), first_run_of(ensemble, other), own))
            return false;
    }
    return true;
}

/* With KEY=VALUE each group is paired with the one that has that value, and its own for the other keys. */
static size_t pair_by_condition(const struct comparison *comparison, const char *text)
{
    const struct ipro_ensemble *ensemble = comparison->ensemble;
    struct ipro_condition condition;
    struct ipro_error ignored;
    size_t paired = 0;
    bool is_valid = ipro_condition_parse(&condition, text, &ignored) == 0;
    for (size_t base = ensemble->groups.count; is_valid && base-- > 0;) {
        if (ipro_condition_test(&condition, first_run_of(ensemble, base), &ignored) != 1)
            continue;
        for (size_t group = 0; group < ensemble->groups.count; group++) {
            if (differ_only_in(ensemble, group, base, condition.key)) {
                comparison->baselines[group] = (ptrdiff_t)base;
                paired += group != base || ensemble->groups.count == 1;
            }
        }
    }
    ipro_condition_free(&condition);
    return paired;
}

static int choose_baselines(const struct comparison *comparison, struct ipro_error *error)
{
    const struct ipro_ensemble *ensemble = comparison->ensemble;
    const char *wanted = comparison->options->baseline;
    ptrdiff_t named = wanted ? NO_GROUP : 0;
    for (size_t group = 0; wanted && group < ensemble->groups.count; group++)
        named = strcmp(ensemble->groups.items[group].label, wanted) == 0 ? (ptrdiff_t)group : named;
    for (size_t group = 0; group < ensemble->groups.count; group++)
        comparison->baselines[group] = named;
    if (named != NO_GROUP || pair_by_condition(comparison, wanted) > 0)
        return 0;
    char *labels = NULL;
    for (size_t group = 0; group < ensemble->groups.count && group < 20; group++)
        ipro_append(&labels, " ", "'%s'", ensemble->groups.items[group].label);
    int result = ipro_refuse(error, NULL, "the baseline '%s' is no group, and pairs none with another", wanted);
    ipro_error_advise(error, "give KEY=VALUE for a key of --group-by, or one of %s", labels);
    free(labels);
    return result;
}

/* A bare number would not say what it is. */
static const char *title_of(struct ipro_strings *strings, const struct ipro_ensemble *ensemble, size_t group)
{
    const char *label = ensemble->groups.items[group].label;
    return isnan(ipro_number_in(label)) ? label
                                        : ipro_intern_format(strings, "%s=%s", ensemble->group_keys.items[0], label);
}

static void begin(struct comparison *comparison)
{
    const struct ipro_ensemble *ensemble = comparison->ensemble;
    enum ipro_column_type type = ipro_shown_type(ensemble);
    const struct ipro_column for_each_group[] = {{"group", "Group", IPRO_COLUMN_TEXT},
                                                 {"runs", "Runs", IPRO_COLUMN_COUNT},
                                                 {"mean", "Mean", type},
                                                 {"stddev", "Deviation", type},
                                                 {"speedup", "Speed-up", IPRO_COLUMN_RATIO},
                                                 {"baseline", NULL, IPRO_COLUMN_TEXT}};
    struct ipro_strings titles = {0};
    IPRO_VECTOR(struct ipro_column) columns = {0};
    IPRO_PUSH(columns, {"path", ipro_node_title(ensemble), IPRO_COLUMN_PATH});
    for (size_t i = 0; !comparison->is_side_by_side && i < IPRO_COUNT_OF(for_each_group); i++)
        IPRO_PUSH(columns, for_each_group[i]);
    for (size_t group = 0; comparison->is_side_by_side && group < ensemble->groups.count; group++) {
        IPRO_PUSH(columns, {NULL, title_of(&titles, ensemble, group), type});
        IPRO_PUSH(columns,
                  {NULL, comparison->baselines[group] == (ptrdiff_t)group ? NULL : "Speed-up", IPRO_COLUMN_RATIO});
    }
    ipro_table_init(comparison->table, "groups", columns.items, columns.count);
    comparison->cells = ipro_alloc(columns.count, sizeof *comparison->cells);
    free(columns.items);
    ipro_strings_free(&titles);
}

static void add_rows(const struct comparison *comparison, struct ipro_cell path, bool is_rate)
{
    const struct ipro_ensemble *ensemble = comparison->ensemble;
    const char *absent =
        comparison->options->rows.is_for_people ? NULL : "the group or its baseline has no value there";
    struct ipro_cell *cells = comparison->cells;
    cells[0] = path;
    for (size_t group = 0; group < ensemble->groups.count; group++) {
        ptrdiff_t base = comparison->baselines[group];
        struct ipro_moments own = comparison->moments[group];
        double ratio = base == NO_GROUP ? NAN : comparison->moments[base].mean / own.mean;
        bool is_negative = own.mean < 0 || ratio < 0;
        struct ipro_cell speedup =
            is_negative ? ipro_null("a mean is below 0") : ipro_number_or(is_rate ? 1 / ratio : ratio, absent);
        if (comparison->is_side_by_side) {
            cells[1 + 2 * group] = ipro_number(own.mean);
            cells[2 + 2 * group] = speedup;
        } else if (own.count > 0 || !comparison->options->rows.is_for_people) {
            ipro_table_add_row(
                comparison->table,
                (struct ipro_cell[]){path, ipro_text(ensemble->groups.items[group].label), ipro_number(own.count),
                                     ipro_number_or(own.mean, absent), ipro_number(sqrt(own.variance)), speedup,
                                     ipro_text(base == NO_GROUP ? NULL : ensemble->groups.items[base].label)});
        }
    }
    if (comparison->is_side_by_side)
        ipro_table_add_row(comparison->table, cells);
}

/* For the row that was just added. Side by side, nothing else shows the spread. */
static void note_noise(const struct comparison *comparison, const char *row)
{
    size_t unsure = 0, first = 0;
    for (size_t group = 0; group < comparison->ensemble->groups.count; group++) {
        ptrdiff_t base = comparison->baselines[group];
        if (base == NO_GROUP || base == (ptrdiff_t)group)
            continue;
        struct ipro_evidence evidence = {.sides = {comparison->moments[base], comparison->moments[group]}};
        struct ipro_change change = ipro_estimate_change(&evidence, risk_of_speedup);
        if (evidence.sides[IPRO_BEFORE].count + evidence.sides[IPRO_AFTER].count > IPRO_SIDES &&
            change.before != change.after && !isnan(change.margin) && !ipro_change_is_significant(&change))
            first = unsure++ == 0 ? group : first;
    }
    const char *title = title_of(&comparison->table->strings, comparison->ensemble, first);
    if (unsure == 1)
        ipro_table_note(comparison->table, "For %s, the speed-up of %s is within the noise.", row, title);
    else if (unsure > 1)
        ipro_table_note(comparison->table, "For %s, the speed-ups of %zu groups, first %s, are within the noise.", row,
                        unsure, title);
}

/* A sum over threads hides what more threads won, so the time on the clock comes first. */
static void add_wall_time(const struct comparison *comparison)
{
    const struct ipro_ensemble *ensemble = comparison->ensemble;
    bool is_known = ipro_shown_type(ensemble) == IPRO_COLUMN_SECONDS;
    for (const struct ipro_run *run = ensemble->runs.items; run < ensemble->runs.items + ensemble->runs.count; run++) {
        is_known &= !isnan(ipro_run_number(run, "wall_time"));
        ipro_moments_add(&comparison->moments[run->group], ipro_run_number(run, "wall_time"));
    }
    if (!is_known)
        return;
    add_rows(comparison, ipro_path(ipro_table_add_path(comparison->table, 0, IPRO_WALL_TIME_ROW)), false);
    note_noise(comparison, "the wall time");
}

static void note_other_resources(struct ipro_table *table, const struct ipro_ensemble *ensemble)
{
    static const char *const keys[] = {"mpi_size", "mpi.world.size", "env.OMP_NUM_THREADS"};
    bool differ = false;
    for (size_t group = 1; group < ensemble->groups.count; group++)
        for (size_t i = 0; i < IPRO_COUNT_OF(keys); i++)
            differ |= ipro_runs_differ_in(first_run_of(ensemble, 0), first_run_of(ensemble, group), keys[i]);
    if (differ && ensemble->metrics[0].adds_up && ipro_shown_type(ensemble) == IPRO_COLUMN_SECONDS)
        ipro_table_note(table, "The groups differ in ranks or threads, and a sum over those hides what more of them "
                               "won; --view scaling shows that.");
}

int ipro_ensemble_groups(struct ipro_table *table, const struct ipro_ensemble *ensemble,
                         const struct ipro_ensemble_options *options, struct ipro_error *error)
{
    size_t groups = ensemble->groups.count;
    if (ensemble->group_keys.count == 0)
        return ipro_refuse(error, "add --group-by KEY; --view runs lists the keys that vary",
                           "the runs are not in groups");
    struct comparison comparison = {table,
                                    ensemble,
                                    options,
                                    ipro_alloc(groups, sizeof(ptrdiff_t)),
                                    ipro_alloc(groups, sizeof(struct ipro_moments)),
                                    NULL,
                                    options->rows.is_for_people && groups <= MOST_GROUPS_SIDE_BY_SIDE};
    int result = choose_baselines(&comparison, error);
    if (result == 0) {
        begin(&comparison);
        ipro_describe_ensemble(table, ensemble, options);
        ipro_table_lead(table, "Means, and speed-ups against %s",
                        options->baseline ? options->baseline : title_of(&table->strings, ensemble, 0));
        add_wall_time(&comparison);
        struct ipro_node_rows rows = comparison.is_side_by_side ? ipro_node_rows(ensemble, options)
                                                                : ipro_node_rows_by_group(table, ensemble, options);
        struct ipro_grouped_cells grouped = {0};
        for (size_t i = !ensemble->metrics[0].adds_up; i <= rows.nodes.count; i++) {
            ipro_id node = i > 0 ? rows.nodes.items[i - 1] : 0;
            ipro_group_cells(&grouped, ensemble, options, node);
            for (size_t group = 0; group < groups; group++)
                comparison.moments[group] = ipro_group_moments(&grouped, group);
            add_rows(&comparison, ipro_node_path(&rows, table, ensemble, node), ipro_shown_is_rate(ensemble));
            if (node == 0)
                note_noise(&comparison, "the whole run");
        }
        if (options->has_plots)
            ipro_plot_group_curves(table, ensemble, options);
        note_other_resources(table, ensemble);
        ipro_note_rare_paths(table, ensemble, &rows);
        ipro_add_ensemble_notes(table, ensemble, rows.left_out);
        ipro_grouped_cells_free(&grouped);
        ipro_node_rows_free(&rows);
    }
    free(comparison.baselines);
    free(comparison.moments);
    free(comparison.cells);
    return result;
}
