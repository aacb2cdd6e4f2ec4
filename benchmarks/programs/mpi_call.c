/* SPDX-License-Identifier: MIT */
/* Prints the nanoseconds of the floor, and of an MPI_Allreduce on MPI_COMM_SELF. */
#include "rounds.h"

#include <mpi.h>
#include <stdio.h>

enum { ROUNDS = 200 };

static void reduce(void)
{
    double own = 1, sum;
    for (int turn = 0; turn < TURNS; turn++)
        MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
}

int main(int argc, char **argv)
{
    double floor_ns = 0, call_ns = 0;
    MPI_Init(&argc, &argv);
    for (int round = 0; round < ROUNDS; round++) {
        keep_least(&floor_ns, read_the_clock_twice);
        keep_least(&call_ns, reduce);
    }
    printf("%f %f\n", floor_ns, call_ns);
    MPI_Finalize();
    return 0;
}
