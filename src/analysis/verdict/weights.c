/* SPDX-License-Identifier: MIT */
#include "analysis/verdict/weights.h"

#include "analysis/heap_paths.h"
#include "base/statistics.h"
#include "base/text.h"

#include <math.h>

static double with_error(double share, double samples)
{
    return samples > 0 ? share + ipro_share_margin(share, samples, samples) : share;
}

void ipro_weight_settle(const struct ipro_study *study, struct ipro_weight *weight)
{
    double side_by_side = weight->longest / study->elapsed;
    double in_turns = weight->cpu > 0 ? weight->cpu / fmax(study->cpu, study->elapsed / study->stretch) : 0;
    double bound = fmax(with_error(side_by_side, weight->samples_of_longest), with_error(in_turns, weight->samples));
    weight->share = fmin(fmax(side_by_side, in_turns) / (1 - study->own_share), 1);
    weight->bound = isnan(study->elapsed) ? NAN : fmin(bound / (1 - study->own_share), 1);
}

struct ipro_weight *ipro_weigh_groups(const struct ipro_study *study, const ipro_id *group_of_stack, size_t groups)
{
    struct ipro_weight *weights = ipro_alloc(groups, sizeof *weights);
    struct ipro_cost *of_thread = ipro_alloc(groups, sizeof *of_thread);
    const struct ipro_work *work = study->work.items;
    for (size_t first = 0, end = 0; first < study->work.count; first = end) {
        for (; end < study->work.count && work[end].location == work[first].location; end++)
            ipro_cost_add(&of_thread[group_of_stack[work[end].stack]],
                          (struct ipro_cost){work[end].seconds, work[end].samples});
        double stretch = study->loads[work[first].location].stretch;
        for (size_t i = first; i < end; i++) {
            ipro_id group = group_of_stack[work[i].stack];
            struct ipro_weight *weight = &weights[group];
            weight->cpu += of_thread[group].value;
            weight->samples += of_thread[group].samples;
            if (of_thread[group].value * stretch > weight->longest) {
                weight->longest = of_thread[group].value * stretch;
                weight->samples_of_longest = of_thread[group].samples;
            }
            of_thread[group] = (struct ipro_cost){0};
        }
    }
    weights[0] = (struct ipro_weight){0};
    for (size_t group = 1; group < groups; group++)
        ipro_weight_settle(study, &weights[group]);
    free(of_thread);
    return weights;
}

bool ipro_has_role(const struct ipro_study *study, ipro_id stack, ipro_id subject)
{
    return study->roles[stack].role == subject;
}

bool ipro_ends_in(const struct ipro_study *study, ipro_id stack, ipro_id subject)
{
    return study->roles[stack].role == IPRO_ROLE_PROGRAM && ipro_stack_function(study->profile, stack) == subject;
}

struct ipro_weight ipro_weigh(const struct ipro_study *study, ipro_stack_test *test, ipro_id subject)
{
    ipro_id *group_of = ipro_alloc(study->profile->stacks.count, sizeof *group_of);
    for (ipro_id stack = 1; stack < study->profile->stacks.count; stack++)
        group_of[stack] = test(study, stack, subject);
    struct ipro_weight *weights = ipro_weigh_groups(study, group_of, 2), weight = weights[1];
    free(weights);
    free(group_of);
    return weight;
}

/* Of one process, in wall seconds. */
struct turns {
    double inside;
    double threads; /* that were inside */
    double other_work;
    double longest_other_work;
    double outside_mpi;
};

/* By process. The caller frees it. */
static struct turns *turns_of(const struct ipro_study *study, ipro_stack_test *test, ipro_id subject)
{
    struct turns *all = ipro_alloc(study->profile->locations.count, sizeof *all);
    const struct ipro_work *work = study->work.items;
    for (size_t first = 0, end = 0; first < study->work.count; first = end) {
        struct turns *turns = &all[ipro_location_process(study->profile, work[first].location)];
        double inside = 0, other = 0, stretch = study->loads[work[first].location].stretch;
        for (; end < study->work.count && work[end].location == work[first].location; end++) {
            const struct ipro_stack_role *role = &study->roles[work[end].stack];
            if (test(study, work[end].stack, subject))
                inside += work[end].seconds * stretch;
            else if (!role->is_openmps && role->role != IPRO_ROLE_SYSTEM_CALL) /* those may wait for their turn */
                other += work[end].seconds * stretch;
        }
        turns->inside += inside;
        turns->threads += inside > 0;
        turns->other_work += other;
        turns->longest_other_work = fmax(turns->longest_other_work, other);
    }
    for (size_t i = 0; i < study->processes; i++)
        all[study->job.processes[i].location].outside_mpi = ipro_outside_mpi(&study->job.processes[i].pop);
    return all;
}

