/* SPDX-License-Identifier: MIT */
/* Prints the nanoseconds of the floor, and of an empty parallel region of two threads. */
#include "rounds.h"

#include <stdio.h>

enum { ROUNDS = 30 };

static void start_teams(void)
{
    for (int turn = 0; turn < TURNS; turn++) {
#pragma omp parallel num_threads(2)
        __asm__ volatile("");
    }
}

int main(void)
{
    double floor_ns = 0, team_ns = 0;
    for (int round = 0; round < ROUNDS; round++) {
        keep_least(&floor_ns, read_the_clock_twice);
        keep_least(&team_ns, start_teams);
    }
    printf("%f %f\n", floor_ns, team_ns);
    return 0;
}
