/* SPDX-License-Identifier: MIT */
/* Prints the nanoseconds of the floor and of a nested region's begin and end, for the slowest of so many threads. */
#include "rounds.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef WITH_CALIPER
#include <caliper/cali.h>
#define BEGIN CALI_MARK_BEGIN
#define END CALI_MARK_END
#else
#include <ipro/ipro.h>
#define BEGIN IPRO_BEGIN
#define END IPRO_END
#endif

enum { ROUNDS = 200, MAX_THREADS = 64 };

static pthread_barrier_t together;

struct result {
    double floor_ns, pair_ns;
};

static void mark_regions(void)
{
    for (int turn = 0; turn < TURNS / 2; turn++) {
        BEGIN("assemble matrix");
        END("assemble matrix");
        BEGIN("solve");
        END("solve");
    }
}

static void *measure(void *state)
{
    struct result *result = state;
    BEGIN("main");
    BEGIN("time step");
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&together);
        keep_least(&result->floor_ns, read_the_clock_twice);
        keep_least(&result->pair_ns, mark_regions);
    }
    END("time step");
    END("main");
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MAX_THREADS];
    struct result results[MAX_THREADS] = {0}, slowest = {0};
    unsigned count = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) % MAX_THREADS : 1;
    BEGIN("start"); /* Caliper must be started by one thread */
    END("start");
    pthread_barrier_init(&together, NULL, count);
    for (unsigned i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, measure, &results[i]);
    for (unsigned i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        slowest = results[i].pair_ns > slowest.pair_ns ? results[i] : slowest;
    }
    printf("%f %f\n", slowest.floor_ns, slowest.pair_ns);
    return 0;
}
