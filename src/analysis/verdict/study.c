/* SPDX-License-Identifier: MIT */
#include "analysis/verdict/study.h"

#include "analysis/verdict/weights.h"
#include "profile/imported.h"

#include <math.h>
#include <string.h>

/* A thread that was seen for less than this says little of how it queued later. */
static const double telling_cpu_seconds = 0.02;
/* Nor does a launcher, which wakes often and works little, speak for children too short to be seen. */
static const double telling_cpu_share = 0.25;

static void add_up_cpu(struct ipro_study *study)
{
    const struct ipro_profile *profile = study->profile;
    ipro_id cpu_time = ipro_cpu_time_metric(profile);
    for (size_t i = 0; i < profile->values.count; i++)
        if (profile->values.items[i].metric == cpu_time)
            study->loads[profile->values.items[i].location].cpu += profile->values.items[i].value;
}

/* A job may be a small part of a script, and its time is then no measure of the run. */
static void choose_elapsed(struct ipro_study *study)
{
    const struct ipro_profile *profile = study->profile;
    bool *is_in_job = ipro_alloc(profile->locations.count, sizeof *is_in_job);
    double inside = 0, all = 0, wall = ipro_profile_number(profile, "wall_time");
    for (size_t i = 0; i < study->processes; i++)
        is_in_job[study->job.processes[i].location] = true;
    for (ipro_id id = 1; id < profile->locations.count; id++) {
        all += study->loads[id].cpu;
        inside += is_in_job[ipro_location_process(profile, id)] ? study->loads[id].cpu : 0;
    }
    study->is_of_job = study->processes > 0 && inside >= all / 2 &&
                       (study->whole.num_mpi_ranks > 0 || !(study->whole.elapsed_time < 0.9 * wall));
    study->elapsed = study->is_of_job ? study->whole.elapsed_time : wall;
    study->elapsed = study->elapsed > 0 ? study->elapsed : NAN;
    study->cpu = fmax(all, ipro_profile_number(profile, "cpu_time"));
    free(is_in_job);
}

static bool is_sound(const struct ipro_schedule *schedule)
{
    return schedule->cpu_time > 0 && schedule->queue_time >= 0;
}

static void find_stretches(struct ipro_study *study)
{
    const struct ipro_profile *profile = study->profile;
    const struct ipro_schedule *schedules = profile->schedules.items;
    double cpu = 0, queued = 0;
    for (size_t id = 1; id < profile->schedules.count; id++) {
        cpu += is_sound(&schedules[id]) ? schedules[id].cpu_time : 0;
        queued += is_sound(&schedules[id]) ? schedules[id].queue_time : 0;
    }
    study->stretch = 1 + queued / fmax(cpu, fmax(telling_cpu_seconds, telling_cpu_share * study->cpu));
    for (size_t id = 0; id < profile->locations.count; id++)
        study->loads[id].stretch = study->stretch;
    for (size_t id = 1; id < profile->schedules.count; id++)
        if (is_sound(&schedules[id]) && schedules[id].cpu_time >= telling_cpu_seconds)
            study->loads[schedules[id].location].stretch = 1 + schedules[id].queue_time / schedules[id].cpu_time;
}

static void add_work(struct ipro_study *study, struct ipro_work work)
{
    enum ipro_role role = study->roles[work.stack].role;
    if (role == IPRO_ROLE_MPI_SETUP && study->is_of_job) { /* it lies outside Global */
        study->cpu -= work.seconds;
        return;
    }
    study->loads[work.location].busy += work.seconds;
    study->loads[work.location].own += role == IPRO_ROLE_IPRO ? work.seconds * study->loads[work.location].stretch : 0;
    study->busy += work.seconds;
    study->samples += work.samples;
    study->unsampled += role == IPRO_ROLE_UNSAMPLED ? work.seconds : 0;
    struct ipro_work *last = study->work.count > 0 ? &study->work.items[study->work.count - 1] : NULL;
    if (last && last->stack == work.stack && last->location == work.location) {
        last->seconds += work.seconds;
        last->samples += work.samples;
    } else {
        IPRO_PUSH(study->work, work);
    }
}

