/* SPDX-License-Identifier: MIT */
/* Parallel efficiency while the program runs, under `ipro run`. The names are those of the view `pop`. */
#ifndef IPRO_POP_H
#define IPRO_POP_H

#include "ipro.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Times are seconds, summed over threads but for elapsed_time, and efficiencies fractions. What was not measured is
 * NaN. Members are only ever appended. */
struct ipro_pop {
    double num_cpus; /* threads */
    double num_mpi_ranks;
    double num_nodes;
    double num_measurements;
    double num_mpi_calls;
    double num_omp_parallels;
    double num_omp_tasks;
    double elapsed_time;
    double useful_time;
    double mpi_time;
    double mpi_worker_idle_time;
    double omp_load_imbalance_time;
    double omp_scheduling_time;
    double omp_serialization_time;
    double min_mpi_normd_proc;
    double min_mpi_normd_node;
    double max_useful_time; /* of one process */
    double max_mpi_time;
    double max_node_useful_time;
    double cycles;
    double instructions;
    double ipc;
    double num_gpus;
    double gpu_runtime_time;
    double gpu_useful_time;
    double gpu_communication_time;
    double max_gpu_useful_time;
    double max_gpu_active_time;

    double parallel_efficiency;
    double mpi_parallel_efficiency;
    double mpi_communication_efficiency;
    double mpi_load_balance;
    double mpi_load_balance_in;
    double mpi_load_balance_out;
    double omp_parallel_efficiency;
    double omp_load_balance;
    double omp_scheduling_efficiency;
    double omp_serialization_efficiency;
    double device_offload_efficiency;
    double gpu_parallel_efficiency;
    double gpu_load_balance;
    double gpu_communication_efficiency;
    double gpu_orchestration_efficiency;

    double node_id; /* with IPRO_POP_NODE: the nodes are numbered from 0, by their lowest ranks */
};

/* Both of the last two are collective: every rank of MPI_COMM_WORLD must call them, in the same order. */
enum ipro_pop_scope { IPRO_POP_PROCESS, IPRO_POP_NODE, IPRO_POP_JOB };

#ifndef IPRO_DISABLE
int ipro_pop_read_sized(const char *region, enum ipro_pop_scope scope, struct ipro_pop *pop, size_t pop_bytes);
#endif

/* The metrics so far of the regions of that name, or with NULL of the whole run. Gives 1, or 0 and all zeros if no
 * process in the scope has such a region, or the program is not under `ipro run`. */
IPRO_INLINE_ int ipro_pop_read(const char *region, enum ipro_pop_scope scope, struct ipro_pop *pop)
{
#ifndef IPRO_DISABLE
    return ipro_pop_read_sized(region, scope, pop, sizeof *pop);
#else
    (void)region, (void)scope;
    __builtin_memset(pop, 0, sizeof *pop);
    return 0;
#endif
}

#ifdef __cplusplus
}
#endif

#endif
