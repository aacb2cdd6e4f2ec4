/* SPDX-License-Identifier: MIT */
#include "collect/schedules.h"

#include "profile/rank_set.h"
#include "spool/counter.h"
#include "sys/processes.h"

#include <time.h>

/* A look at thousands of threads is dear, so the pause after one is this many times what it cost. */
enum { LEAST_PAUSE_NS = 40000000, PAUSE_FOR_EACH_NS = 1000 };

void ipro_schedules_init(struct ipro_schedules *schedules)
{
    *schedules = (struct ipro_schedules){0};
    IPRO_SET_INIT(schedules->threads, tid);
}

static uint64_t own_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static char *list_cores(const cpu_set_t *cores)
{
    struct ipro_rank_set numbers = {0};
    for (size_t core = 0, count = (size_t)CPU_COUNT(cores); numbers.count < count; core++)
        if (CPU_ISSET(core, cores))
            ipro_rank_set_add(&numbers, core);
    char *text = ipro_rank_set_text(&numbers);
    free(numbers.has);
    return text;
}

static void look_at(struct ipro_schedules *schedules, int pid)
{
    ipro_thread_list threads = ipro_live_threads(pid);
    for (size_t i = 0; i < threads.count; i++) {
        const struct ipro_live_thread *thread = &threads.items[i];
        ipro_id id = IPRO_SET_ADD(schedules->threads, .pid = pid, .tid = thread->tid);
        schedules->threads.items[id].schedule =
            (struct ipro_schedule){.cores = ipro_intern_owned(&schedules->strings, list_cores(&thread->cores)),
                                   .cpu_time = thread->cpu_seconds,
                                   .system_time = thread->system_seconds,
                                   .queue_time = thread->queue_seconds};
    }
    free(threads.items);
}

void ipro_schedules_poll(struct ipro_schedules *schedules, const struct ipro_watch *watch)
{
    uint64_t now_ns = ipro_monotonic_ns();
    if (now_ns < schedules->next_ns)
        return;
    uint64_t before_ns = own_cpu_ns();
    for (size_t id = 1; id < watch->processes.count; id++)
        if (watch->processes.items[id].is_live)
            look_at(schedules, watch->processes.items[id].pid);
    uint64_t pause_ns = (own_cpu_ns() - before_ns) * PAUSE_FOR_EACH_NS;
    /* A short run is looked at as often as can be, since its last look must not lie far back. */
    uint64_t most_ns = (now_ns - watch->first_ns) / 8;
    pause_ns = pause_ns < most_ns ? pause_ns : most_ns;
    schedules->next_ns = now_ns + (pause_ns > LEAST_PAUSE_NS ? pause_ns : LEAST_PAUSE_NS);
}

void ipro_add_schedules(struct ipro_profile *profile, const struct ipro_schedules *schedules)
{
    const struct ipro_location *locations = profile->locations.items;
    for (ipro_id id = 1; id < profile->locations.count; id++) {
        ipro_id seen = IPRO_SET_FIND(schedules->threads, .pid = locations[locations[id].parent].number,
                                     .tid = locations[id].number);
        if (!seen || !ipro_location_is(profile, id, "thread"))
            continue;
        struct ipro_schedule schedule = schedules->threads.items[seen].schedule;
        schedule.cores = ipro_intern(&profile->strings, schedule.cores);
        schedule.location = id;
        ipro_set_add(&profile->schedules.set, &schedule);
    }
}

void ipro_schedules_free(struct ipro_schedules *schedules)
{
    ipro_strings_free(&schedules->strings);
    ipro_set_free(&schedules->threads.set);
}