/* By counting, since there may be many millions. */
static void sort_by_location(struct ipro_study *study)
{
    size_t locations = study->profile->locations.count, *next = ipro_alloc(locations + 1, sizeof *next);
    struct ipro_work *sorted = ipro_alloc(study->work.count, sizeof *sorted);
    for (size_t i = 0; i < study->work.count; i++)
        next[study->work.items[i].location + 1]++;
    for (size_t id = 1; id < locations; id++)
        next[id] += next[id - 1];
    for (size_t i = 0; i < study->work.count; i++)
        sorted[next[study->work.items[i].location]++] = study->work.items[i];
    free(study->work.items);
    free(next);
    study->work.items = sorted;
    study->work.capacity = study->work.count;
}

static void gather_work(struct ipro_study *study)
{
    const struct ipro_profile *profile = study->profile;
    ipro_id cpu_time = ipro_cpu_time_metric(profile),
            waiting = ipro_profile_find_metric(profile, IPRO_METRIC_WAITING_CPU_TIME),
            samples = ipro_profile_find_metric(profile, IPRO_METRIC_SAMPLES);
    for (size_t i = 0; i < profile->values.count; i++) {
        const struct ipro_value *value = &profile->values.items[i];
        if (value->metric != cpu_time && value->metric != waiting && value->metric != samples)
            continue;
        add_work(study, (struct ipro_work){((value->metric == cpu_time) - (value->metric == waiting)) * value->value,
                                           value->metric == samples ? value->value : 0,
                                           profile->contexts.items[value->context].stack, value->location});
    }
    sort_by_location(study);
}

/* A rank that polls while it waits spends that wait in ipro's wrappers, which makes the run no longer. */
static double find_own_share(struct ipro_study *study)
{
    if (!study->is_of_job || study->processes < 2)
        return ipro_weigh_role(study, IPRO_ROLE_IPRO).share;
    for (ipro_id id = 1; id < study->profile->locations.count; id++) {
        struct ipro_thread_load *process = &study->loads[ipro_location_process(study->profile, id)];
        process->own = fmax(process->own, study->loads[id].own);
    }
    const struct ipro_pop_process *busiest = study->job.processes;
    for (size_t i = 1; i < study->processes; i++)
        if (ipro_outside_mpi(&study->job.processes[i].pop) > ipro_outside_mpi(&busiest->pop))
            busiest = &study->job.processes[i];
    return study->loads[busiest->location].own / study->elapsed;
}

/* On a shared core, a thread that yields or reads its CPU clock can lose the core before each tick. */
static bool has_missed_ticks(const struct ipro_study *study)
{
    const double slowest_tick_hz = 100, least_samples_due = 8;
    const char *clock = ipro_profile_text(study->profile, "clock");
    double due = study->busy * fmin(ipro_profile_number(study->profile, "rate_hz"), slowest_tick_hz);
    return clock && strcmp(clock, "timer") == 0 && !study->is_filtered && study->stretch > ipro_crowded_stretch &&
           due >= least_samples_due * ipro_profile_number(study->profile, "threads") && study->samples < due / 2;
}

void ipro_study_init(struct ipro_study *study, const struct ipro_selection *selection)
{
    const struct ipro_profile *profile = selection->profile;
    const struct ipro_filter *filter = &selection->filter;
    *study = (struct ipro_study){
        .selection = selection,
        .profile = profile,
        .is_filtered = ipro_filter_narrows(filter),
        .job = ipro_pop_load(profile),
        .roles = ipro_find_roles(profile),
        .loads = ipro_alloc(profile->locations.count, sizeof *study->loads),
    };
    study->processes = study->job.regions.count > 0 ? study->job.regions.items[0].process_count : 0;
    study->whole = ipro_pop_of_processes(study->job.processes, study->processes, IPRO_HYBRID_V2);
    add_up_cpu(study);
    choose_elapsed(study);
    find_stretches(study);
    gather_work(study);
    study->missed_ticks = has_missed_ticks(study);
    study->own_share = fmin(fmax(find_own_share(study), 0), 0.95);
}

void ipro_study_free(struct ipro_study *study)
{
    ipro_pop_job_free(&study->job);
    free(study->roles);
    free(study->loads);
    free(study->work.items);
}

double ipro_outside_mpi(const struct ipro_pop *process)
{
    return process->elapsed_time - (process->mpi_time + process->mpi_worker_idle_time) / process->num_cpus;
}
