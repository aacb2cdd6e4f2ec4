/* SPDX-License-Identifier: MIT */
/* The rules `system-time` and `page-faults`. The kernel counts its time but not what for; samples show the part that is
 * in system calls, and what is left goes to faults if there were enough of them. */
#include "analysis/verdict/rules.h"

#include <math.h>

static const double least_share = 0.2, least_seconds = 0.05, most_seconds_of_a_fault = 20e-6;
static const double kernel_tick_seconds = 0.004; /* it too samples, to split time between the program and itself */
/* Traps and cold caches, and in a virtual machine the host's part, count as the program's time. */
static const double uncounted_seconds_of_a_fault = 0.3e-6;

static const char memory_calls[] = "mmap munmap mremap madvise brk";

static const struct {
    const char *calls;
    const char *advice;
} remedies[] = {
    {"read write pread pwrite readv writev send sendto sendmsg recv recvfrom recvmsg",
     "Move more bytes in each call, through a buffer, or move fewer bytes."},
    {"sched_yield", "A thread spins while it waits: let it sleep, or start fewer threads (OPENBLAS_NUM_THREADS)."},
    {"lll_lock_wait lll_lock_wake futex_wait futex_wake futex_abstimed_wait_common",
     "Threads keep waking each other: hand over more work at a time, or split the lock."},
    {"fork Fork vfork clone_internal posix_spawn execve",
     "Start fewer processes or threads, and give each more to do."},
    {"fsync fdatasync", "Sync less often, as by putting more into each transaction."},
    {memory_calls, "Keep the mapping and reuse it."},
};

struct kernel_use {
    struct ipro_weight time;
    struct ipro_weight calls;
    double faults;
    bool is_much;
    bool is_from_faults;
};

static bool is_call_without_faults(const struct ipro_study *study, ipro_id stack, ipro_id unused)
{
    const struct ipro_profile *profile = study->profile;
    (void)unused;
    return study->roles[stack].role == IPRO_ROLE_SYSTEM_CALL &&
           !ipro_is_libc_name(profile->functions.items[ipro_stack_function(profile, study->roles[stack].entry)].name,
                              memory_calls);
}

/* MPI and OpenMP may spin in the kernel as they wait, which other rules judge, so that is taken off. */
static struct ipro_weight weigh_system_time(const struct ipro_study *study)
{
    const struct ipro_profile *profile = study->profile;
    struct ipro_weight weight = {0};
    double system = ipro_profile_number(profile, "system_time"), idle = 0;
    for (size_t id = 1; id < profile->locations.count; id++)
        idle += study->loads[id].cpu - study->loads[id].busy;
    for (size_t id = 1; id < profile->schedules.count; id++) {
        const struct ipro_schedule *schedule = &profile->schedules.items[id];
        const struct ipro_thread_load *load = &study->loads[schedule->location];
        double seen = schedule->system_time, unseen = fmax(load->cpu - schedule->cpu_time, 0);
        double own = fmin(seen + unseen * seen / schedule->cpu_time, system) - (load->cpu - load->busy);
        weight.cpu += fmax(own, 0);
        if (own * load->stretch > weight.longest) {
            weight.longest = own * load->stretch;
            weight.samples_of_longest = own / kernel_tick_seconds;
        }
    }
    weight.cpu = fmin(fmax(weight.cpu, system - idle), system);
    weight.samples = weight.cpu / kernel_tick_seconds;
    ipro_weight_settle(study, &weight);
    return weight;
}

static struct kernel_use kernel_use_of(const struct ipro_study *study)
{
    struct kernel_use use = {.time = weigh_system_time(study),
                             .calls = ipro_weigh_role(study, IPRO_ROLE_SYSTEM_CALL),
                             .faults = ipro_profile_number(study->profile, "page_faults")};
    use.is_much = use.time.cpu >= least_seconds && fmax(use.time.share, use.calls.share) >= least_share;
    double explained = ipro_weigh(study, is_call_without_faults, 0).cpu + study->unsampled;
    use.is_from_faults =
        use.is_much && explained < use.time.cpu / 2 && use.faults * most_seconds_of_a_fault > use.time.cpu;
    return use;
}

static bool is_sampled_code(const struct ipro_study *study, ipro_id stack, ipro_id unused)
{
    (void)unused;
    return study->roles[stack].role != IPRO_ROLE_UNSAMPLED && study->roles[stack].role != IPRO_ROLE_IPRO;
}

