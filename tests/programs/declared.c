/* SPDX-License-Identifier: MIT */
/* Regions that declare their work, and time themselves. Prints each one's name, bytes, FLOPs and seconds. */
#include "burn.h"

#include <ipro/ipro.h>
#include <pthread.h>
#include <unistd.h>

enum { ELEMENTS = 8000000, PASSES = 8, STEPS = 20000000 };

static void tell(const char *name, double bytes, double flops, double since)
{
    printf("%s %.0f %.0f %.9f\n", name, bytes, flops, seconds_of(CLOCK_MONOTONIC) - since);
}

WHOLE static void triad(double *a, const double *b, const double *c)
{
    IPRO_SCOPE("triad");
    IPRO_WORK(24.0 * ELEMENTS, 2.0 * ELEMENTS, 0);
#pragma omp parallel for
    for (long i = 0; i < ELEMENTS; i++)
        a[i] = b[i] + 3 * c[i];
}

WHOLE static double chain(double x)
{
    IPRO_SCOPE("chain");
    IPRO_WORK(0, 2.0 * STEPS, 0);
    for (long step = 0; step < STEPS; step++)
        x = 0.5 * x + 1;
    return x;
}

static void *nap(void *name)
{
    IPRO_SCOPE((const char *)name);
    IPRO_WORK(1e6, 0, 0);
    usleep(150000);
    return NULL;
}

static void naps(char *name, int at_once)
{
    enum { THREADS = 2 };
    pthread_t threads[THREADS];
    double since = seconds_of(CLOCK_MONOTONIC);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, nap, name) == 0 && (at_once || pthread_join(threads[i], NULL) == 0));
    for (int i = 0; i < THREADS && at_once; i++)
        pthread_join(threads[i], NULL);
    tell(name, 1e6 * THREADS, 0, since);
}

WHOLE static void moments(void)
{
    for (int i = 0; i < 100; i++) {
        char name[16];
        snprintf(name, sizeof name, "moment %d", i);
        IPRO_SCOPE(name);
        IPRO_WORK(1, 1, 0);
        BURN(0.0005);
    }
}

/* The argument is `others`, or how many times more often to repeat Triad. */
int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "others") == 0) {
        naps("together", 1);
        naps("in_turn", 0);
        moments();
        return 0;
    }
    long passes = PASSES * (argc > 1 ? strtol(argv[1], NULL, 10) : 1);
    double *arrays = malloc(3 * sizeof(double) * ELEMENTS);
    for (long i = 0; i < 3L * ELEMENTS; i++)
        arrays[i] = 1;
    IPRO_BEGIN("solve");
    double since = seconds_of(CLOCK_MONOTONIC);
    for (long pass = 0; pass < passes; pass++)
        triad(arrays, arrays + ELEMENTS, arrays + 2L * ELEMENTS);
    tell("triad", 24.0 * ELEMENTS * (double)passes, 2.0 * ELEMENTS * (double)passes, since);
    since = seconds_of(CLOCK_MONOTONIC);
    CHECK(chain(arrays[0]) == 2);
    tell("chain", 0, 2.0 * STEPS, since);
    IPRO_END("solve");
    free(arrays);
    return 0;
}
