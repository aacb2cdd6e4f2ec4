/* SPDX-License-Identifier: MIT */
#include "pop/pop.h"

#include <math.h>

#define FIELD(name, unit, needs, is_summed) \
    { \
#name, offsetof(struct ipro_pop, name), IPRO_POP_##unit, IPRO_POP_##needs, is_summed \
    }

const struct ipro_pop_field ipro_pop_fields[] = {
    FIELD(parallel_efficiency, EFFICIENCY, ALWAYS, false),
    FIELD(mpi_parallel_efficiency, EFFICIENCY, ALWAYS, false),
    FIELD(mpi_communication_efficiency, EFFICIENCY, ALWAYS, false),
    FIELD(mpi_load_balance, EFFICIENCY, ALWAYS, false),
    FIELD(mpi_load_balance_in, EFFICIENCY, ALWAYS, false),
    FIELD(mpi_load_balance_out, EFFICIENCY, ALWAYS, false),
    FIELD(omp_parallel_efficiency, EFFICIENCY, ALWAYS, false),
    FIELD(omp_load_balance, EFFICIENCY, ALWAYS, false),
    FIELD(omp_scheduling_efficiency, EFFICIENCY, ALWAYS, false),
    FIELD(omp_serialization_efficiency, EFFICIENCY, ALWAYS, false),
    FIELD(device_offload_efficiency, EFFICIENCY, GPU, false),
    FIELD(gpu_parallel_efficiency, EFFICIENCY, GPU, false),
    FIELD(gpu_load_balance, EFFICIENCY, GPU, false),
    FIELD(gpu_communication_efficiency, EFFICIENCY, GPU, false),
    FIELD(gpu_orchestration_efficiency, EFFICIENCY, GPU, false),
    FIELD(num_cpus, COUNT, ALWAYS, true),
    FIELD(num_mpi_ranks, COUNT, ALWAYS, true),
    FIELD(num_nodes, COUNT, ALWAYS, false),
    FIELD(num_measurements, COUNT, ALWAYS, true),
    FIELD(num_mpi_calls, COUNT, ALWAYS, true),
    FIELD(num_omp_parallels, COUNT, ALWAYS, true),
    FIELD(num_omp_tasks, COUNT, ALWAYS, true),
    FIELD(elapsed_time, SECONDS, ALWAYS, false),
    FIELD(useful_time, SECONDS, ALWAYS, true),
    FIELD(mpi_time, SECONDS, ALWAYS, true),
    FIELD(mpi_worker_idle_time, SECONDS, ALWAYS, true),
    FIELD(omp_load_imbalance_time, SECONDS, ALWAYS, true),
    FIELD(omp_scheduling_time, SECONDS, ALWAYS, true),
    FIELD(omp_serialization_time, SECONDS, ALWAYS, true),
    FIELD(min_mpi_normd_proc, SECONDS, ALWAYS, false),
    FIELD(min_mpi_normd_node, SECONDS, ALWAYS, false),
    FIELD(max_useful_time, SECONDS, ALWAYS, false),
    FIELD(max_mpi_time, SECONDS, ALWAYS, false),
    FIELD(max_node_useful_time, SECONDS, ALWAYS, false),
    FIELD(cycles, COUNT, COUNTERS, true),
    FIELD(instructions, COUNT, COUNTERS, true),
    FIELD(ipc, RATIO, COUNTERS, false),
    FIELD(num_gpus, COUNT, GPU, true),
    FIELD(gpu_runtime_time, SECONDS, GPU, true),
    FIELD(gpu_useful_time, SECONDS, GPU, true),
    FIELD(gpu_communication_time, SECONDS, GPU, true),
    FIELD(max_gpu_useful_time, SECONDS, GPU, false),
    FIELD(max_gpu_active_time, SECONDS, GPU, false),
    {0},
};

/* Not fmax and fmin, since the runtime links no libm. NaN as the first loses. */
static double larger(double first, double second)
{
    return first >= second || isnan(second) ? first : second;
}

