/* SPDX-License-Identifier: MIT */
/* Work of a known size: the test programs time themselves, and the profile must agree. */
#ifndef BURN_H
#define BURN_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Not inlined, cloned, merged with a twin, or left by a tail call that the tests do not expect. */
#ifdef __clang__
#define WHOLE __attribute__((noinline, disable_tail_calls))
#else
#define WHOLE __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

static inline double seconds_of(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline double cpu_seconds(void)
{
    return seconds_of(CLOCK_THREAD_CPUTIME_ID);
}

struct cpu_goal {
    double cpu;
    double wall; /* before which it cannot be reached */
};

/* Reading the CPU clock lets the kernel switch threads, so on a shared core one that keeps at it may meet no tick. */
static inline int is_short_of(struct cpu_goal *goal)
{
    double now = seconds_of(CLOCK_MONOTONIC);
    if (now >= goal->wall)
        goal->wall = now + goal->cpu - cpu_seconds();
    return now < goal->wall;
}

#define UNTIL_CPU_SECONDS(seconds) for (struct cpu_goal cpu_goal = {seconds, 0}; is_short_of(&cpu_goal);)

/* A macro, so that the time is the enclosing function's own. */
#define BURN(seconds) \
    UNTIL_CPU_SECONDS (cpu_seconds() + (seconds)) \
        for (unsigned burn_turn = 0; burn_turn < 300000; burn_turn++) \
    __asm__ volatile("")

#define DEFINE_WORK(name, seconds) \
    WHOLE static void name(void) \
    { \
        BURN(seconds); \
    }

#define CHECK(condition) \
    do { \
        if (!(condition)) { \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            _Exit(99); \
        } \
    } while (0)

struct mode {
    const char *name;
    void (*run)(void);
};

#define MODE(name) \
    { \
#name, name \
    }

/* Runs the mode that the first argument names. */
#define MODES(...) \
    int main(int argc, char **argv) \
    { \
        static const struct mode modes[] = {__VA_ARGS__}; \
        for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) { \
            if (strcmp(argv[1], modes[i].name) == 0) { \
                modes[i].run(); \
                return 0; \
            } \
        } \
        return 98; \
    }

#endif
