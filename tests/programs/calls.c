/* SPDX-License-Identifier: MIT */
/* Calls of a known number. Built with -DLIBRARY, it is a library that the program calls. */
#include "burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNCOUNTED __attribute__((no_instrument_function))

static volatile int sink;

#ifdef LIBRARY
WHOLE static void LIBRARY(void)
{
    sink++;
}

void in_library(int times);
WHOLE void in_library(int times)
{
    for (int i = 0; i < times; i++)
        LIBRARY();
}
#else
// NOLINTBEGIN(misc-no-recursion)
WHOLE static void leaf(void)
{
    sink++;
}

WHOLE static void repeat(int times)
{
    for (int i = 0; i < times; i++)
        leaf();
}

WHOLE static int fibonacci(int n)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

WHOLE static void pong(int turns);

WHOLE static void ping(int turns)
{
    leaf();
    if (turns > 0)
        pong(turns - 1);
}

WHOLE static void pong(int turns)
{
    ping(turns);
    sink++;
}

WHOLE static double weigh(double a, double b, double c, double d, double e, double f, double g, double h, long i,
                          long j, long k, long l, long m, long n)
{
    sink++;
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h +
           (double)(i + 2 * j + 3 * k + 4 * l + 5 * m + 6 * n);
}

WHOLE static void mixed(void)
{
    repeat(1000);
    CHECK(fibonacci(25) == 75025);
    ping(50);
    for (int i = 0; i < 2; i++)
        CHECK(weigh(1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4, 5, 6) == 204 + 91);
}

UNCOUNTED static double wall_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

UNCOUNTED static double nap(useconds_t microseconds)
{
    double began = wall_seconds();
    usleep(microseconds);
    return wall_seconds() - began;
}

WHOLE static double descend(int depth)
{
    return nap(20000) + (depth > 1 ? descend(depth - 1) : 0);
}

WHOLE static void timed(void)
{
    double own = nap(50000);
    printf("%f %f\n", own, descend(3));
    exit(0);
}

WHOLE static void unfinished(void)
{
    descend(2);
    nap(50000);
    raise(SIGKILL);
}

WHOLE __attribute__((used)) static void (*choose_leaf(void))(void)
{
    return leaf;
}

void chosen_leaf(void) __attribute__((ifunc("choose_leaf")));

WHOLE static void resolved(void)
{
    chosen_leaf();
}

DEFINE_WORK(heavy, 0.3)

WHOLE static void tiny_and_heavy(void)
{
    repeat(3000000);
    heavy();
}

WHOLE static void *on_thread(void *unused)
{
    repeat(200000);
    return unused;
}

WHOLE static void family(void)
{
    pthread_t threads[4];
    repeat(5);
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, on_thread, NULL) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    pid_t child = fork();
    repeat(child ? 30 : 400);
    if (child)
        waitpid(child, NULL, 0);
}

WHOLE static void plugins(void)
{
    for (int i = 0; i < 4; i++) {
        void *library = dlopen(getenv(i % 2 ? "SECOND" : "FIRST"), RTLD_NOW);
        CHECK(library);
        ((void (*)(int))dlsym(library, "in_library"))(i + 1);
        dlclose(library);
    }
}

static sigjmp_buf way_back;

WHOLE static void jump(int number)
{
    siglongjmp(way_back, number);
}

WHOLE static void dive(int depth, int by_signal)
{
    if (depth > 0)
        dive(depth - 1, by_signal);
    else if (by_signal)
        raise(SIGUSR1);
    else
        jump(1);
}

static inline __attribute__((always_inline)) void inlined_start(int by_signal)
{
    dive(3, by_signal);
}

WHOLE static void landed(void)
{
    volatile char large_frame[4000];
    large_frame[sink % 4000] = 0;
    sink += large_frame[sink % 4000];
}

WHOLE static void jumps(void)
{
    char other_stack[65536];
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = jump, .sa_flags = SA_ONSTACK}, NULL);
    for (volatile int i = 0; i < 1000; i++) {
        if (sigsetjmp(way_back, 1) == 0)
            inlined_start(i % 2);
        landed();
    }
    nap(50000);
}
// NOLINTEND(misc-no-recursion)

MODES(MODE(mixed), MODE(timed), MODE(unfinished), MODE(resolved), MODE(tiny_and_heavy), MODE(family), MODE(plugins),
      MODE(jumps))
#endif
