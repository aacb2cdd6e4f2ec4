/* SPDX-License-Identifier: MIT */
/* The same work at every step: arithmetic, a sweep through the cache, and a sort. Usage: steady STEPS */
#include <stdlib.h>

enum { CELLS = 1 << 16, KEYS = 4000 };

static double cells[CELLS];
static unsigned keys[KEYS];
static volatile double sink;

__attribute__((noinline)) static void iterate(void)
{
    double x = sink;
    for (int i = 0; i < 500000; i++)
        x = x * 0.5 + 1;
    sink = x;
}

__attribute__((noinline)) static void smooth(void)
{
    for (int turn = 0; turn < 8; turn++)
        for (int i = 1; i + 1 < CELLS; i++)
            cells[i] = (cells[i] + cells[i + 1] + sink) / 3;
}

static int ascending(const void *left, const void *right)
{
    return (*(const unsigned *)left > *(const unsigned *)right) - (*(const unsigned *)left < *(const unsigned *)right);
}

int main(int argc, char **argv)
{
    for (long step = argc > 1 ? strtol(argv[1], NULL, 10) : 0; step > 0; step--) {
        iterate();
        smooth();
        for (unsigned i = 0; i < KEYS; i++)
            keys[i] = (keys[i] + i) * 2654435761U;
        qsort(keys, KEYS, sizeof *keys, ascending);
    }
    return 0;
}
