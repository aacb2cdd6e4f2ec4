/* SPDX-License-Identifier: MIT */
#include "formats/read/building.h"

#include "profile/regions.h"

#include <math.h>
#include <string.h>

static int children_first(const void *left, const void *right, void *context)
{
    (void)context;
    return IPRO_COMPARE(((const struct ipro_located_figures *)right)->region,
                        ((const struct ipro_located_figures *)left)->region);
}

static ipro_region_places gather_places(struct ipro_profile *profile, struct ipro_region_metrics metrics)
{
    ipro_id *region_of = ipro_alloc(profile->stacks.count, sizeof *region_of);
    for (ipro_id stack = 1; stack < profile->stacks.count; stack++)
        region_of[stack] =
            IPRO_SET_ADD(profile->regions, profile->functions.items[ipro_stack_function(profile, stack)].name,
                         region_of[profile->stacks.items[stack].parent]);
    ipro_region_places places;
    IPRO_SET_INIT(places, location);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        ipro_id region = region_of[profile->contexts.items[value->context].stack], metric = value->metric;
        if (!region || (metric != metrics.time && metric != metrics.visits && metric != metrics.min &&
                        metric != metrics.max))
            continue;
        ipro_id place = IPRO_SET_ADD(places, .region = region, .location = value->location);
        struct ipro_region_figures *figures = &places.items[place].figures;
        figures->self += metric == metrics.time ? value->value : 0;
        figures->visits += metric == metrics.visits ? value->value : 0;
        figures->max = metric == metrics.max ? fmax(figures->max, value->value) : figures->max;
        figures->min = metric == metrics.min && !(figures->min > 0 && figures->min < value->value) ? value->value
                                                                                                   : figures->min;
    }
    free(region_of);
    return places;
}

void ipro_add_stacks_as_regions(struct ipro_profile *profile, struct ipro_region_metrics metrics)
{
    ipro_region_places places = gather_places(profile, metrics);
    for (size_t id = 1; id < places.count; id++) {
        ipro_id outer = profile->regions.items[places.items[id].region].parent;
        if (outer)
            IPRO_SET_ADD(places, .region = outer, .location = places.items[id].location);
    }
    struct ipro_located_figures *order =
        memcpy(ipro_alloc(places.count, sizeof *order), places.items, places.count * sizeof *order);
    ipro_sort(order + 1, places.count - 1, sizeof *order, children_first, NULL);
    for (struct ipro_located_figures *key = order + 1; key < order + places.count; key++) {
        struct ipro_region_figures *figures = &places.items[ipro_set_find(&places.set, key)].figures;
        figures->total += figures->self;
        ipro_region_figures_store(profile, key->region, key->location, figures);
        key->region = profile->regions.items[key->region].parent;
        places.items[ipro_set_find(&places.set, key)].figures.total += figures->total;
    }
    free(order);
    ipro_set_free(&places.set);
}
