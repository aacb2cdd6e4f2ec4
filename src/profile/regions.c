/* SPDX-License-Identifier: MIT */
#include "profile/regions.h"

#include <math.h>

#define FIELD(name) offsetof(struct ipro_region_figures, name)

static const struct {
    size_t offset;
    struct ipro_metric metric;
} fields[] = {
    {FIELD(visits), {"region_visits", "count", "sum", false, NULL}},
    {FIELD(total), {"region_time", "s", "sum", true, NULL}},
    {FIELD(self), {"region_self_time", "s", "sum", false, NULL}},
    {FIELD(min), {"region_min_time", "s", "min", true, NULL}},
    {FIELD(max), {"region_max_time", "s", "max", true, NULL}},
    {FIELD(squared), {"region_squared_time", "s^2", "sum", true, NULL}},
    {FIELD(continued), {"region_continued_time", "s", "sum", true, NULL}},
    {FIELD(iterations), {IPRO_METRIC_ITERATIONS, "count", "sum", false, NULL}},
};

void ipro_region_figures_merge(struct ipro_region_figures *sum, const struct ipro_region_figures *more)
{
    if (more->visits > 0)
        sum->min = sum->visits > 0 ? fmin(sum->min, more->min) : more->min;
    sum->max = fmax(sum->max, more->max);
    sum->visits += more->visits;
    sum->total += more->total;
    sum->self += more->self;
    sum->squared += more->squared;
    sum->continued += more->continued;
    sum->iterations += more->iterations;
}

void ipro_region_storer_add(struct ipro_region_storer *storer, ipro_id region, ipro_id location,
                            const struct ipro_region_figures *figures)
{
    struct ipro_profile *profile = storer->profile;
    ipro_id context = IPRO_SET_ADD(profile->contexts, .region = region);
    for (size_t i = 0; i < IPRO_COUNT_OF(fields); i++) {
        double value = *(const double *)((const char *)figures + fields[i].offset);
        if (value == 0 && !(fields[i].offset == FIELD(min) && figures->visits > 0))
            continue;
        if (!storer->metrics[i])
            storer->metrics[i] = ipro_profile_declare_metric(profile, fields[i].metric);
        IPRO_PUSH(profile->values, {value, context, location, storer->metrics[i]});
    }
}

void ipro_region_figures_store(struct ipro_profile *profile, ipro_id region, ipro_id location,
                               const struct ipro_region_figures *figures)
{
    ipro_region_storer_add(&(struct ipro_region_storer){.profile = profile}, region, location, figures);
}

ipro_region_places ipro_region_figures_load(const struct ipro_profile *profile)
{
    ipro_region_places places;
    IPRO_SET_INIT(places, location);
    size_t *field_after = ipro_alloc(profile->metrics.count, sizeof *field_after); /* 0 for other metrics */
    for (size_t i = 0; i < IPRO_COUNT_OF(fields); i++)
        field_after[ipro_profile_find_metric(profile, fields[i].metric.name)] = i + 1;
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        ipro_id region = profile->contexts.items[value->context].region;
        if (!region || !field_after[value->metric])
            continue;
        ipro_id place = IPRO_SET_ADD(places, .region = region, .location = value->location);
        *(double *)((char *)&places.items[place].figures + fields[field_after[value->metric] - 1].offset) +=
            value->value;
    }
    free(field_after);
    return places;
}

bool ipro_profile_declares_work(const struct ipro_profile *profile)
{
    return ipro_profile_find_metric(profile, IPRO_METRIC_WORK_BYTES) ||
           ipro_profile_find_metric(profile, IPRO_METRIC_WORK_FLOPS);
}

struct moved_stack {
    ipro_id region;
    ipro_id stack; /* key */
    ipro_id moved;
};

typedef IPRO_SET(struct moved_stack) moved_stacks;

static ipro_id move_stack(struct ipro_profile *profile, moved_stacks *known, ipro_id region, ipro_id stack)
{
    IPRO_VECTOR(ipro_id) unmoved = {0};
    ipro_id found;
    for (; !(found = IPRO_SET_FIND(*known, .region = region, .stack = stack));
         stack = profile->stacks.items[stack].parent)
        IPRO_PUSH(unmoved, stack);
    ipro_id moved = known->items[found].moved;
    while (unmoved.count-- > 0) {
        moved = IPRO_SET_ADD(profile->stacks, moved, profile->stacks.items[unmoved.items[unmoved.count]].frame);
        IPRO_SET_ADD(*known, region, unmoved.items[unmoved.count], moved);
    }
    free(unmoved.items);
    return moved;
}

void ipro_profile_nest_stacks_in_regions(struct ipro_profile *profile)
{
    moved_stacks known;
    IPRO_SET_INIT(known, stack);
    for (ipro_id region = 1; region < profile->regions.count; region++) {
        const struct ipro_region *named = &profile->regions.items[region];
        ipro_id outer = known.items[IPRO_SET_FIND(known, .region = named->parent)].moved;
        ipro_id frame = ipro_profile_add_named_frame(profile, named->name, IPRO_REGION_MODULE);
        IPRO_SET_ADD(known, region, 0, IPRO_SET_ADD(profile->stacks, outer, frame));
    }
    for (size_t i = 0; i < profile->values.count; i++) {
        struct ipro_context context = profile->contexts.items[profile->values.items[i].context];
        if (context.region)
            profile->values.items[i].context = IPRO_SET_ADD(profile->contexts, context.region,
                                                            move_stack(profile, &known, context.region, context.stack));
    }
    ipro_set_free(&known.set);
}
