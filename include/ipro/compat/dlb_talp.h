/* SPDX-License-Identifier: MIT */
/* TALP's monitoring regions, measured by `ipro run`. Link with `pkg-config --cflags --libs ipro-talp`.
 * Times are nanoseconds. What is not measured is 0, as in TALP. */
#ifndef IPRO_DLB_TALP_H
#define IPRO_DLB_TALP_H

#include "dlb_errors.h"

#include <stddef.h>
#include <stdint.h>

/* The symbols have names of their own, so that a process may hold DLB itself too. */
#define IPRO_DLB_(name) __asm__("ipro_dlb_" #name) __attribute__((visibility("default")))

#define DLB_GLOBAL_REGION NULL
#define DLB_MPI_REGION NULL
#define DLB_IMPLICIT_REGION NULL
#define DLB_GLOBAL_REGION_NAME "Global"
#define DLB_LAST_OPEN_REGION ((dlb_monitor_t *)1)
enum { DLB_MONITOR_NAME_MAX = 128 };

#define IPRO_DLB_COUNTS_ int64_t num_mpi_calls, num_omp_parallels, num_omp_tasks, num_gpu_runtime_calls
#define IPRO_DLB_TIMES_ \
    int64_t elapsed_time, useful_time, mpi_time, mpi_worker_idle_time, omp_load_imbalance_time, omp_scheduling_time, \
        omp_serialization_time, gpu_runtime_time, gpu_useful_time, gpu_communication_time, gpu_inactive_time

/* Brought up to date when it stops, and by DLB_MonitoringRegionsUpdate. */
typedef struct dlb_monitor_t {
    const char *name;
    int num_cpus, num_omp_threads, num_gpus, num_measurements, num_resets;
    float avg_cpus;
    int64_t cycles, instructions, start_time, stop_time;
    IPRO_DLB_COUNTS_;
    IPRO_DLB_TIMES_;
    void *_data;
} dlb_monitor_t;

typedef struct dlb_pop_metrics_t {
    char name[DLB_MONITOR_NAME_MAX];
    int num_cpus, num_omp_threads, num_gpus, num_mpi_ranks, num_nodes;
    float avg_cpus;
    double cycles, instructions, min_mpi_normd_proc, min_mpi_normd_node;
    int64_t num_measurements, max_gpu_useful_time, max_gpu_active_time;
    IPRO_DLB_COUNTS_;
    IPRO_DLB_TIMES_;
    float parallel_efficiency;
    float mpi_parallel_efficiency, mpi_communication_efficiency, mpi_load_balance, mpi_load_balance_in,
        mpi_load_balance_out;
    float omp_parallel_efficiency, omp_load_balance, omp_scheduling_efficiency, omp_serialization_efficiency;
    float device_offload_efficiency;
    float gpu_parallel_efficiency, gpu_load_balance, gpu_communication_efficiency, gpu_orchestration_efficiency;
} dlb_pop_metrics_t;

typedef struct dlb_node_metrics_t {
    char name[DLB_MONITOR_NAME_MAX];
    int node_id, processes_per_node;
    int64_t total_useful_time, total_mpi_time, max_useful_time, max_mpi_time;
    float parallel_efficiency, communication_efficiency, load_balance;
} dlb_node_metrics_t;

#ifdef __cplusplus
extern "C" {
#endif

/* Equal names give one region. "all" is refused, and NULL or "" makes up a name. */
dlb_monitor_t *DLB_MonitoringRegionRegister(const char *name) IPRO_DLB_(MonitoringRegionRegister);
dlb_monitor_t *DLB_MonitoringRegionGetGlobal(void) IPRO_DLB_(MonitoringRegionGetGlobal);
#define DLB_MonitoringRegionGetImplicit DLB_MonitoringRegionGetGlobal
#define DLB_MonitoringRegionGetMPIRegion DLB_MonitoringRegionGetGlobal

/* Regions may nest or overlap, and each open one gets all the time. */
int DLB_MonitoringRegionStart(dlb_monitor_t *region) IPRO_DLB_(MonitoringRegionStart);
int DLB_MonitoringRegionStop(dlb_monitor_t *region) IPRO_DLB_(MonitoringRegionStop);
int DLB_MonitoringRegionReset(dlb_monitor_t *region) IPRO_DLB_(MonitoringRegionReset);
/* On standard error. */
int DLB_MonitoringRegionReport(const dlb_monitor_t *region) IPRO_DLB_(MonitoringRegionReport);
int DLB_MonitoringRegionsUpdate(void) IPRO_DLB_(MonitoringRegionsUpdate);

/* Every rank of MPI_COMM_WORLD must call these, the one for the node too. */
int DLB_TALP_CollectPOPMetrics(dlb_monitor_t *region, dlb_pop_metrics_t *metrics) IPRO_DLB_(TALP_CollectPOPMetrics);
int DLB_TALP_CollectPOPNodeMetrics(dlb_monitor_t *region, dlb_node_metrics_t *metrics)
    IPRO_DLB_(TALP_CollectPOPNodeMetrics);
#define DLB_TALP_CollectNodeMetrics DLB_TALP_CollectPOPNodeMetrics

#ifdef __cplusplus
}
#endif

#endif
