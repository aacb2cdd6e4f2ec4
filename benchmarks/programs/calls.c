/* SPDX-License-Identifier: MIT */
/* Prints the nanoseconds of the floor, and those added to a call of a recursive function. With an argument, each round
 * has a new thread, and so ends before the function could be throttled. */
#include "rounds.h"

#include <pthread.h>
#include <stdio.h>

enum { ROUNDS = 300, DEPTH = 16 };

#define DEFINE_RECURSION(name, attributes) \
    attributes static void name(int depth) /* NOLINT(misc-no-recursion) */ \
    { \
        if (depth > 1) \
            name(depth - 1); \
        __asm__ volatile(""); \
    } \
    UNCOUNTED static void repeat_##name(void) \
    { \
        for (int turn = 0; turn < TURNS / DEPTH; turn++) \
            name(DEPTH); \
    }

DEFINE_RECURSION(counted, __attribute__((noinline)))
DEFINE_RECURSION(bare, UNCOUNTED)

static double floor_ns, counted_ns, bare_ns;

UNCOUNTED static void *one_round(void *unused)
{
    counted(2); /* meets the arcs */
    keep_least(&floor_ns, read_the_clock_twice);
    keep_least(&bare_ns, repeat_bare);
    keep_least(&counted_ns, repeat_counted);
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        if (argc == 1)
            one_round(NULL);
        else if (pthread_create(&thread, NULL, one_round, NULL) == 0)
            pthread_join(thread, NULL);
    }
    printf("%f %f\n", floor_ns, counted_ns - bare_ns);
    return 0;
}
