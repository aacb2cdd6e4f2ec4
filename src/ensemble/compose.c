/* SPDX-License-Identifier: MIT */
#include "ensemble/compose.h"

#include "base/text.h"
#include "base/units.h"
#include "profile/imported.h"
#include "profile/metric_names.h"

#include <math.h>
#include <string.h>

enum { MOST_COPIES_NAMED = 5 };

void ipro_composer_begin(struct ipro_composer *composer, struct ipro_ensemble *ensemble,
                         const struct ipro_loading *loading)
{
    *composer = (struct ipro_composer){.ensemble = ensemble, .loading = loading, .first_run = ensemble->runs.count};
    IPRO_SET_INIT(composer->originals, fingerprint);
    ensemble->metric_count = 1 + loading->more_count;
    for (size_t i = 0; i < ensemble->metric_count; i++)
        if (!ensemble->metrics[i].name)
            ensemble->metrics[i] = (struct ipro_ensemble_metric){
                .name = ipro_intern(&ensemble->strings, i == 0 ? loading->filter.metric : loading->more_metrics[i - 1]),
                .asked_as = ipro_intern(&ensemble->strings, i == 0 ? NULL : loading->more_metrics[i - 1]),
                .adds_up = true};
}

static void count_run(struct ipro_some_runs *runs, const char *file)
{
    runs->first = runs->count++ == 0 ? file : runs->first;
}

/* NAN for a unit that is no time. */
static double seconds_in(const char *unit)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    for (size_t i = 0; i < IPRO_COUNT_OF(units); i++)
        if (strcmp(unit, units[i]) == 0)
            return pow(1000, -(double)i);
    return NAN;
}

/* Only times are alike enough to be compared under different names. */
static int find_factor(struct ipro_composer *composer, struct ipro_ensemble_metric *known,
                       const struct ipro_read_run *read, const struct ipro_metric *own, double *factor,
                       struct ipro_error *error)
{
    struct ipro_ensemble *ensemble = composer->ensemble;
    if (!known->unit) {
        known->name = ipro_intern(&ensemble->strings, own->name);
        known->unit = ipro_intern(&ensemble->strings, own->unit);
    }
    bool has_same_name = strcmp(known->name, own->name) == 0;
    *factor =
        has_same_name && strcmp(known->unit, own->unit) == 0 ? 1 : seconds_in(own->unit) / seconds_in(known->unit);
    if (isnan(*factor))
        return ipro_refuse(error,
                           has_same_name ? "compare runs of one kind; --where 'file!=NAME' leaves one out"
                                         : "choose a metric that both have with --metric, or compare runs of one kind",
                           "the %s differ: %s has %s in '%s', but %s has %s in '%s'",
                           has_same_name ? "units" : "metrics", read->file, own->name, own->unit,
                           ensemble->runs.count > 0 ? ensemble->runs.items[0].file : "another run", known->name,
                           known->unit);
    if (known != ensemble->metrics)
        return 0;
    if (!has_same_name && composer->with_other_metric.count == 0)
        composer->other_metric = ipro_intern(&ensemble->strings, own->name);
    if (!has_same_name)
        count_run(&composer->with_other_metric, read->file);
    return 0;
}

static int add_figures(struct ipro_composer *composer, const struct ipro_read_run *read, size_t index,
                       struct ipro_error *error)
{
    struct ipro_ensemble_metric *known = &composer->ensemble->metrics[index];
    const struct ipro_run_metric *own = &read->tree.metrics[index];
    double factor = NAN;
    if (own->metric && find_factor(composer, known, read, own->metric, &factor, error) != 0)
        return -EINVAL;
    known->adds_up &= !own->metric || own->adds_up;
    known->is_inclusive |= own->metric && ipro_metric_came_inclusive(own->metric);
    known->figures.items = ipro_grow(known->figures.items, &known->figures.capacity,
                                     known->figures.count + read->tree.nodes.count, sizeof *known->figures.items);
    for (size_t node = 0; node < read->tree.nodes.count; node++)
        known->figures.items[known->figures.count++] =
            own->metric ? (struct ipro_figure){own->figures[node].self * factor, own->figures[node].total * factor}
                        : (struct ipro_figure){NAN, NAN};
    return 0;
}

