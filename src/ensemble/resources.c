/* SPDX-License-Identifier: MIT */
#include "ensemble/resources.h"

#include "base/text.h"
#include "ensemble/facts.h"
#include "profile/imported.h"
#include "profile/merge_facts.h"
#include "profile/pop.h"

#include <math.h>
#include <string.h>

static const double least_busy_share = 0.1, main_preference = 1.25;

/* NAN if none of the keys holds a count. */
static double stated_count(const struct ipro_profile *profile, const char *const *keys)
{
    for (; *keys; keys++) {
        const char *text = ipro_profile_text(profile, *keys);
        double count = text ? ipro_number_in(text) : ipro_profile_number(profile, *keys);
        if (count >= 1 && count == floor(count))
            return count;
    }
    return NAN;
}

static double ranks_seen(const struct ipro_profile *profile)
{
    int64_t last = 0;
    for (size_t id = 1; id < profile->locations.count; id++)
        last = profile->locations.items[id].rank > last ? profile->locations.items[id].rank : last;
    return (double)last + 1;
}

struct tally {
    double sum, most;
    double locations, busy_locations;
};

static struct tally tally_of(const struct ipro_profile *profile, ipro_id metric)
{
    double *sums = ipro_alloc(profile->locations.count, sizeof *sums);
    struct tally tally = {0};
    for (size_t i = 0; i < profile->values.count; i++)
        sums[profile->values.items[i].location] +=
            profile->values.items[i].metric == metric ? profile->values.items[i].value : 0;
    for (size_t id = 0; id < profile->locations.count; id++) {
        tally.sum += sums[id];
        tally.most = fmax(tally.most, sums[id]);
        tally.locations += sums[id] > 0;
    }
    for (size_t id = 0; id < profile->locations.count; id++)
        tally.busy_locations += sums[id] > least_busy_share * tally.most;
    free(sums);
    return tally;
}

static bool is_waiting(const char *name)
{
    return name && (ipro_starts_with(name, "MPI_") || ipro_starts_with(name, "PMPI_") ||
                    (ipro_starts_with(name, "!$omp") && strstr(name, "barrier")));
}

/* Of the main metric, by the names that Caliper and Score-P give. */
static double waiting_time(const struct ipro_profile *profile)
{
    bool *waits = ipro_alloc(profile->stacks.count, sizeof *waits);
    double time = 0;
    for (ipro_id stack = 1; stack < profile->stacks.count; stack++)
        waits[stack] = waits[profile->stacks.items[stack].parent] ||
                       is_waiting(profile->functions.items[ipro_stack_function(profile, stack)].name);
    for (const struct ipro_value *value = profile->values.items; value < profile->values.items + profile->values.count;
         value++)
        time += value->metric == 1 && waits[profile->contexts.items[value->context].stack] ? value->value : 0;
    free(waits);
    return time;
}

static double largest_value(const struct ipro_profile *profile)
{
    double largest = NAN;
    for (size_t i = 0; i < profile->values.count; i++)
        largest = profile->values.items[i].metric == 1 ? fmax(largest, profile->values.items[i].value) : largest;
    return largest;
}

static bool has_main_time(const struct ipro_profile *profile)
{
    return profile->metrics.count > 1 && strcmp(profile->metrics.items[1].unit, "s") == 0;
}

static bool has_clock_time(const struct ipro_profile *profile)
{
    return ipro_profile_is_imported(profile) && has_main_time(profile) && ipro_cpu_time_metric(profile) != 1;
}

/* Without the waiting marked, all of a parallel run's time would pass for useful. */
static void take_times(struct ipro_resources *resources, const struct ipro_profile *profile)
{
    bool adds_up = has_main_time(profile) && ipro_metric_adds_up(&profile->metrics.items[1]);
    struct tally tally = tally_of(profile, 1);
    double waiting = adds_up ? waiting_time(profile) : NAN;
    bool knows_threads = !resources->is_summed || resources->threads == resources->ranks;
    resources->elapsed = resources->useful = NAN;
    if (has_clock_time(profile)) {
        resources->elapsed =
            adds_up ? tally.most / (resources->is_summed ? resources->ranks : 1) : largest_value(profile);
        resources->useful = waiting > 0 && knows_threads ? tally.sum - waiting : NAN;
    } else if (ipro_cpu_time_metric(profile) == 1 && tally.sum > 0) {
        resources->useful = tally.sum - waiting;
    }
}

