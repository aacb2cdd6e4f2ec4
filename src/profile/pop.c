/* SPDX-License-Identifier: MIT */
#include "profile/pop.h"

#include <math.h>
#include <string.h>

#define PREFIX "pop."

struct kept_field {
    const char *name;
    const char *unit;
    size_t offset;
};

typedef IPRO_VECTOR(struct kept_field) field_list;

static field_list kept_fields(void)
{
    field_list fields = {0};
    for (const struct ipro_pop_field *field = ipro_pop_fields; field->name; field++)
        if (field->is_summed || field->offset == offsetof(struct ipro_pop, elapsed_time))
            IPRO_PUSH(fields, {field->name, field->unit == IPRO_POP_SECONDS ? "s" : "count",
                               offsetof(struct ipro_pop_process, pop) + field->offset});
    IPRO_PUSH(fields, {"init_time", "s", offsetof(struct ipro_pop_process, init_time)});
    IPRO_PUSH(fields, {"finalize_time", "s", offsetof(struct ipro_pop_process, finalize_time)});
    return fields;
}

static struct ipro_pop_process empty_process(const char *region, ipro_id location)
{
    return (struct ipro_pop_process){region, location, ipro_pop_empty(), NAN, NAN};
}

static double *value_in(const struct ipro_pop_process *process, const struct kept_field *field)
{
    return (double *)((const char *)process + field->offset);
}

/* What an empty one holds is left out. */
void ipro_pop_store(struct ipro_profile *profile, const struct ipro_pop_process *process)
{
    field_list fields = kept_fields();
    struct ipro_pop_process empty = empty_process(NULL, 0);
    for (const struct kept_field *field = fields.items; field < fields.items + fields.count; field++) {
        double value = *value_in(process, field), usual = *value_in(&empty, field);
        if (value == usual || (isnan(value) && isnan(usual)))
            continue;
        const char *metric = ipro_intern_format(&profile->strings, PREFIX "%s", field->name);
        IPRO_SET_ADD(profile->spans, ipro_intern(&profile->strings, process->region), value, process->location,
                     ipro_profile_declare_metric(profile, (struct ipro_metric){metric, field->unit, "sum", true}));
    }
    free(fields.items);
}

typedef IPRO_SET(struct ipro_pop_process) process_set;

static process_set load_all(const struct ipro_profile *profile)
{
    process_set all;
    IPRO_SET_INIT(all, location);
    field_list fields = kept_fields();
    const struct kept_field **field_of = ipro_alloc(profile->metrics.count, sizeof(void *));
    for (size_t i = 0; i < fields.count; i++) {
        char *name = ipro_format(PREFIX "%s", fields.items[i].name);
        field_of[ipro_profile_find_metric(profile, name)] = &fields.items[i];
        free(name);
    }
    struct ipro_pop_process empty = empty_process(NULL, 0);
    for (const struct ipro_span_value *span = profile->spans.items + 1;
         span < profile->spans.items + profile->spans.count; span++) {
        if (!field_of[span->metric] || !span->location)
            continue;
        empty.region = span->name;
        empty.location = span->location;
        ipro_id id = ipro_set_add(&all.set, &empty);
        *value_in(&all.items[id], field_of[span->metric]) = span->value;
    }
    free(field_of);
    free(fields.items);
    return all;
}

struct holder {
    int64_t rank; /* key */
    ipro_id location;
    double thread_time;
};

