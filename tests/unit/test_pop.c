/* SPDX-License-Identifier: MIT */
#include "unit.h"

#include "pop/pop.h"

#include <math.h>

enum { RESULTS = 11 };

struct rank {
    double node, threads, useful, mpi, worker_idle, imbalance, scheduling, serialization, gpu_calls, kernels, copies;
};

static struct ipro_pop evaluate(const struct rank *ranks, size_t count, enum ipro_pop_model model)
{
    struct ipro_pop each[16];
    for (size_t i = 0; i < count; i++) {
        each[i] = ipro_pop_empty();
        each[i].node_id = ranks[i].node;
        each[i].num_mpi_ranks = 1;
        each[i].num_cpus = ranks[i].threads;
        each[i].elapsed_time = 10;
        each[i].useful_time = ranks[i].useful;
        each[i].mpi_time = ranks[i].mpi;
        each[i].mpi_worker_idle_time = ranks[i].worker_idle;
        each[i].omp_load_imbalance_time = ranks[i].imbalance;
        each[i].omp_scheduling_time = ranks[i].scheduling;
        each[i].omp_serialization_time = ranks[i].serialization;
        if (ranks[i].kernels > 0) {
            each[i].num_gpus = 1;
            each[i].gpu_runtime_time = ranks[i].gpu_calls;
            each[i].gpu_useful_time = ranks[i].kernels;
            each[i].gpu_communication_time = ranks[i].copies;
        }
    }
    struct ipro_pop pop = ipro_pop_reduce(each, count);
    ipro_pop_evaluate(&pop, model);
    return pop;
}

static void assert_near(double value, double truth, double tolerance)
{
    if (isnan(truth) ? !isnan(value) : !(fabs(value - truth) <= tolerance))
        fail_msg("%f is not %f", value, truth);
}

/* In the order of ipro_pop_fields. */
static void assert_results(struct ipro_pop pop, const double truths[RESULTS])
{
    for (size_t i = 0; i < RESULTS; i++)
        assert_near(*ipro_pop_field_of(&pop, &ipro_pop_fields[i]), truths[i], 6e-5);
}

#define PURE(at, work) \
    { \
        .node = (at), .threads = 1, .useful = (work), .mpi = 10 - (work) \
    }

/* The results are those of DLB's own routines. */
static void the_worked_examples(void **state)
{
    (void)state;
    const struct rank pure[] = {PURE(0, 9), PURE(0, 7), PURE(1, 6), PURE(1, 4)};
    const struct rank hybrid[] = {{0, 4, 28, 1, 3, 3, 2, 6, 0, 0, 0},
                                  {0, 4, 22, 2, 6, 2, 2, 12, 0, 0, 0},
                                  {1, 4, 20, 3, 9, 4, 1, 12, 0, 0, 0},
                                  {1, 4, 16, 4, 12, 4, 1, 15, 0, 0, 0}};
    const struct rank devices[] = {{0, 2, 10, 1, 1, 1, 1, 5, 2, 7, 1}, {0, 2, 6, 2, 2, 1, 1, 6, 4, 4, 5}};
    assert_results(evaluate(pure, 4, IPRO_HYBRID_V2), (double[]){.65, .65, .9, .7222, .8889, .8125, 1, 1, 1, 1, NAN});
    assert_results(evaluate(pure, 4, IPRO_HYBRID_V1), (double[]){.65, .65, .9, .7222, .8889, .8125, 1, 1, 1, 1, NAN});
    assert_results(evaluate(pure, 4, IPRO_PURE_MPI),
                   (double[]){.65, .65, .9, .7222, .8889, .8125, NAN, NAN, NAN, NAN, NAN});
    assert_results(evaluate(pure, 2, IPRO_NODE_MODEL),
                   (double[]){.8, .8, .9, .8889, NAN, NAN, NAN, NAN, NAN, NAN, NAN});
    assert_results(evaluate(hybrid, 4, IPRO_HYBRID_V2),
                   (double[]){.5375, .75, .9, .8333, .9444, .8824, .6, .9156, .9625, .6809, NAN});
    assert_results(evaluate(hybrid, 4, IPRO_HYBRID_V1),
                   (double[]){.5375, .8958, .9, 1.0417, .9444, 1.1029, .6, .9156, .9625, .6809, NAN});
    assert_results(evaluate(devices, 2, IPRO_HYBRID_V1),
                   (double[]){.4, .8421, .9, 1.0278, .9444, 1.0882, .625, .9474, .95, .6944, .85});
    struct ipro_pop pop = evaluate(devices, 2, IPRO_HYBRID_V2);
    assert_results(pop, (double[]){.4, .85, .9, .9444, .9444, 1, .625, .9474, .95, .6944, .8378});
    const double of_devices[] = {.55, .7857, .7778, .9};
    for (size_t i = 0; i < 4; i++)
        assert_near(*ipro_pop_field_of(&pop, &ipro_pop_fields[RESULTS + i]), of_devices[i], 6e-5);
    assert_true(isnan(evaluate(hybrid, 4, IPRO_PURE_MPI).parallel_efficiency));
}

