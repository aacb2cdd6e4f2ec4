/* SPDX-License-Identifier: MIT */
/* Times short rounds in turn and keeps the least of each, since the machine's own interruptions only ever add. */
#ifndef ROUNDS_H
#define ROUNDS_H

#include <time.h>

#define UNCOUNTED __attribute__((no_instrument_function, noinline))

enum { TURNS = 16384 };

UNCOUNTED static void read_the_clock_twice(void)
{
    for (int turn = 0; turn < 2 * TURNS; turn++) {
#if defined(__x86_64__)
        __asm__ volatile("rdtsc" ::: "rax", "rdx");
#else
        __asm__ volatile("mrs x9, cntvct_el0" ::: "x9");
#endif
    }
}

UNCOUNTED static double nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* `round` does TURNS operations. */
UNCOUNTED static void keep_least(double *least_ns, void (*round)(void))
{
    double start = nanoseconds();
    round();
    double ns = (nanoseconds() - start) / TURNS;
    *least_ns = *least_ns == 0 || ns < *least_ns ? ns : *least_ns;
}

#endif
