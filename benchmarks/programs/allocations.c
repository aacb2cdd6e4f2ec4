/* SPDX-License-Identifier: MIT */
/* allocations DEPTH THREADS same|varied: prints the nanoseconds of a free and a malloc, for the slowest thread.
 * allocations BLOCKS: holds that many. */
#include "rounds.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define FRAME __attribute__((noinline, disable_tail_calls))
#else
#define FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

enum { ROUNDS = 25, MAX_THREADS = 64, LIVE_BLOCKS = 1024, VARIED_FRAMES = 4, FRAMES_OF_START = 6 };

static pthread_barrier_t together;
static long depth;
static unsigned path_mask;
static _Thread_local void *volatile blocks[LIVE_BLOCKS];

/* The bits of `path` choose between two calls in each of the innermost frames, so there are up to 16 stacks. */
FRAME static void *allocate(size_t size, unsigned path, int frames) // NOLINT(misc-no-recursion)
{
    if (frames == 0)
        return malloc(size);
    if (path & 1) {
        void *block = allocate(size, path >> 1, frames - 1);
        __asm__ volatile("nop");
        return block;
    }
    return allocate(size, path >> 1, frames - 1);
}

FRAME static void replace_blocks(void)
{
    for (unsigned turn = 0; turn < TURNS; turn++) {
        free(blocks[turn % LIVE_BLOCKS]);
        blocks[turn % LIVE_BLOCKS] = allocate(16 + turn * 40 % 241, turn & path_mask, path_mask ? VARIED_FRAMES : 0);
    }
}

FRAME static void descend(long frames, double *least_ns) // NOLINT(misc-no-recursion)
{
    if (frames > 1) {
        descend(frames - 1, least_ns);
        return;
    }
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&together);
        keep_least(least_ns, replace_blocks);
    }
}

FRAME static void *measure(void *least_ns)
{
    descend(depth - FRAMES_OF_START - (path_mask ? VARIED_FRAMES : 0), least_ns);
    return NULL;
}

static void hold(long count)
{
    for (long i = 0; i < count; i++) {
        void **block = malloc(24);
        *block = blocks[0];
        blocks[0] = block;
    }
}

int main(int argc, char **argv)
{
    if (argc == 2)
        hold(strtol(argv[1], NULL, 10));
    if (argc != 4)
        return argc != 2;
    pthread_t threads[MAX_THREADS];
    double least_ns[MAX_THREADS] = {0}, slowest = 0;
    unsigned count = (unsigned)strtoul(argv[2], NULL, 10) % MAX_THREADS;
    depth = strtol(argv[1], NULL, 10);
    path_mask = strcmp(argv[3], "varied") == 0 ? (1 << VARIED_FRAMES) - 1 : 0;
    pthread_barrier_init(&together, NULL, count);
    for (unsigned i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, measure, &least_ns[i]);
    for (unsigned i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        slowest = least_ns[i] > slowest ? least_ns[i] : slowest;
    }
    printf("ns: %f\n", slowest);
    return 0;
}