static void a_rank_with_no_mpi_time_takes_part_in_the_minimum(void **state)
{
    (void)state;
    struct ipro_pop pop = evaluate((const struct rank[]){PURE(0, 10), PURE(0, 5)}, 2, IPRO_HYBRID_V2);
    assert_near(pop.mpi_communication_efficiency, 1, 1e-12);
    assert_near(pop.mpi_load_balance, 0.75, 1e-12);
}

static struct ipro_pop random_process(uint64_t *seed, double node)
{
    const uint64_t ticks = 1000, threads = 1 + random_below(seed, 8),
                   in_teams = threads > 1 ? random_below(seed, 500) : 0;
    struct ipro_parallel_sums sums = {.serial_mpi_ticks = random_below(seed, 400),
                                      .worker_ticks = (threads - 1) * in_teams,
                                      .team_mpi_ticks = random_below(seed, in_teams / 4 + 1),
                                      .imbalance_ticks = random_below(seed, in_teams / 4 + 1),
                                      .scheduling_ticks = random_below(seed, in_teams / 4 + 1)};
    struct ipro_pop pop =
        ipro_pop_of_main_thread(&sums, (double)(ticks - random_below(seed, 100)), (double)threads, 0.01);
    ipro_pop_wait_until(&pop, 10);
    pop.node_id = node;
    return pop;
}

static void the_identities_hold(void **state)
{
    (void)state;
    for (uint64_t turn = 0; turn < 2000; turn++) {
        uint64_t seed = turn;
        struct ipro_pop each[16];
        size_t count = 1 + random_below(&seed, 16), per_node = 1 + random_below(&seed, 4);
        for (size_t i = 0; i < count; i++)
            each[i] = random_process(&seed, floor((double)i / (double)per_node));
        struct ipro_pop v2 = ipro_pop_reduce(each, count), v1 = v2;
        ipro_pop_evaluate(&v2, IPRO_HYBRID_V2);
        ipro_pop_evaluate(&v1, IPRO_HYBRID_V1);
        assert_near(v2.parallel_efficiency, v2.useful_time / (10 * v2.num_cpus), 1e-9);
        assert_near(v2.mpi_parallel_efficiency, v2.mpi_communication_efficiency * v2.mpi_load_balance, 1e-9);
        assert_near(v2.mpi_load_balance, v2.mpi_load_balance_in * v2.mpi_load_balance_out, 1e-9);
        assert_near(v1.mpi_load_balance, v1.mpi_load_balance_in * v1.mpi_load_balance_out, 1e-9);
        assert_near(v2.omp_parallel_efficiency,
                    v2.omp_serialization_efficiency * v2.omp_load_balance * v2.omp_scheduling_efficiency, 1e-9);
        assert_near(v1.parallel_efficiency, v1.mpi_parallel_efficiency * v1.omp_parallel_efficiency, 1e-9);
        for (size_t i = 0; i < RESULTS - 1; i++)
            assert_near(*ipro_pop_field_of(&v2, &ipro_pop_fields[i]), 0.5, 0.5 + 1e-9);
    }
}

RUN_TESTS(cmocka_unit_test(the_worked_examples), cmocka_unit_test(a_rank_with_no_mpi_time_takes_part_in_the_minimum),
          cmocka_unit_test(the_identities_hold))