/* One run may hold several jobs, or several programs with OpenMP, whose times would make no sense together. */
static bool *choose_processes(const struct ipro_profile *profile, const process_set *all, size_t *left_out)
{
    IPRO_SET(struct holder) holders;
    IPRO_SET_INIT(holders, rank);
    bool has_ranks = false;
    for (const struct ipro_pop_process *process = all->items + 1; process < all->items + all->count; process++) {
        if (strcmp(process->region, IPRO_GLOBAL_REGION) != 0)
            continue;
        struct holder candidate = {profile->locations.items[process->location].rank, process->location,
                                   process->pop.elapsed_time * process->pop.num_cpus};
        ipro_id id = ipro_set_add(&holders.set, &candidate);
        if (candidate.thread_time > holders.items[id].thread_time)
            holders.items[id] = candidate;
        has_ranks |= candidate.rank >= 0;
        ++*left_out;
    }
    bool *is_chosen = ipro_alloc(profile->locations.count, sizeof *is_chosen);
    for (size_t id = 1; id < holders.count; id++) {
        is_chosen[holders.items[id].location] = !has_ranks || holders.items[id].rank >= 0;
        *left_out -= is_chosen[holders.items[id].location];
    }
    ipro_set_free(&holders.set);
    return is_chosen;
}

struct ordering {
    const struct ipro_profile *profile;
    IPRO_SET(const char *) names;
};

static ipro_id place_of(const struct ordering *ordering, const char *region)
{
    return strcmp(region, IPRO_GLOBAL_REGION) == 0 ? 0 : ipro_set_find(&ordering->names.set, &region);
}

static int by_region_and_node(const void *left_item, const void *right_item, void *context)
{
    const struct ipro_pop_process *left = left_item, *right = right_item;
    const struct ordering *ordering = context;
    const struct ipro_location *locations = ordering->profile->locations.items;
    if (left->region != right->region)
        return IPRO_COMPARE(place_of(ordering, left->region), place_of(ordering, right->region));
    if (left->pop.node_id != right->pop.node_id)
        return IPRO_COMPARE(left->pop.node_id, right->pop.node_id);
    return IPRO_COMPARE(locations[left->location].rank, locations[right->location].rank);
}

/* A rank that is early at MPI_Finalize waits there for the last. */
static void wait_at_the_end(const struct ipro_pop_region *whole)
{
    double last = 0;
    for (size_t i = 0; i < whole->process_count; i++)
        last = fmax(last, whole->processes[i].pop.elapsed_time);
    for (size_t i = 0; i < whole->process_count; i++)
        if (!isnan(whole->processes[i].finalize_time))
            ipro_pop_wait_until(&whole->processes[i].pop, last);
}

struct ipro_pop_job ipro_pop_load(const struct ipro_profile *profile)
{
    process_set all = load_all(profile);
    struct ipro_pop_job job = {.processes = ipro_alloc(all.count, sizeof *job.processes)};
    bool *is_chosen = choose_processes(profile, &all, &job.processes_left_out);
    struct ordering ordering = {.profile = profile};
    ipro_set_init(&ordering.names.set, sizeof(const char *), sizeof(const char *));
    size_t count = 0;
    for (size_t id = 1; id < all.count; id++) {
        if (!is_chosen[all.items[id].location])
            continue;
        all.items[id].pop.node_id = profile->locations.items[all.items[id].location].parent;
        job.processes[count++] = all.items[id];
        ipro_set_add(&ordering.names.set, &all.items[id].region);
    }
    ipro_sort(job.processes, count, sizeof *job.processes, by_region_and_node, &ordering);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || job.processes[i].region != job.processes[i - 1].region)
            IPRO_PUSH(job.regions, {job.processes[i].region, &job.processes[i], 0});
        job.regions.items[job.regions.count - 1].process_count++;
    }
    if (job.regions.count > 0)
        wait_at_the_end(job.regions.items);
    ipro_set_free(&ordering.names.set);
    free(is_chosen);
    ipro_set_free(&all.set);
    return job;
}

void ipro_pop_job_free(struct ipro_pop_job *job)
{
    free(job->regions.items);
    free(job->processes);
}

struct ipro_pop ipro_pop_of_processes(const struct ipro_pop_process *processes, size_t count, enum ipro_pop_model model)
{
    struct ipro_pop *each = ipro_alloc(count, sizeof *each);
    for (size_t i = 0; i < count; i++)
        each[i] = processes[i].pop;
    struct ipro_pop pop = ipro_pop_reduce(each, count);
    ipro_pop_evaluate(&pop, model);
    free(each);
    return pop;
}