struct ipro_resources ipro_resources_of(const struct ipro_profile *profile)
{
    static const char *const rank_keys[] = {IPRO_KEY_MPI_SIZE, IPRO_KEY_JOB_SIZE, "user.mpi.world.size",
                                            "user.jobsize",    "user.ranks",      NULL};
    static const char *const thread_keys[] = {"user.threads", "user.num_threads", "user.OMP_NUM_THREADS", NULL};
    struct tally tally = tally_of(profile, 1);
    double ranks = fmax(stated_count(profile, rank_keys), ranks_seen(profile));
    double stated = ranks * stated_count(profile, thread_keys);
    double seen = has_clock_time(profile) ? tally.locations : tally.busy_locations;
    struct ipro_resources resources = {.ranks = ranks, .threads = isnan(stated) ? fmax(seen, ranks) : stated};
    resources.is_summed =
        ipro_profile_is_imported(profile) && tally.locations <= 1 && (ranks > 1 || !has_clock_time(profile));
    take_times(&resources, profile);
    if (ipro_profile_number(profile, "wall_time") > 0)
        resources.elapsed = ipro_profile_number(profile, "wall_time");
    return resources;
}

void ipro_time_regions(struct ipro_resources *resources, const struct ipro_profile *profile)
{
    ipro_id region_time = ipro_profile_find_metric(profile, "region_self_time");
    take_times(resources, profile);
    if (region_time && !ipro_profile_is_imported(profile))
        resources->elapsed = tally_of(profile, region_time).most;
}

struct place {
    const char *function; /* NULL for a value without a stack, which goes by its region */
    ipro_id region;
    ipro_id metric;  /* key */
    ipro_id busiest; /* a share */
};

struct share {
    ipro_id place, location; /* key */
    double claim;
};

static const char *name_at(const struct ipro_profile *profile, ipro_id stack)
{
    return stack ? profile->functions.items[ipro_stack_function(profile, stack)].name : NULL;
}

/* POSIX threads reach a function by another path than the main thread that shares their work. Were noise to choose
 * between the two, one would seem to vanish and the other to be a loss. */
static double *weigh_stacks(const struct ipro_profile *profile)
{
    double *weights = ipro_alloc(profile->stacks.count, sizeof *weights);
    weights[0] = 1;
    for (ipro_id stack = 1; stack < profile->stacks.count; stack++) {
        const char *name = name_at(profile, stack);
        weights[stack] =
            name && strcmp(name, "main") == 0 ? main_preference : weights[profile->stacks.items[stack].parent];
    }
    return weights;
}

void ipro_keep_busiest_threads(struct ipro_profile *profile)
{
    if (profile->locations.count <= 2)
        return;
    IPRO_SET(struct place) places;
    IPRO_SET(struct share) shares;
    IPRO_SET_INIT(places, metric);
    IPRO_SET_INIT(shares, location);
    ipro_id *share_of = ipro_alloc(profile->values.count, sizeof *share_of);
    double *weights = weigh_stacks(profile);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        const struct ipro_context *context = &profile->contexts.items[value->context];
        ipro_id place = IPRO_SET_ADD(places, .function = name_at(profile, context->stack),
                                     .region = context->stack ? 0 : context->region, .metric = value->metric);
        share_of[i] = IPRO_SET_ADD(shares, .place = place, .location = value->location);
        shares.items[share_of[i]].claim += value->value * weights[context->stack];
    }
    for (ipro_id id = 1; id < shares.count; id++) {
        ipro_id *busiest = &places.items[shares.items[id].place].busiest;
        *busiest = !*busiest || shares.items[id].claim > shares.items[*busiest].claim ? id : *busiest;
    }
    size_t kept = 0;
    for (size_t i = 0; i < profile->values.count; i++)
        if (places.items[shares.items[share_of[i]].place].busiest == share_of[i])
            profile->values.items[kept++] = profile->values.items[i];
    profile->values.count = kept;
    free(share_of);
    free(weights);
    ipro_set_free(&shares.set);
    ipro_set_free(&places.set);
}
