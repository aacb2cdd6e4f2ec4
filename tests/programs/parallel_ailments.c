/* SPDX-License-Identifier: MIT */
/* As ailments.c, for two ranks (-DWITH_MPI) or two OpenMP threads. Work keeps a core busy until a time of the wall
 * clock, so that it takes as long on a busy machine as on an idle one. */
#include "burn.h"

#include <ipro/ipro.h>
#include <stdbool.h>
#include <unistd.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

static bool is_cured;
static int rank;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

#define DEFINE_TIMED_WORK(name) \
    WHOLE static void name(double seconds) \
    { \
        for (double until = now() + seconds; now() < until;) \
            for (unsigned turn = 0; turn < 100000; turn++) \
                __asm__ volatile(""); \
    }

DEFINE_TIMED_WORK(even_work)
DEFINE_TIMED_WORK(uneven_work)

#ifdef WITH_MPI
static void imbalance(void)
{
    even_work(0.2);
    IPRO_BEGIN("uneven");
    uneven_work(is_cured ? 0.2 : 0.4 * rank);
    IPRO_END("uneven");
    MPI_Barrier(MPI_COMM_WORLD);
}

WHOLE static void exchange(char *data, int bytes, int times)
{
    for (int i = 0; i < times; i++)
        MPI_Sendrecv(data, bytes, MPI_CHAR, !rank, 0, data + bytes, bytes, MPI_CHAR, !rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

/* The cure sends only the edge of the field. */
static void communication(void)
{
    enum { FIELD_BYTES = 64 << 20, EDGE_BYTES = 64 << 10 };
    static char field[2 * FIELD_BYTES];
    even_work(0.3);
    exchange(field, is_cured ? EDGE_BYTES : FIELD_BYTES, 16);
}

/* It goes on for a fixed time, since ranks that share a core with other programs would take for ever. */
static void tiny_messages(void)
{
    enum { BATCH = 100 };
    static char numbers[16 << 20];
    even_work(0.3);
    if (is_cured)
        exchange(numbers, sizeof numbers / 2, 1);
    double until = now() + 0.3;
    for (int goes_on = !is_cured; goes_on;) {
        exchange(numbers, 8, BATCH);
        goes_on = now() < until;
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static void fixed_work(void)
{
    BURN(0.3);
    MPI_Barrier(MPI_COMM_WORLD);
}

static const struct mode modes[] = {MODE(imbalance), MODE(communication), MODE(tiny_messages), MODE(fixed_work)};
#else
static void serial(void)
{
#pragma omp parallel num_threads(2)
    even_work(0.2);
    IPRO_BEGIN("uneven");
    if (is_cured) {
#pragma omp parallel num_threads(2)
        uneven_work(0.2);
    } else {
        uneven_work(0.4);
    }
    IPRO_END("uneven");
}

static void imbalance(void)
{
#pragma omp parallel num_threads(2)
    even_work(0.2);
    IPRO_BEGIN("uneven");
    int chunk = is_cured ? 1 : 2;
#pragma omp parallel for num_threads(2) schedule(static, chunk)
    for (int i = 0; i < 4; i++)
        uneven_work(i < 2 ? 0 : 0.2);
    IPRO_END("uneven");
}

static const struct mode modes[] = {MODE(serial), MODE(imbalance)};
#endif

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    double since = now();
    is_cured = argc > 2;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run();
    if (rank == 0)
        printf("%.6f %.6f\n", now() - since, cpu_seconds());
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