static void add_cells(struct ipro_ensemble *ensemble, const struct ipro_run_tree *tree)
{
    size_t first = ensemble->cells.count;
    ensemble->cells.count += tree->nodes.count;
    ensemble->cells.items = ipro_grow(ensemble->cells.items, &ensemble->cells.capacity, ensemble->cells.count,
                                      sizeof *ensemble->cells.items);
    struct ipro_ensemble_cell *cells = ensemble->cells.items + first;
    for (size_t id = 0; id < tree->nodes.count; id++) {
        const struct ipro_ensemble_node *node = &tree->nodes.items[id];
        cells[id].run = (uint32_t)ensemble->runs.count;
        if (id > 0)
            cells[id].node = IPRO_SET_ADD(ensemble->nodes, cells[node->parent].node, node->depth,
                                          ipro_intern(&ensemble->strings, node->name));
    }
    ensemble->is_of_functions |= tree->is_of_functions;
}

static bool is_dropped_copy(struct ipro_composer *composer, const struct ipro_read_run *read)
{
    ipro_id id = IPRO_SET_ADD(composer->originals, read->fingerprint, read->file);
    if (composer->originals.items[id].file == read->file)
        return false;
    count_run(&composer->copies, read->file);
    if (composer->copies.count <= MOST_COPIES_NAMED)
        ipro_ensemble_warn(composer->ensemble, "%s is repeated: it is a copy of %s, and counts %s.", read->file,
                           composer->originals.items[id].file, composer->loading->drops_copies ? "once" : "again");
    return composer->loading->drops_copies;
}

static void explain_lack(struct ipro_composer *composer, const struct ipro_read_run *read)
{
    const char *wanted = composer->loading->filter.metric;
    if (!wanted) {
        ipro_error_set(&composer->lack, 0, "mark some with IPRO_BEGIN and IPRO_END, or use --by path",
                       "no run has regions");
        return;
    }
    char *names = NULL;
    struct ipro_guess guess = {.typed = wanted};
    for (size_t id = 1; id < read->profile.metrics.count; id++)
        ipro_append(&names, ", ", "%s", read->profile.metrics.items[id].name);
    ipro_guess_metric(&guess, &read->profile);
    ipro_error_set(&composer->lack, 0, NULL, "no run has the metric '%s'", wanted);
    if (guess.best)
        ipro_error_advise(&composer->lack, "did you mean '%s'? %s has: %s", guess.best, read->file, names);
    else
        ipro_error_advise(&composer->lack, "%s has: %s", read->file, names ? names : "none");
    free(names);
}

static bool has_failed(const struct ipro_profile *profile)
{
    return ipro_profile_number(profile, "exit_status") > 0 || ipro_profile_text(profile, "fatal_signal") ||
           ipro_profile_number(profile, "fatal_signal") > 0 || ipro_profile_has_note(profile, "recovered") ||
           ipro_profile_has_note(profile, "missing-shards");
}

static void note_doubts(struct ipro_composer *composer, const struct ipro_read_run *read)
{
    const struct ipro_profile *profile = &read->profile;
    if (has_failed(profile))
        count_run(&composer->failed, read->file);
    if (read->is_empty)
        count_run(&composer->empty, read->file);
    for (size_t id = 1; id < profile->notes.count; id++)
        if (strcmp(profile->notes.items[id].topic, IPRO_TOPIC_SKIPPED) == 0)
            ipro_ensemble_warn(
                composer->ensemble, "%s%s%s", strstr(profile->notes.items[id].text, read->file) ? "" : read->file,
                strstr(profile->notes.items[id].text, read->file) ? "" : ": ", profile->notes.items[id].text);
    if (!read->tree.metrics[0].metric && composer->without_metric.count == 0)
        explain_lack(composer, read);
    if (!read->tree.metrics[0].metric)
        count_run(&composer->without_metric, read->file);
}

static int meets_conditions(const struct ipro_loading *loading, const struct ipro_run *run, struct ipro_error *error)
{
    int result = 1;
    for (size_t i = 0; i < loading->condition_count; i++) {
        int own = ipro_condition_test(&loading->conditions[i], run, error);
        result = own == 0 || result == 0 ? 0 : own < 0 ? own : result; /* no error for a run that is left out anyway */
    }
    return result;
}