static double smaller(double first, double second)
{
    return first <= second || isnan(second) ? first : second;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

struct ipro_pop ipro_pop_empty(void)
{
    struct ipro_pop pop = {0};
    for (const struct ipro_pop_field *field = ipro_pop_fields; field->name; field++)
        *ipro_pop_field_of(&pop, field) = field->is_summed && field->needs == IPRO_POP_ALWAYS ? 0 : NAN;
    return pop;
}

static struct ipro_pop with_counts(const struct ipro_parallel_sums *sums, double threads)
{
    struct ipro_pop pop = ipro_pop_empty();
    pop.num_cpus = threads;
    pop.num_mpi_calls = (double)(sums->serial_mpi_calls + sums->team_mpi_calls);
    pop.num_omp_parallels = (double)sums->teams;
    pop.num_omp_tasks = (double)sums->tasks;
    return pop;
}

struct ipro_pop ipro_pop_of_main_thread(const struct ipro_parallel_sums *sums, double ticks, double threads,
                                        double seconds_per_tick)
{
    struct ipro_pop pop = with_counts(sums, threads);
    double serial_mpi = smaller((double)sums->serial_mpi_ticks, ticks);
    pop.elapsed_time = ticks * seconds_per_tick;
    pop.mpi_time = (serial_mpi + (double)sums->team_mpi_ticks) * seconds_per_tick;
    pop.mpi_worker_idle_time = serial_mpi * (threads - 1) * seconds_per_tick;
    pop.omp_load_imbalance_time = (double)sums->imbalance_ticks * seconds_per_tick;
    pop.omp_scheduling_time = (double)sums->scheduling_ticks * seconds_per_tick;
    pop.omp_serialization_time = larger((threads - 1) * ticks - (double)sums->worker_ticks, 0) * seconds_per_tick;
    pop.useful_time = larger(threads * pop.elapsed_time - pop.mpi_time - pop.omp_load_imbalance_time -
                                 pop.omp_scheduling_time - pop.omp_serialization_time,
                             0);
    return pop;
}

struct ipro_pop ipro_pop_of_threads(const struct ipro_thread_visits *visits, const struct ipro_parallel_sums *sums,
                                    double seconds_per_tick)
{
    struct ipro_pop pop = with_counts(sums, visits->threads);
    pop.elapsed_time = visits->most_ticks * seconds_per_tick;
    pop.mpi_time = (double)(sums->serial_mpi_ticks + sums->team_mpi_ticks) * seconds_per_tick;
    pop.omp_load_imbalance_time = (visits->threads * visits->most_ticks - visits->ticks) * seconds_per_tick;
    pop.omp_scheduling_time = visits->waiting_ticks * seconds_per_tick;
    pop.useful_time = larger(visits->ticks * seconds_per_tick - pop.mpi_time - pop.omp_scheduling_time, 0);
    return pop;
}

void ipro_pop_forget_teams(struct ipro_pop *process)
{
    process->useful_time = process->omp_load_imbalance_time = NAN;
    process->omp_scheduling_time = process->omp_serialization_time = NAN;
}

void ipro_pop_wait_until(struct ipro_pop *process, double elapsed)
{
    double wait = larger(elapsed - process->elapsed_time, 0);
    process->elapsed_time += wait;
    process->mpi_time += wait;
    process->mpi_worker_idle_time += wait * (process->num_cpus - 1);
    process->omp_serialization_time += wait * (process->num_cpus - 1);
}

static void add(struct ipro_pop *sum, const struct ipro_pop *more, bool is_first)
{
    for (const struct ipro_pop_field *field = ipro_pop_fields; field->name; field++)
        if (field->is_summed)
            *ipro_pop_field_of(sum, field) =
                (is_first ? 0 : *ipro_pop_field_of(sum, field)) + *ipro_pop_field_of(more, field);
}

static double mpi_of_a_thread(const struct ipro_pop *pop)
{
    return ratio(pop->mpi_time + pop->mpi_worker_idle_time, pop->num_cpus);
}

struct ipro_pop ipro_pop_reduce(const struct ipro_pop *processes, size_t count)
{
    struct ipro_pop all = ipro_pop_empty(), node = all;
    all.num_nodes = 0;
    for (size_t i = 0; i < count; i++) {
        const struct ipro_pop *process = &processes[i];
        add(&all, process, i == 0);
        add(&node, process, i == 0 || process->node_id != process[-1].node_id);
        all.elapsed_time = larger(all.elapsed_time, process->elapsed_time);
        all.max_useful_time = larger(all.max_useful_time, process->useful_time);
        all.max_mpi_time = larger(all.max_mpi_time, process->mpi_time);
        all.max_gpu_useful_time = larger(all.max_gpu_useful_time, process->gpu_useful_time);
        all.max_gpu_active_time =
            larger(all.max_gpu_active_time, process->gpu_useful_time + process->gpu_communication_time);
        all.min_mpi_normd_proc = smaller(all.min_mpi_normd_proc, mpi_of_a_thread(process));
        if (i + 1 < count && process[1].node_id == process->node_id)
            continue;
        all.num_nodes++;
        all.min_mpi_normd_node = smaller(all.min_mpi_normd_node, mpi_of_a_thread(&node));
        all.max_node_useful_time = larger(all.max_node_useful_time, node.useful_time);
    }
    return all;
}

static void evaluate_hybrid(struct ipro_pop *pop, bool is_v1)
{
    const double in_gpu_calls = isnan(pop->gpu_runtime_time) ? 0 : pop->gpu_runtime_time;
    const double elapsed = pop->elapsed_time, useful = pop->useful_time, busy = useful + pop->mpi_time + in_gpu_calls;
    const double with_idle = busy + pop->omp_serialization_time,
                 with_imbalance = with_idle + pop->omp_load_imbalance_time;
    const double all = with_imbalance + pop->omp_scheduling_time;
    const double mean = elapsed - (is_v1 ? ratio(pop->mpi_time, pop->num_cpus) : mpi_of_a_thread(pop));
    const double of_busiest_rank = elapsed - pop->min_mpi_normd_proc,
                 of_busiest_node = elapsed - pop->min_mpi_normd_node;
    pop->parallel_efficiency = ratio(useful, all);
    pop->mpi_parallel_efficiency = is_v1 ? ratio(useful, useful + pop->mpi_time) : ratio(mean, elapsed);
    pop->mpi_communication_efficiency = ratio(of_busiest_rank, elapsed);
    pop->mpi_load_balance = ratio(mean, of_busiest_rank);
    pop->mpi_load_balance_in = ratio(of_busiest_node, of_busiest_rank);
    pop->mpi_load_balance_out = ratio(mean, of_busiest_node);
    pop->omp_parallel_efficiency = ratio(busy, all);
    pop->omp_serialization_efficiency = ratio(busy, with_idle);
    pop->omp_load_balance = ratio(with_idle, with_imbalance);
    pop->omp_scheduling_efficiency = ratio(with_imbalance, all);

    const double host = is_v1 ? all : all - pop->mpi_time;
    pop->device_offload_efficiency = ratio(host - pop->gpu_runtime_time, host);
    pop->gpu_parallel_efficiency = ratio(pop->gpu_useful_time, elapsed * pop->num_gpus);
    pop->gpu_load_balance = ratio(pop->gpu_useful_time, pop->max_gpu_useful_time * pop->num_gpus);
    pop->gpu_communication_efficiency = ratio(pop->max_gpu_useful_time, pop->max_gpu_active_time);
    pop->gpu_orchestration_efficiency = ratio(pop->max_gpu_active_time, elapsed);
}

/* The node model takes its elapsed time from the processes' mean. */
static void evaluate_by_process(struct ipro_pop *pop, bool is_one_node)
{
    const double processes = larger(pop->num_mpi_ranks, 1), useful = pop->useful_time;
    const double elapsed = is_one_node ? (useful + pop->mpi_time) / processes : pop->elapsed_time;
    pop->parallel_efficiency = pop->mpi_parallel_efficiency = ratio(useful, elapsed * processes);
    pop->mpi_communication_efficiency = ratio(pop->max_useful_time, elapsed);
    pop->mpi_load_balance = ratio(useful, pop->max_useful_time * processes);
    if (is_one_node)
        return;
    pop->mpi_load_balance_in = ratio(pop->max_node_useful_time * pop->num_nodes, pop->max_useful_time * processes);
    pop->mpi_load_balance_out = ratio(useful, pop->max_node_useful_time * pop->num_nodes);
}

void ipro_pop_evaluate(struct ipro_pop *pop, enum ipro_pop_model model)
{
    for (const struct ipro_pop_field *field = ipro_pop_fields; field->name; field++)
        if (field->unit == IPRO_POP_EFFICIENCY)
            *ipro_pop_field_of(pop, field) = NAN;
    pop->ipc = ratio(pop->instructions, pop->cycles);
    if (model == IPRO_HYBRID_V2 || model == IPRO_HYBRID_V1)
        evaluate_hybrid(pop, model == IPRO_HYBRID_V1);
    else if (pop->num_cpus == larger(pop->num_mpi_ranks, 1) || model == IPRO_NODE_MODEL)
        evaluate_by_process(pop, model == IPRO_NODE_MODEL);
}
