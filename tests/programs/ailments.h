/* SPDX-License-Identifier: MIT */
/* Programs that are slow in the way that their first argument names, and are cured of it by a second. */
#ifndef AILMENTS_H
#define AILMENTS_H

#include "burn.h"

#include <stdbool.h>

static bool is_cured;

static inline double now(void)
{
    return seconds_of(CLOCK_MONOTONIC);
}

/* Keeps a core busy until a time of the wall clock, and so takes as long on a busy machine as on an idle one. */
#define DEFINE_TIMED_WORK(name) \
    WHOLE static void name(double seconds) \
    { \
        for (double until = now() + seconds; now() < until;) \
            for (unsigned turn = 0; turn < 100000; turn++) \
                __asm__ volatile(""); \
    }

/* Prints the wall and the CPU seconds that the mode took. */
static inline void run_mode(int argc, char **argv, const struct mode *modes, size_t count, bool prints)
{
    double since = now(), cpu_since = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
    is_cured = argc > 2;
    for (size_t i = 0; argc > 1 && i < count; i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run();
    if (prints)
        printf("%.6f %.6f\n", now() - since, seconds_of(CLOCK_PROCESS_CPUTIME_ID) - cpu_since);
}

#endif
