/* SPDX-License-Identifier: MIT */
#include "profile/squash.h"

#include "profile/imported.h"
#include "profile/metric_names.h"

#include <string.h>

struct place {
    ipro_id context;
    ipro_id location;
    ipro_id metric; /* key */
    ipro_id old_context;
    size_t value;
};

struct squash {
    struct ipro_profile *profile;
    const bool *is_kept;
    size_t stack_count; /* before */
    ipro_id *heirs;     /* by stack: what it becomes, or else the nearest that is kept above it */
};

static ipro_id move_context(const struct squash *squash, ipro_id id)
{
    struct ipro_context context = squash->profile->contexts.items[id];
    return IPRO_SET_ADD(squash->profile->contexts, context.region, squash->heirs[context.stack]);
}

static void keep_in_sight(const struct squash *squash, ipro_id shown)
{
    struct ipro_profile *profile = squash->profile;
    struct ipro_value *examples = ipro_alloc(squash->stack_count, sizeof *examples);
    for (size_t i = 0; i < profile->values.count; i++) {
        struct ipro_value value = profile->values.items[i];
        if (value.metric == shown && value.value != 0)
            examples[profile->contexts.items[value.context].stack] = value;
    }
    for (ipro_id stack = (ipro_id)squash->stack_count; stack-- > 1;) {
        struct ipro_value value = examples[stack], *above = &examples[profile->stacks.items[stack].parent];
        struct ipro_context context = profile->contexts.items[value.context];
        *above = above->metric ? *above : value;
        if (value.metric && squash->is_kept[stack] && context.stack != stack)
            IPRO_PUSH(profile->values,
                      {0, IPRO_SET_ADD(profile->contexts, context.region, stack), value.location, shown});
    }
    free(examples);
}

/* By metric. One that lies on no stack, such as a thread's page faults, is none of a query's business. */
static bool *metrics_on_stacks(const struct ipro_profile *profile)
{
    bool *is_on_stacks = ipro_alloc(profile->metrics.count, sizeof *is_on_stacks);
    for (size_t i = 0; i < profile->values.count; i++)
        is_on_stacks[profile->values.items[i].metric] |=
            profile->contexts.items[profile->values.items[i].context].stack != 0;
    return is_on_stacks;
}

static void move_values(const struct squash *squash, ipro_id shown)
{
    struct ipro_profile *profile = squash->profile;
    bool *is_on_stacks = metrics_on_stacks(profile), has_added = false;
    IPRO_SET(struct place) places; /* of values that a view would not add */
    IPRO_SET_INIT(places, metric);
    size_t count = 0;
    for (size_t i = 0; i < profile->values.count; i++) {
        struct ipro_value value = profile->values.items[i];
        const struct ipro_metric *metric = &profile->metrics.items[value.metric];
        ipro_id old_context = value.context, stack = profile->contexts.items[old_context].stack;
        if (is_on_stacks[value.metric] && !squash->is_kept[stack] &&
            !(squash->heirs[stack] && ipro_metric_adds_up(metric) && ipro_metric_came_inclusive(metric)))
            continue;
        value.context = move_context(squash, old_context);
        ipro_id id = stack && strcmp(metric->combine, "sum") != 0
                         ? IPRO_SET_ADD(places, value.context, value.location, value.metric, old_context, count)
                         : 0;
        if (places.items[id].old_context == old_context || !id) {
            profile->values.items[count++] = value;
            continue;
        }
        profile->values.items[places.items[id].value].value += value.value;
        has_added |= value.metric == shown;
    }
    profile->values.count = count;
    if (has_added)
        ipro_profile_note(profile, "query", IPRO_NOTE_OF_ADDED_PATHS);
    ipro_set_free(&places.set);
    free(is_on_stacks);
}

/* The arcs behind estimated stacks hold totals, which are now untrue. A kept function keeps all its counted calls. */
static void drop_arcs(const struct squash *squash)
{
    struct ipro_profile *profile = squash->profile;
    bool is_estimated = ipro_profile_stacks_are(profile, IPRO_STACKS_ARE_ESTIMATED);
    bool *has_arcs = ipro_alloc(profile->functions.count, sizeof *has_arcs);
    for (ipro_id stack = 1; stack < squash->stack_count; stack++)
        has_arcs[ipro_stack_function(profile, stack)] |= squash->is_kept[stack] && !is_estimated;
    size_t count = 1;
    for (size_t id = 1; id < profile->edges.count; id++) {
        struct ipro_edge edge = profile->edges.items[id];
        if (has_arcs[edge.callee] || (!edge.caller && !edge.callee))
            profile->edges.items[count++] = edge;
    }
    profile->edges.count = count;
    if (is_estimated)
        ipro_profile_set_text(profile, IPRO_KEY_STACKS, IPRO_STACKS_ARE_ESTIMATED ", without arcs");
    free(has_arcs);
}

void ipro_profile_squash(struct ipro_profile *profile, const bool *is_kept, ipro_id shown)
{
    struct squash squash = {profile, is_kept, profile->stacks.count,
                            ipro_alloc(profile->stacks.count, sizeof(ipro_id))};
    if (ipro_metric_adds_up(&profile->metrics.items[shown]))
        keep_in_sight(&squash, shown);
    for (ipro_id id = 1; id < squash.stack_count; id++) {
        struct ipro_stack stack = profile->stacks.items[id];
        ipro_id above = squash.heirs[stack.parent];
        squash.heirs[id] = is_kept[id] ? IPRO_SET_ADD(profile->stacks, above, stack.frame) : above;
    }
    move_values(&squash, shown);
    drop_arcs(&squash);
    ipro_profile_set_text(profile, IPRO_KEY_SQUASHED, "by a query");
    free(squash.heirs);
}