int ipro_composer_add(struct ipro_composer *composer, const struct ipro_read_run *read, struct ipro_error *error)
{
    struct ipro_ensemble *ensemble = composer->ensemble;
    struct ipro_run run = {.file = read->file,
                           .resources = read->resources,
                           .fingerprint = read->fingerprint,
                           .has_failed = has_failed(&read->profile),
                           .is_empty = read->is_empty || !read->tree.metrics[0].metric};
    IPRO_PUSH(ensemble->files, read->file);
    ipro_take_facts(&run, &ensemble->strings, &read->profile);
    int result = meets_conditions(composer->loading, &run, error);
    if (result == 0 && !composer->left_out.file) {
        composer->left_out = run;
        return 0;
    }
    if (result <= 0 || is_dropped_copy(composer, read)) {
        free(run.facts.items);
        return result < 0 ? result : 0;
    }
    result = ensemble->cells.count + read->tree.nodes.count > UINT32_MAX
                 ? ipro_refuse(error, "use --by function, or fewer runs", "the runs have more than %u paths together",
                               UINT32_MAX)
                 : 0;
    for (size_t i = 0; i < ensemble->metric_count && result == 0; i++)
        result = add_figures(composer, read, i, error);
    for (size_t i = 0; i < read->pop.count; i++)
        IPRO_PUSH(run.pop, {ipro_intern(&ensemble->strings, read->pop.items[i].name), read->pop.items[i].pop});
    note_doubts(composer, read);
    add_cells(ensemble, &read->tree);
    IPRO_PUSH(ensemble->runs, run);
    return result;
}

static void note_runs(struct ipro_ensemble *ensemble, struct ipro_some_runs runs, char *what)
{
    if (runs.count == 1)
        ipro_ensemble_note(ensemble, "%s %s.", runs.first, what);
    else if (runs.count > 1)
        ipro_ensemble_note(ensemble, "Each of %s runs, first %s, %s.", ipro_show_count((double)runs.count).text,
                           runs.first, what);
    free(what);
}

static int check_runs(const struct ipro_composer *composer, const char *what, struct ipro_error *error)
{
    const struct ipro_ensemble *ensemble = composer->ensemble;
    size_t runs = ensemble->runs.count - composer->first_run;
    const struct ipro_run *example = runs > 0 ? &ensemble->runs.items[composer->first_run] : &composer->left_out;
    if (!example->file)
        return ipro_refuse(error, "give files that ipro run wrote, or of a kind that ipro import --help lists",
                           "there is no profile in %s", what);
    for (size_t i = 0; i < composer->loading->condition_count; i++)
        if (!composer->loading->conditions[i].has_met_key)
            return ipro_refuse_key(example, composer->loading->conditions[i].key, error);
    if (runs == 0)
        return ipro_refuse(error, "ipro ensemble --view runs, without --where, lists the values",
                           "no run in %s meets the conditions", what);
    if (composer->without_metric.count == runs)
        return ipro_refuse(error, composer->lack.remedy, "%s in %s", composer->lack.cause, what);
    return 0;
}

int ipro_composer_end(struct ipro_composer *composer, int result, const char *what, struct ipro_error *error)
{
    struct ipro_ensemble *ensemble = composer->ensemble;
    if (result == 0 && (result = check_runs(composer, what, error)) == 0) {
        const char *metric = ensemble->metrics[0].name;
        note_runs(ensemble, composer->failed, ipro_format("failed or was cut short, and is counted all the same"));
        note_runs(ensemble, composer->copies,
                  ipro_format("is a copy of another run, and %s",
                              composer->loading->drops_copies
                                  ? "is left out"
                                  : "makes the spread look smaller; --unique leaves it out"));
        note_runs(ensemble, composer->without_metric, ipro_format("has no %s", metric));
        note_runs(ensemble, composer->empty, ipro_format("has no %s in what was asked for", metric));
        note_runs(ensemble, composer->with_other_metric,
                  ipro_format("has another time, such as %s, that stands for %s",
                              composer->other_metric ? composer->other_metric : "", metric));
        ipro_ensemble_index(ensemble);
    }
    free(composer->left_out.facts.items);
    ipro_set_free(&composer->originals.set);
    return result;
}
