/* SPDX-License-Identifier: MIT */
/* As ailments.c, for two ranks (-DWITH_MPI) or two OpenMP threads. */
#include "ailments.h"

#include <ipro/ipro.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

DEFINE_TIMED_WORK(even_work)
DEFINE_TIMED_WORK(uneven_work)

#ifdef WITH_MPI
static int rank;

static void imbalance(void)
{
    even_work(0.2);
    IPRO_BEGIN("uneven");
    uneven_work(is_cured ? 0.2 : 0.4 * rank);
    IPRO_END("uneven");
    MPI_Barrier(MPI_COMM_WORLD);
}

static void polling(void)
{
    MPI_Request request;
    uneven_work(0.4 * rank);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int is_done = 0; !is_done;)
        MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
}

enum { FIELD_BYTES = 8 << 20 };

WHOLE static void exchange(int bytes, int times)
{
    static char data[2 * FIELD_BYTES];
    for (int i = 0; i < times; i++)
        MPI_Sendrecv(data, bytes, MPI_CHAR, !rank, 0, data + bytes, bytes, MPI_CHAR, !rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
}

/* For a fixed time, since ranks that share their cores with other programs could take for ever. */
static void keep_exchanging(int bytes, int batch)
{
    double until = now() + 0.3;
    for (int goes_on = 1; goes_on;) {
        exchange(bytes, batch);
        goes_on = now() < until;
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
}

/* The cure sends only the edge of the field. */
static void communication(void)
{
    even_work(0.3);
    if (is_cured)
        exchange(FIELD_BYTES / 1024, 100);
    else
        keep_exchanging(FIELD_BYTES, 2);
}

/* The cure sends a million numbers at once. */
static void tiny_messages(void)
{
    even_work(0.3);
    if (is_cured)
        exchange(FIELD_BYTES, 1);
    else
        keep_exchanging(sizeof(double), 100);
}

static void fixed_work(void)
{
    BURN(0.3);
    MPI_Barrier(MPI_COMM_WORLD);
}

static const struct mode modes[] = {MODE(imbalance), MODE(polling), MODE(communication), MODE(tiny_messages),
                                    MODE(fixed_work)};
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
#pragma omp parallel for num_threads(2) schedule(static, is_cured ? 1 : 2)
    for (int i = 0; i < 4; i++)
        uneven_work(i < 2 ? 0 : 0.2);
    IPRO_END("uneven");
}

static void barriers(void)
{
    for (double until = now() + 0.3; now() < until;) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

static const struct mode modes[] = {MODE(serial), MODE(imbalance), MODE(barriers)};
#endif

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    run_mode(argc, argv, modes, sizeof modes / sizeof *modes, rank == 0);
    MPI_Finalize();
#else
    run_mode(argc, argv, modes, sizeof modes / sizeof *modes, true);
#endif
    return 0;
}
