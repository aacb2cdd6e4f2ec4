/* SPDX-License-Identifier: MIT */
/* A part that every rank does alone, and a part that all ranks and threads share. The arguments are the threads, and
 * the CPU seconds of each part. Built with -DWITH_MPI, with -fopenmp, with both, or with neither for POSIX threads. */
#include "burn.h"

#include <ipro/ipro.h>
#include <pthread.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

enum { MOST_THREADS = 8 };

static double share;

WHOLE static void serial_part(double seconds)
{
    BURN(seconds);
}

WHOLE static void *shared_part(void *unused)
{
    BURN(share);
    return unused;
}

static void share_out(int threads)
{
#ifdef _OPENMP
#pragma omp parallel num_threads(threads)
    shared_part(NULL);
#else
    pthread_t others[MOST_THREADS];
    for (int i = 1; i < threads; i++)
        CHECK(pthread_create(&others[i], NULL, shared_part, NULL) == 0);
    shared_part(NULL);
    for (int i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
#endif
}

int main(int argc, char **argv)
{
    CHECK(argc == 4);
    int ranks = 1, threads = (int)strtol(argv[1], NULL, 10);
    CHECK(threads >= 1 && threads <= MOST_THREADS);
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#endif
    share = strtod(argv[3], NULL) / ranks / threads;
    IPRO_BEGIN("alone");
    serial_part(strtod(argv[2], NULL));
    IPRO_END("alone");
    IPRO_BEGIN("together");
    share_out(threads);
    IPRO_END("together");
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
