/* SPDX-License-Identifier: MIT */
/* An MPI job in which each rank works for (rank + 1) * 50 ms, and that then ends as the mode says. */
#include "burn.h"

#include <ipro/pop.h>
#include <mpi.h>
#include <signal.h>
#include <unistd.h>

static int rank;

WHOLE static void work(void)
{
    BURN(0.05 * (rank + 1));
}

static void begin(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    IPRO_BEGIN("whole");
    work();
    MPI_Barrier(MPI_COMM_WORLD);
}

static void finishes(void)
{
    begin();
    IPRO_END("whole");
    printf("rank %d\n", rank);
    MPI_Finalize();
}

static void passes_on(void)
{
    char data[64] = "";
    int size;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    usleep((useconds_t)rank * 100000);
    MPI_Sendrecv(data, rank + 1, MPI_CHAR, (rank + 1) % size, 0, data + size, size, MPI_CHAR, MPI_ANY_SOURCE, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
}

static void asks_for_the_jobs_metrics(void)
{
    begin();
    printf("%d\n", ipro_pop_read(NULL, IPRO_POP_JOB, &(struct ipro_pop){0}));
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
}

/* The others never get further, and last until their launcher kills them. */
static void let_only_rank_1_on(void)
{
    (void)signal(SIGTERM, SIG_IGN);
    begin();
    while (rank != 1)
        pause();
    usleep(300000);
}

static void aborts(void)
{
    let_only_rank_1_on();
    MPI_Abort(MPI_COMM_WORLD, 7);
}

static void is_killed(void)
{
    let_only_rank_1_on();
    (void)raise(SIGKILL);
}

static void crashes(void)
{
    let_only_rank_1_on();
    (void)signal(SIGBUS, SIG_DFL);
    (void)raise(SIGBUS);
}

static void forgets_to_finalize(void)
{
    begin();
}

MODES(MODE(finishes), MODE(asks_for_the_jobs_metrics), MODE(passes_on), MODE(aborts), MODE(is_killed), MODE(crashes),
      MODE(forgets_to_finalize))
