/* SPDX-License-Identifier: MIT */
#include "ensemble/refine.h"

#include "ensemble/query.h"
#include "ensemble/squash.h"
#include "profile/metric_names.h"
#include "profile/squash.h"

#include <string.h>

/* Among the first `count`. */
static const struct ipro_derivation *find_derivation(const struct ipro_refinement *refinement, size_t count,
                                                     const char *name)
{
    while (count-- > 0)
        if (strcmp(refinement->derivations.items[count].expression.name, name) == 0)
            return &refinement->derivations.items[count];
    return NULL;
}

static void ask_for(struct ipro_refinement *refinement, size_t derived_so_far, const char *name)
{
    for (size_t i = 0; i < refinement->metrics.count; i++)
        if (strcmp(refinement->metrics.items[i], name) == 0)
            return;
    if (!find_derivation(refinement, derived_so_far, name))
        IPRO_PUSH(refinement->metrics, name);
}

int ipro_refinement_plan(struct ipro_refinement *refinement, struct ipro_loading *loading, struct ipro_error *error)
{
    size_t derived = refinement->derivations.count;
    for (size_t i = 0; i < loading->more_count; i++)
        ask_for(refinement, derived, loading->more_metrics[i]);
    for (size_t i = 0; i < derived; i++) {
        const struct ipro_expression *expression = &refinement->derivations.items[i].expression;
        for (size_t j = 0; j < expression->operands.count; j++)
            if (!expression->operands.items[j].is_metadata)
                ask_for(refinement, i, expression->operands.items[j].name);
    }
    for (size_t i = 0; i < refinement->query.attributes.count; i++)
        if (refinement->query.attributes.items[i].kind == IPRO_METRIC_ATTRIBUTE)
            ask_for(refinement, derived, refinement->query.attributes.items[i].name);
    if (refinement->metrics.count + derived >= IPRO_MAX_ENSEMBLE_METRICS)
        return ipro_refuse(error, "use fewer, and write metadata as meta(KEY), which does not count",
                           "the options name %zu metrics, but an ensemble holds %d beside the main one",
                           refinement->metrics.count + derived, IPRO_MAX_ENSEMBLE_METRICS - 1);
    loading->more_metrics = refinement->metrics.items;
    loading->more_count = refinement->metrics.count;

    if (derived > 0)
        refinement->shown = loading->filter.metric ? find_derivation(refinement, derived, loading->filter.metric)
                                                   : &refinement->derivations.items[derived - 1];
    if (refinement->shown)
        loading->filter.metric = NULL;
    refinement->ends_in_functions = refinement->query.scanner.text && loading->kind == IPRO_BY_FUNCTION;
    if (refinement->ends_in_functions)
        loading->kind = IPRO_BY_PATH;
    return 0;
}

static bool shows_unsummed_values(const struct ipro_refinement *refinement, const struct ipro_ensemble *ensemble)
{
    if (!refinement->shown)
        return !ensemble->metrics[0].adds_up;
    for (size_t i = 1; i < ensemble->metric_count; i++)
        if (!ensemble->metrics[i].adds_up && !ensemble->metrics[i].is_derived)
            return true;
    return false;
}

static int apply_query(struct ipro_refinement *refinement, struct ipro_ensemble *ensemble)
{
    bool *is_kept = ipro_ensemble_match(ensemble, &refinement->query, refinement->takes_any_run);
    if (!is_kept)
        return -EINVAL;
    bool has_added = ipro_ensemble_squash(ensemble, is_kept);
    has_added |= refinement->ends_in_functions && ipro_ensemble_merge_into_functions(ensemble);
    if (has_added && shows_unsummed_values(refinement, ensemble))
        ipro_ensemble_note(ensemble, IPRO_NOTE_OF_ADDED_PATHS);
    for (size_t i = 0; i < refinement->derivations.count; i++) /* a ratio of sums is no sum of ratios */
        ipro_derivation_compute(ensemble, &refinement->derivations.items[i]);
    free(is_kept);
    return 0;
}

/* So that a view which takes "NAME (exc)" gets that, whichever side it looks at. */
static void pin_side(struct ipro_ensemble_metric *metric)
{
    enum ipro_side side = metric->asked_as ? ipro_side_named(metric->asked_as) : IPRO_EITHER_SIDE;
    for (size_t cell = 0; side != IPRO_EITHER_SIDE && cell < metric->figures.count; cell++) {
        struct ipro_figure *figure = &metric->figures.items[cell];
        figure->self = figure->total = side == IPRO_SELF_SIDE ? figure->self : figure->total;
    }
}

int ipro_refinement_apply(struct ipro_refinement *refinement, struct ipro_ensemble *ensemble, struct ipro_error *error)
{
    int result = 0;
    for (size_t i = 0; i < refinement->derivations.count && result == 0; i++)
        result = ipro_ensemble_derive(ensemble, &refinement->derivations.items[i], error);
    if (result == 0 && refinement->query.scanner.text)
        result = apply_query(refinement, ensemble);
    for (size_t i = 1; i < ensemble->metric_count; i++)
        pin_side(&ensemble->metrics[i]);
    if (result == 0 && refinement->shown) {
        struct ipro_ensemble_metric first = ensemble->metrics[0];
        ensemble->metrics[0] = *refinement->shown->metric;
        *refinement->shown->metric = first;
    }
    return result;
}

void ipro_refinement_free(struct ipro_refinement *refinement)
{
    for (size_t i = 0; i < refinement->derivations.count; i++)
        ipro_derivation_free(&refinement->derivations.items[i]);
    free(refinement->derivations.items);
    free(refinement->metrics.items);
    ipro_query_free(&refinement->query);
}