static bool is_blamed_on(const struct ipro_study *study, ipro_id stack, ipro_id culprit)
{
    return is_sampled_code(study, stack, 0) && ipro_stack_function(study->profile, ipro_blame_program(study, stack)) ==
                                                   ipro_stack_function(study->profile, culprit);
}

bool ipro_judge_page_faults(const struct ipro_study *study, struct ipro_finding *finding)
{
    struct kernel_use use = kernel_use_of(study);
    if (!use.is_from_faults)
        return false;
    double major = ipro_profile_number(study->profile, "major_page_faults");
    finding->gain = use.time.bound * (1 + use.faults * uncounted_seconds_of_a_fault / use.time.cpu);
    /* A fault is sampled at the instruction that touched the page. So a function holds faults for certain if the rest
     * of the program is too short for them. */
    ipro_id hottest = ipro_find_culprit(study, is_sampled_code, 0, ipro_blame_program).stack;
    double elsewhere = study->busy - ipro_weigh(study, is_blamed_on, hottest).cpu;
    finding->place.stack = elsewhere < 0.75 * use.time.cpu ? hottest : 0;
    finding->evidence = ipro_finding_text(finding, "The kernel takes %s of the run, with %s page faults.",
                                          ipro_show_share(use.time.share).text, ipro_show_amount(use.faults).text);
    finding->advice = major > use.faults / 10
                          ? "Many of them read from disk: use less memory, or read mapped files in order."
                          : "Reuse large buffers rather than freeing them, or ask for huge pages with "
                            "GLIBC_TUNABLES=glibc.malloc.hugetlb=1.";
    return true;
}

static bool is_in_call(const struct ipro_study *study, ipro_id stack, ipro_id function)
{
    return study->roles[stack].role == IPRO_ROLE_SYSTEM_CALL &&
           ipro_stack_function(study->profile, study->roles[stack].entry) == function;
}

static const char *blame_call(const struct ipro_study *study, struct ipro_finding *finding)
{
    ipro_id call = ipro_find_culprit(study, ipro_has_role, IPRO_ROLE_SYSTEM_CALL, ipro_blame_entry).stack;
    ipro_id function = ipro_stack_function(study->profile, call);
    finding->place.stack = ipro_find_culprit(study, is_in_call, function, ipro_blame_program).stack;
    finding->advice = "Make this call less often.";
    for (size_t i = 0; call && i < IPRO_COUNT_OF(remedies); i++)
        if (ipro_is_libc_name(study->profile->functions.items[function].name, remedies[i].calls))
            finding->advice = remedies[i].advice;
    return ipro_finding_text(finding, "; the dearest call is %s", ipro_stack_label(study, finding, call));
}

bool ipro_judge_system_time(const struct ipro_study *study, struct ipro_finding *finding)
{
    struct kernel_use use = kernel_use_of(study);
    if (!use.is_much || use.is_from_faults)
        return false;
    const double many = 20;
    double processes = ipro_profile_number(study->profile, "processes"),
           threads = ipro_profile_number(study->profile, "threads");
    const char *detail = "";
    if (study->unsampled > use.calls.cpu && fmax(processes, threads) >= many) {
        bool of_threads = threads > 2 * processes;
        detail = ipro_finding_text(
            finding, "; %s %s start and end, and %s of the CPU time comes before their first samples",
            ipro_show_count(of_threads ? threads : processes).text, of_threads ? "threads" : "processes",
            ipro_show_share(study->unsampled / study->busy).text);
        finding->advice = "Start fewer, and give each more to do.";
        /* The loader's work for each goes with it. */
        use.time.bound = fmin(use.time.bound + ipro_weigh_role(study, IPRO_ROLE_UNSAMPLED).bound, 1);
    } else if (use.calls.cpu > use.time.cpu / 4) {
        detail = blame_call(study, finding);
    } else {
        finding->advice = "Count its system calls with strace -f -c.";
    }
    /* A call that is not made also saves its way into the kernel, which counts as the program's time. */
    finding->gain = fmax(use.time.bound, use.calls.bound);
    finding->evidence = ipro_finding_text(finding, "The kernel and calls into it take %s of the run%s.",
                                          ipro_show_share(fmax(use.time.share, use.calls.share)).text, detail);
    return true;
}
