/* SPDX-License-Identifier: MIT */
/* The rules `openmp-serial` and `openmp-imbalance`. A job gains at most what the process that loses most does. */
#include "analysis/verdict/rules.h"

#include <math.h>

static const double least_share = 0.1, least_seconds = 0.01;

typedef double process_loss(const struct ipro_pop *process);

/* Workers also idle while the main thread is in MPI, which is MPI's loss. */
static double serial_loss(const struct ipro_pop *process)
{
    return (process->omp_serialization_time - process->mpi_worker_idle_time) / process->num_cpus;
}

/* Threads that take turns at being late all wait, which POP books as scheduling. */
static double barrier_loss(const struct ipro_pop *process)
{
    return (process->omp_load_imbalance_time + process->omp_scheduling_time) / process->num_cpus;
}

/* NULL if none loses anything that is known. */
static const struct ipro_pop_process *worst_process(const struct ipro_pop_region *region, process_loss *loss)
{
    const struct ipro_pop_process *worst = NULL;
    for (size_t i = 0; region && i < region->process_count; i++)
        if (region->processes[i].pop.num_cpus > 1 && loss(&region->processes[i].pop) > (worst ? loss(&worst->pop) : 0))
            worst = &region->processes[i];
    return worst;
}

static double serial_loss_in(const struct ipro_pop_region *region)
{
    const struct ipro_pop_process *worst = worst_process(region, serial_loss);
    return worst ? serial_loss(&worst->pop) : 0;
}

static double barrier_loss_in(const struct ipro_pop_region *region)
{
    const struct ipro_pop_process *worst = worst_process(region, barrier_loss);
    return worst ? barrier_loss(&worst->pop) : 0;
}

struct function_use {
    double of_main;
    double of_workers;
    double longest;
    double of_thread; /* the one that is being added up */
    bool is_in_team;
};

/* By function, the work of one process. The caller frees it. */
static struct function_use *use_of_functions(const struct ipro_study *study, ipro_id process)
{
    const struct ipro_profile *profile = study->profile;
    const struct ipro_location *locations = profile->locations.items;
    const struct ipro_work *work = study->work.items;
    struct function_use *uses = ipro_alloc(profile->functions.count, sizeof *uses);
    for (size_t first = 0, end = 0; first < study->work.count; first = end) {
        const struct ipro_location *thread = &locations[work[first].location];
        for (; end < study->work.count && work[end].location == work[first].location; end++) {
            struct function_use *use = &uses[ipro_stack_function(profile, work[end].stack)];
            if (thread->parent != process || study->roles[work[end].stack].role == IPRO_ROLE_UNSAMPLED)
                continue;
            use->of_thread += work[end].seconds;
            use->is_in_team |= study->roles[work[end].stack].is_in_team;
        }
        for (size_t i = first; i < end; i++) {
            struct function_use *use = &uses[ipro_stack_function(profile, work[i].stack)];
            *(thread->number == locations[process].number ? &use->of_main : &use->of_workers) += use->of_thread;
            use->longest = fmax(use->longest, use->of_thread);
            use->of_thread = 0;
        }
    }
    return uses;
}

static bool is_leaf(const struct ipro_study *study, ipro_id stack, ipro_id function)
{
    return ipro_stack_function(study->profile, stack) == function;
}

/* The function with the most to win from being spread over the team, if that explains enough of the loss. */
static ipro_id most_uneven_code(const struct ipro_study *study, const struct ipro_pop_process *process, bool in_team,
                                double loss)
{
    struct function_use *uses = use_of_functions(study, process->location);
    ipro_id worst = 0;
    double most = loss / 10;
    for (ipro_id id = 1; id < study->profile->functions.count; id++) {
        const struct function_use *use = &uses[id];
        bool is_parallel = use->is_in_team || use->of_workers > 0;
        double gain = in_team ? use->longest - (use->of_main + use->of_workers) / process->pop.num_cpus
                              : use->of_main - use->of_workers / (process->pop.num_cpus - 1);
        if (gain > most && (in_team ? is_parallel : !use->is_in_team || use->of_workers > 0)) {
            most = gain;
            worst = id;
        }
    }
    free(uses);
    return worst ? ipro_find_culprit(study, is_leaf, worst, ipro_blame_program).stack : 0;
}

/* Fills in the gain and the process. NULL if the loss is small. */
static const struct ipro_pop_process *find_loss(const struct ipro_study *study, struct ipro_finding *finding,
                                                process_loss *loss)
{
    const struct ipro_pop_process *worst = worst_process(study->job.regions.items, loss);
    if (!worst || loss(&worst->pop) < least_seconds || !(loss(&worst->pop) >= least_share * study->elapsed))
        return NULL;
    finding->gain = loss(&worst->pop) / study->elapsed;
    finding->place.location = study->processes > 1 || !study->is_of_job ? worst->location : 0;
    return worst;
}

bool ipro_judge_serial_sections(const struct ipro_study *study, struct ipro_finding *finding)
{
    const struct ipro_pop_process *worst = find_loss(study, finding, serial_loss);
    if (!worst)
        return false;
    double threads = worst->pop.num_cpus, loss = serial_loss(&worst->pop);
    finding->place.stack = most_uneven_code(study, worst, false, loss);
    finding->place.region = ipro_region_behind(study, serial_loss_in);
    finding->evidence =
        ipro_finding_text(finding, "For %s of the run, %.0f of %.0f OpenMP threads idle outside parallel regions.",
                          ipro_show_share(fmin(finding->gain * threads / (threads - 1), 1)).text, threads - 1, threads);
    finding->advice = finding->place.stack || finding->place.region
                          ? "Bring this code into a parallel region, as with #pragma omp parallel for."
                          : "No one function does it; mark the phases with IPRO_SCOPE, and --view pop shows which.";
    return true;
}

bool ipro_judge_team_imbalance(const struct ipro_study *study, struct ipro_finding *finding)
{
    const struct ipro_pop_process *worst = find_loss(study, finding, barrier_loss);
    if (!worst)
        return false;
    const struct ipro_pop *pop = &worst->pop;
    finding->place.stack = most_uneven_code(study, worst, true, barrier_loss(pop));
    finding->place.region = ipro_region_behind(study, barrier_loss_in);
    finding->evidence =
        ipro_finding_text(finding, "The %.0f OpenMP threads wait for each other for %s of the run on average, in %s.",
                          pop->num_cpus, ipro_show_share(finding->gain).text,
                          ipro_show_counted(pop->num_omp_parallels, "parallel region", "parallel regions").text);
    const double short_team_seconds = 50e-6;
    finding->advice = pop->elapsed_time < short_team_seconds * pop->num_omp_parallels
                          ? "The parallel regions are very short: parallelise a loop further out."
                      : pop->omp_load_imbalance_time >= pop->omp_scheduling_time
                          ? "Even out the work, as with schedule(dynamic) on the loop."
                          : "Every thread waits at times: drop barriers with nowait, or use schedule(dynamic).";
    return true;
}