double ipro_bound_in_turns(const struct ipro_study *study, ipro_stack_test *test, ipro_id subject)
{
    double side_by_side = ipro_weigh(study, test, subject).bound;
    const struct ipro_filter *filter = &study->selection->filter;
    if (isnan(side_by_side) || filter->function || filter->region || filter->thread)
        return side_by_side; /* the other work is not known */
    struct turns *all = turns_of(study, test, subject);
    double bound = 0, cores = ipro_profile_number(study->profile, "cpus");
    for (size_t id = 1; id < study->profile->locations.count; id++) {
        const struct turns *turns = &all[id];
        double window = turns->outside_mpi > 0 ? turns->outside_mpi : study->elapsed;
        double seconds = fmin(turns->inside, window - fmax(turns->longest_other_work, turns->other_work / cores));
        if (turns->threads > 1 && seconds > 0)
            bound = fmax(bound, seconds / study->elapsed);
    }
    free(all);
    return fmax(side_by_side, fmin(bound / (1 - study->own_share), 1));
}

double ipro_prominence(const struct ipro_study *study, const struct ipro_weight *weight)
{
    return study->is_filtered && study->busy > 0 ? fmax(weight->share, weight->cpu / study->busy) : weight->share;
}

ipro_id ipro_blame_leaf(const struct ipro_study *study, ipro_id stack)
{
    (void)study;
    return stack;
}

ipro_id ipro_blame_entry(const struct ipro_study *study, ipro_id stack)
{
    return study->roles[stack].entry;
}

static bool is_in_libm(const struct ipro_profile *profile, ipro_id stack)
{
    const char *module = ipro_module_name(profile, ipro_stack_function(profile, stack));
    return module && (ipro_starts_with(module, "libm.") || ipro_starts_with(module, "libm-"));
}

ipro_id ipro_blame_program(const struct ipro_study *study, ipro_id stack)
{
    const struct ipro_profile *profile = study->profile;
    ipro_id caller = stack;
    if (study->roles[stack].role != IPRO_ROLE_PROGRAM)
        caller = profile->stacks.items[study->roles[stack].entry].parent;
    while (caller && is_in_libm(profile, caller))
        caller = profile->stacks.items[caller].parent;
    return caller ? ipro_programs_frame(profile, caller) : stack;
}

struct ipro_culprit ipro_find_culprit(const struct ipro_study *study, ipro_stack_test *test, ipro_id subject,
                                      ipro_blame *blame)
{
    const struct ipro_profile *profile = study->profile;
    double *cpu = ipro_alloc(profile->stacks.count, sizeof *cpu);
    for (size_t i = 0; i < study->work.count; i++)
        cpu[study->work.items[i].stack] += study->work.items[i].seconds;
    IPRO_SET(struct {
        int64_t line;
        ipro_id function;
        ipro_id file; /* key */
        struct ipro_culprit culprit;
    }) lines;
    IPRO_SET_INIT(lines, file);
    struct ipro_culprit worst = {0};
    for (ipro_id stack = 1; stack < profile->stacks.count; stack++) {
        if (!(cpu[stack] > 0) || !test(study, stack, subject))
            continue;
        ipro_id blamed = blame(study, stack);
        const struct ipro_frame *frame = &profile->frames.items[profile->stacks.items[blamed].frame];
        ipro_id id = IPRO_SET_ADD(lines, frame->line, frame->function, frame->file, {blamed, 0});
        if ((lines.items[id].culprit.cpu += cpu[stack]) > worst.cpu)
            worst = lines.items[id].culprit;
    }
    ipro_set_free(&lines.set);
    free(cpu);
    return worst;
}
